"""A fitted function."""

import base64
import json
import operator
import os
import weakref
import zlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, Table, address, columns, names_of, points, relabelled
from ._errors import InputError
from ._evaluator import evaluator
from ._library import Quantity, encode_path, library
from ._request import Request
from ._types import Info


class Model:
    """A function from `fit`, `solve` or `load`. It never changes, and is thread-safe.

    Points are an array whose last axis has the inputs in order, or a DataFrame or
    dict that has them by name. With one input, a number or a vector will do. A
    result has the points' other axes, and then one for the outputs if there are several.
    """

    inputs: tuple[str, ...]
    outputs: tuple[str, ...]

    def __init__(self, handle: int) -> None:
        self._handle = handle
        weakref.finalize(self, library.release, handle)
        self._name(self.info)

    def _name(self, info: Info) -> None:
        self.inputs, self.outputs = tuple(info["inputs"]), tuple(info["outputs"])
        self._labels = info.get("labels", {})
        outputs = (len(self.outputs),) if len(self.outputs) > 1 else ()
        count = len(self.inputs)
        of = partial(evaluator, self._handle, self.inputs, self._labels)
        self._value = of(Quantity.VALUE, outputs)
        self._gradient = of(Quantity.GRADIENT, (*outputs, count))
        self._hessian = of(Quantity.HESSIAN, (*outputs, count, count))
        self._std = of(Quantity.STD, outputs)
        self._is_outside = of(Quantity.OUTSIDE, ())

    def __call__(self, x: ArrayLike | Table) -> Floats:
        """Return the outputs at each point: NaN outside a solution's domain."""
        return self._value(x)

    def gradient(self, x: ArrayLike | Table) -> Floats:
        """Return the exact first derivatives, with a last axis for the inputs."""
        return self._gradient(x)

    def hessian(self, x: ArrayLike | Table) -> Floats:
        """Return the exact second derivatives, with two last axes for the inputs."""
        return self._hessian(x)

    def std(self, x: ArrayLike | Table) -> Floats:
        """Return the standard deviation of a new observation about each output."""
        return self._std(x)

    def outside(self, x: ArrayLike | Table) -> int:
        """Count the points outside the data, where the estimated error does not hold."""
        at = points(x, self.inputs, self._labels)
        return int(library.call("outside", self._handle, address(at), at.size))

    def is_outside(self, x: ArrayLike | Table) -> NDArray[np.bool_]:
        """Say of each point whether `outside` counts it."""
        return self._is_outside(x).astype(bool)

    def suggest(self, x: ArrayLike | Table, count: int = 10) -> Floats:
        """Return a row for each of the next most useful points, given those that have been run."""
        at = points(x, self.inputs, self._labels)
        found = library.call("suggest", self._handle, address(at), at.size, operator.index(count))
        return np.array(found, dtype=np.float64).reshape(-1, len(self.inputs))

    @property
    def info(self) -> Info:
        """The model's size, accuracy and parameters."""
        info: Info = library.call("info", self._handle)
        return info

    @property
    def eigenvalues(self) -> NDArray[np.float64] | NDArray[np.complex128]:
        """Those of an eigenproblem's modes, in rising order. They are real if all are."""
        found = self.info.get("eigenvalues", [])
        return np.array([complex(*value) if isinstance(value, list) else value + 0.0 for value in found])

    def with_threads(self, threads: int) -> "Model":
        """Return the same model, on at most this many threads; 0 is one for each core."""
        if threads < 0:
            raise InputError(f"threads must be 0 or more, not {threads}")
        return Model(library.call("with_threads", self._handle, threads))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file, whole or not at all. The command and Go read it too."""
        library.call("save", self._handle, encode_path(path))

    def export(
        self,
        path: str | os.PathLike[str],
        to: Literal["c", "fortran", "go", "python", "casadi", "fmu", "vtk", "vtu", "pvd"],
        *,
        name: str | None = None,
        compiler: str | None = None,
        at: Mapping[str, float] | None = None,
        cells: int | None = None,
        times: Sequence[float] | Floats | None = None,
    ) -> None:
        """Write the model as source code, for a simulator or as a mesh, as ``pounet export`` does."""
        options = {"to": to, "name": name, "compiler": compiler, "at": at, "cells": cells, "times": times}
        Request(options).send("export", self._handle, encode_path(path))

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        data: ArrayLike | Table | None = None,
        times: Sequence[float] | Floats | None = None,
        outputs: Sequence[str] | None = None,
    ) -> None:
        """Write a page about the model to an .html file, or its main picture to .png or .svg.

        The model is shown against any data: a table with its inputs and some of its
        outputs by name, or an array with all of them in order.
        A solution is shown at the times. If there are outputs, only those are drawn.
        """
        kind = Path(path).suffix[1:].lower()
        request = Request({"format": kind, "title": title, "times": times, "outputs": outputs})
        if data is not None:
            named = None
            if (present := names_of(data)) is not None:
                named = self.inputs + (tuple(n for n in self.outputs if n in present) or self.outputs)
            places = request.place(
                columns(relabelled(data, self._labels, "data", indices=True), "data", named)
            )
            request.fields["inputs"] = places[: len(self.inputs)]
            request.fields["outputs"] = places[len(self.inputs) :]
        request.send("report", self._handle, encode_path(path))

    def __reduce__(self) -> tuple[Callable[[bytes], "Model"], tuple[bytes]]:
        return _from_bytes, (base64.b64decode(library.call("write", self._handle)),)

    def __repr__(self) -> str:
        info = self.info
        return (
            f"<pounet.Model {_abridged(self.inputs)} -> {_abridged(self.outputs)}: "
            f"{info['coefficients']} coefficients, "
            f"estimated error {info['estimated_error']:.2g}, {info['status']}>"
        )


def _abridged(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names if len(names) <= most else [*names[: most - 2], "...", names[-1]])


class _Stranded(Model):
    """A model that was sent to a forked process, where any use of it raises an error.

    To raise that while unpickling would kill a worker of `multiprocessing.Pool`
    between tasks, and the parent would wait for ever.
    """

    def __init__(self, file: bytes) -> None:
        self._handle, self._file = 0, file
        body = file.partition(b"\n")[2]
        text = body if file.startswith(b"pounet model 1 ") else zlib.decompress(body).partition(b"\n")[0]
        self._name(json.loads(text)["about"])

    def __reduce__(self) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
        return _from_bytes, (self._file,)


def _from_bytes(file: bytes) -> Model:
    """Pickles name this function, so it must keep its name and place."""
    if library.is_forked():
        return _Stranded(file)
    return Model(library.call("read", file, len(file)))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file."""
    return Model(library.call("load", encode_path(path)))
