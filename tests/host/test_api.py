"""The Python API for regression tests, and the scikit-learn estimator."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score

import calfit_host
from calfit_host import Regressor

X = np.linspace(0, 10, 30)


def test_two_calibrations_are_compared_by_their_predictions(write_log):
    calfit_host.fit(write_log(x=X, y=2 * X)).model.save("golden.cal")
    samples = calfit_host.read_samples(write_log(y=2 * X + 0.001 * X**2, x=X), "x", "y")
    result = calfit_host.fit(samples, degree=2)
    (difference,) = calfit_host.compare(result, "golden.cal")
    assert (difference.output, difference.largest, difference.at) == ("y", approx(0.1), (10,))
    calfit_host.assert_close(result, "golden.cal", tolerance=0.11)
    with pytest.raises(AssertionError, match=r"y differs by 0\.1 at 10, where 0\.09 is allowed"):
        calfit_host.assert_close(result, "golden.cal", tolerance=0.09)


def test_a_calibration_with_no_value_in_the_range_is_not_close(write_log):
    wide = calfit_host.fit(write_log(x=X - 5, y=X))
    narrow = calfit_host.fit(write_log(x=X + 1, y=X), terms="log(x)", force=True)
    with pytest.raises(AssertionError, match="differs by inf"):
        calfit_host.assert_close(narrow, wide, tolerance=1e9)


def test_calibrations_of_different_shapes_are_refused(write_log):
    one, two = (
        calfit_host.fit(write_log(**x, y=X**3), force=True)
        for x in ({"a": X}, {"a": X, "b": X * X})
    )
    with pytest.raises(calfit_host.UserError, match="inputs and outputs differ"):
        calfit_host.compare(one, two)


@pytest.mark.parametrize("shape", [(50,), (50, 2)])
def test_the_estimator_scores_as_scikit_learns_own(noise, shape):
    x = noise(0, 1, (50, 3))
    y, weights = (noise(0, 0.3, shape).T + x @ [1, 2, 3]).T, np.arange(50.0)
    ours, theirs = Regressor(), LinearRegression()
    assert cross_val_score(ours, x, y) == approx(cross_val_score(theirs, x, y), rel=1e-12)
    ours, theirs = pickle.loads(pickle.dumps(ours.fit(x, y, weights))), theirs.fit(x, y, weights)
    assert ours.coef_ == approx(theirs.coef_, rel=1e-12)
    assert ours.intercept_ == approx(theirs.intercept_, abs=1e-12)
    assert ours.model_.predict(x[0].tolist()) == approx(theirs.predict(x)[0], rel=1e-12)


def test_the_documented_examples_run(tmp_path):
    page = (Path(__file__).parents[2] / "docs/host-api.md").read_text("utf-8")
    names = {}
    for block in re.findall(r"(?s)```python\n(.*?)```", page):
        exec(block, names)
    names["test_the_scale_has_not_drifted"](tmp_path)
    assert Path("adc.cal").exists()


def test_the_estimator_works_in_a_grid_search():
    search = GridSearchCV(Regressor(), {"degree": np.arange(1, 3)}).fit(X[:, None], X * X)
    assert search.best_params_ == {"degree": 2}


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [(X, X[1:], "as many rows"), (X * np.nan, X, "finite"), (X * 0, X, "constant")],
)
def test_the_estimator_refuses_with_a_value_error(x, y, message):
    with pytest.raises(ValueError, match=message):
        Regressor().fit(x, y)


def test_the_estimator_takes_numpys_numbers():
    ours, plain = (Regressor(ridge=ridge).fit(X, 2 * X) for ridge in (np.int64(1), 1))
    assert ours.coef_ == plain.coef_ == approx(2 * 30 / 31)


def test_a_fit_of_a_path_takes_the_options_for_reading_it(write_log):
    log = write_log(y=2 * X, other=X * X, x=X)
    assert calfit_host.fit(log, x="x", y="y").model.predict(4) == approx(8)
    with pytest.raises(calfit_host.UserError, match="no option 'degre'"):
        calfit_host.fit(log, degre=2)
