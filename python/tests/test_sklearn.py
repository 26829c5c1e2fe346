import pandas as pd
import pytest
from conftest import Floats, truth
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.utils.estimator_checks import check_estimator

from pounet import POUNetRegressor


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator() -> None:
    results = check_estimator(POUNetRegressor(), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_names_and_std(x: Floats) -> None:
    frame = pd.DataFrame(x, columns=["a", "b"])
    estimator = POUNetRegressor(n_jobs=1).fit(frame, pd.Series(truth(x), name="lift"))
    assert (estimator.model_.inputs, estimator.model_.outputs) == (
        ("a", "b"),
        ("lift",),
    )
    values, std = estimator.predict(frame, return_std=True)
    assert_allclose(values, truth(x))
    assert std.shape == values.shape and std.max() < 1e-6


def test_search_in_other_processes(x: Floats) -> None:
    folds = KFold(3, shuffle=True, random_state=0)
    search = GridSearchCV(POUNetRegressor(parts=1), {"degree": [1, 2]}, cv=folds, n_jobs=2)
    assert search.fit(x, truth(x)).best_params_ == {"degree": 2}
