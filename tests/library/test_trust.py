import numpy as np
import pytest
import statsmodels.api as sm

from calfit import CalibrationError, Fit, Model
from support import nist
from support.fitting import fed, noisy_plane


@pytest.mark.parametrize("noise", [2, 0.06])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("intercept", [True, False])
def test_statistics_equal_those_of_statsmodels(intercept, weighted, noise):
    x, y = noisy_plane(inputs=2, outputs=2, noise=noise)
    weights = np.random.default_rng(1).uniform(0.5, 3, len(x)) if weighted else None
    fit = Fit(2, 2, terms="x1 + x2 + x1^2 + x2^3", intercept=intercept, weighted=weighted)
    model = Model.from_bytes(fed(fit, x, y, weights).solve().to_bytes())
    statistics = model.statistics()

    def design(rows):
        a, b = np.atleast_2d(rows).T
        return np.column_stack([np.ones_like(a)] * intercept + [a, b, a**2, b**3])

    for output in range(2):
        expected = sm.WLS(y[:, output], design(x), weights if weighted else 1).fit()
        assert 1 - expected.rsquared > 1e-5
        total = weights.sum() if weighted else len(x)
        for found, wanted in (
            (statistics.standard_errors(), expected.bse),
            (statistics.prediction_error((3, 4)), expected.get_prediction(design((3, 4))).se_mean),
            (statistics.r2, expected.rsquared),
            (statistics.adjusted_r2, expected.rsquared_adj),
            (statistics.residual_error, np.sqrt(expected.scale)),
            (statistics.rmse, np.sqrt(expected.ssr / total)),
        ):
            np.testing.assert_allclose(found[output], wanted, rtol=1e-8)


@pytest.mark.parametrize("name", ["Norris", "Pontius", "Longley", "Filip", "NoInt1"])
def test_standard_errors_equal_nists(reference_data, name):
    data = nist.load(reference_data, name)
    ranges = list(zip(data.x.min(0), data.x.max(0), strict=True))
    model = fed(Fit(**data.options, ranges=ranges), data.x, data.y).solve()
    np.testing.assert_allclose(model.statistics().standard_errors()[0], data.standard_errors, 1e-7)


def test_with_no_spare_samples_the_errors_are_unknown():
    statistics = fed(Fit(), [0, 1], [1, 3]).solve().statistics()
    assert statistics.standard_errors() == [[None, None]]
    assert statistics.prediction_error(1) == statistics.residual_error == [None]
    assert statistics.adjusted_r2 == [None]


def test_exact_data_gives_a_small_positive_bound():
    x = np.linspace(0.1, 7, 50)
    statistics = fed(Fit(degree=2), x, 3 * x**2 + 0.1).solve().statistics()
    assert 0 < statistics.rmse[0] < 1e-5
    assert 1 - 1e-12 < statistics.r2[0] <= 1


def test_the_condition_estimate_is_within_the_number_of_terms():
    x = np.linspace(0, 1, 40)
    design = np.vander(x, 5)
    expected = np.linalg.cond(design / np.linalg.norm(design, axis=0)) ** 2
    found = fed(Fit(degree=4), x, np.exp(x)).solve().statistics().condition()
    assert expected / 5 < found < expected * 5


def test_a_model_knows_its_range():
    model = fed(Fit(2), [(0, -5), (10, -1), (3, -2), (4, -4)], [1, 2, 3, 5]).solve()
    assert model.statistics().ranges == [(0, 10), (-5, -1)]
    points = [(0, -5), (10, -1), (-0.1, -3), (10.1, -3), (5, -5.1), (5, 0), (5, np.nan)]
    assert [model.in_range(point) for point in points] == [True, True] + [False] * 5


def test_a_diagnosis_says_which_terms_depend_on_which():
    x, y = noisy_plane()
    x = np.column_stack([x, x[:, 0] - 2 * x[:, 2] + 1, np.full(len(x), 4)])
    fit = fed(Fit(tuple("abcde")), x, y)
    with pytest.raises(CalibrationError):
        fit.solve()
    diagnosis = fit.diagnose()
    assert diagnosis.rank == np.linalg.matrix_rank(sm.add_constant(x, has_constant="add"))
    assert diagnosis.dependencies == {"d": ["a", "c"], "e": ["1"]}
    assert diagnosis.correlations["a", "d"] == pytest.approx(np.corrcoef(x[:, 0], x[:, 3])[0, 1])
    assert diagnosis.correlations["a", "e"] is None
