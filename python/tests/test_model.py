import copy
import pickle
import tracemalloc
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
from conftest import Floats, truth
from numpy.testing import assert_allclose, assert_array_equal

import pounet


def test_values_and_derivatives(model: pounet.Model) -> None:
    at = np.random.default_rng(1).uniform(0, 7, (5, 4, 2))
    a, b = at[..., 0], at[..., 1]
    assert_allclose(model(at), truth(at), atol=1e-9, strict=True)
    assert_allclose(model.gradient(at), np.stack([2 + 3 * b, 3 * a + 2 * b], -1), atol=1e-8)
    assert_allclose(model.hessian(at), np.tile([[0, 3], [3, 2]], (5, 4, 1, 1)), atol=1e-7)
    assert model.std(at).shape == (5, 4)
    assert model.outside([[1, 1], [100, 1]]) == 1


def test_one_point_and_none(model: pounet.Model) -> None:
    value: object = model([1, 2])
    assert isinstance(value, float) and value == pytest.approx(13)
    assert model.gradient(np.empty((0, 2))).shape == (0, 2)


def test_one_input_and_two_outputs() -> None:
    t = np.linspace(0, 1, 50)
    model = pounet.fit(t, np.column_stack([t**2, 1 - t]))
    assert (model.inputs, model.outputs) == (("x1",), ("y1", "y2"))
    assert_allclose(model(0.5), [0.25, 0.5], strict=True)
    assert_array_equal(model(t), model(t[:, None]), strict=True)
    assert_array_equal(model({"x1": 0.5}), model(0.5), strict=True)
    assert_allclose(model.gradient([0.5]), [[[1.0], [-1.0]]], strict=True)


def unaligned(x: Floats) -> Floats:
    return np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)


@pytest.mark.parametrize(
    "form",
    [
        lambda x: x.astype(np.float32),
        lambda x: x.astype(np.uint8),
        lambda x: x.astype(">f8"),
        lambda x: x.astype(object),
        lambda x: np.repeat(x, 2, axis=1)[:, ::2],
        lambda x: x[::-1].copy()[::-1],
        lambda x: x.tolist(),
        lambda x: pd.DataFrame(x).astype("Int64"),
        np.asfortranarray,
        unaligned,
    ],
)
def test_any_real_array(model: pounet.Model, x: Floats, form: Callable[[Floats], Any]) -> None:
    assert_array_equal(model(form(x)), model(x))
    assert_array_equal(pounet.fit(form(x), truth(x))(x), model(x))


def test_inputs_are_found_by_name(model: pounet.Model, x: Floats) -> None:
    frame = pd.DataFrame({"b": x[:, 1], "remark": "text", "a": x[:, 0]})
    assert_array_equal(model(frame), model(x))
    assert_array_equal(model(frame.to_records()), model(x))
    assert model(frame.iloc[1]) == pytest.approx(model(x[1]))
    assert_allclose(model({"b": 2, "a": [0, 1]}), [5, 13])


def test_gaps_give_nan(model: pounet.Model) -> None:
    masked = np.ma.masked_equal([[1, 2], [-999, 2], [np.nan, 2]], -999)
    assert_allclose(model(masked), [13, np.nan, np.nan])


@pytest.mark.parametrize(
    ("at", "error", "message"),
    [
        (np.ones((4, 3)), pounet.InputError, r"shape \(4, 3\).*length 2.*'a', 'b'"),
        (1.0, pounet.InputError, r"shape \(\)"),
        ([[1, 2], [3]], pounet.InputError, "not an array"),
        (np.ones((1, 2), complex), TypeError, "dtype complex128"),
        ([["1", "2"]], TypeError, "dtype <U1"),
        (None, TypeError, "x is None"),
        ({"a": 1}, pounet.InputError, "no column 'b'"),
        ({"a": [1, 2], "b": [1, 2, 3]}, pounet.InputError, r"\(2,\).*\(3,\)"),
        (pd.DataFrame({"a": [1], "b": ["two"]}), TypeError, "column 'b'"),
    ],
)
def test_wrong_points(model: pounet.Model, at: Any, error: type[Exception], message: str) -> None:
    with pytest.raises(error, match=message):
        model(at)


def test_points_are_not_copied(model: pounet.Model) -> None:
    at = np.ones((100_000, 2))
    tracemalloc.start()
    result = model(at)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1.1 * result.nbytes


def test_files_and_pickles_keep_every_bit(model: pounet.Model, x: Floats, tmp_path: Path) -> None:
    path = tmp_path / "modèle.pou"
    model.save(path)
    for twin in (
        pounet.load(path),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert_array_equal(twin(x + 0.3), model(x + 0.3))
        assert twin.info == model.info


def test_export(model: pounet.Model, tmp_path: Path) -> None:
    path = tmp_path / "lift.c"
    model.export(path, "c", name="lift")
    with pytest.raises(pounet.InputError, match="for a mesh"):
        model.export(path, "c", at={"a": 1})
    assert "lift_" in path.read_text(encoding="utf-8")


def test_report(model: pounet.Model, tmp_path: Path) -> None:
    model.report(tmp_path / "lift.html", title="Wing 7")
    model.report(tmp_path / "lift.PNG")
    assert b"Wing 7" in (tmp_path / "lift.html").read_bytes()
    assert (tmp_path / "lift.PNG").read_bytes().startswith(b"\x89PNG")


def test_bad_files(model: pounet.Model, tmp_path: Path) -> None:
    with pytest.raises(FileNotFoundError, match=r"missing\.pou"):
        pounet.load(tmp_path / "missing.pou")
    with pytest.raises(FileNotFoundError):
        model.save(tmp_path / "missing" / "model.pou")
    with pytest.raises(pounet.InputError, match="zero byte"):
        model.save(tmp_path / "model\0.pou")
    with pytest.raises(pounet.InputError, match="not a pounet model"):
        pounet.load(__file__)


def test_threads_agree(model: pounet.Model) -> None:
    at = np.random.default_rng(1).uniform(0, 7, (20_000, 2))
    with ThreadPoolExecutor(4) as pool:
        for values in pool.map(model, [at] * 8):
            assert_array_equal(values, model.with_threads(1)(at))
