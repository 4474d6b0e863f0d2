import math

import numpy as np
import pytest

from calfit import CalibrationError, Fit
from support.fitting import fed

TERMS = {
    "a + a^3": lambda a, b: [a, a**3],
    "a, a**2, a*b": lambda a, b: [a, a**2, a * b],
    "b * a + x1^2*x2": lambda a, b: [a * b, a**2 * b],
    "log(a) + log(a)^3 + 1/b": lambda a, b: [np.log(a), np.log(a) ** 3, 1 / b],
    "log(a/0.5) + log(a/0.5)^2 + 1/b^2": lambda a, b: [np.log(2 * a), np.log(2 * a) ** 2, b**-2],
    "a + step(a, 2.1) + hinge(b,3)": lambda a, b: [a, a >= 2.1, np.maximum(b - 3, 0)],
}


@pytest.mark.parametrize("ranges", [None, [(1, 5), (1, 5)]])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("terms", TERMS)
def test_shifting_never_changes_the_model(terms, intercept, ranges):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(1, 5, (50, 2)), rng.normal(size=50)
    design = np.column_stack([np.ones(50)] * intercept + TERMS[terms](*x.T))
    expected = np.linalg.lstsq(design, y, rcond=None)[0]
    fit = Fit(("a", "b"), terms=terms, intercept=intercept, ranges=ranges)
    model = fed(fit, x, y).solve()
    np.testing.assert_allclose(model.coefficients()[0], expected, rtol=1e-9)
    np.testing.assert_allclose([model.predict(row) for row in x], design @ expected, atol=1e-11)


def test_terms_are_labelled_with_the_inputs_names():
    fit = Fit(("PT08.S1(CO)", "x1"), terms="0 + x1*PT08.S1(CO)^2 + log(PT08.S1(CO))")
    assert fit.new_model().terms() == ["PT08.S1(CO)^2*x1", "log(PT08.S1(CO))"]
    assert Fit(2, degree=2).new_model().terms() == ["1", "x1", "x2", "x1^2", "x1*x2", "x2^2"]


def test_log_and_exp_are_right_to_a_few_last_bits():
    log = fed(Fit(terms="0 + log(x)"), [math.e], [1]).solve()
    exp = fed(Fit(terms="log(y) ~ 0 + x"), [1], [math.e]).solve()
    rng = np.random.default_rng(0)
    for x in [*10 ** rng.uniform(-200, 200, 300), *rng.uniform(0.5, 2, 300), 1 + 1e-12]:
        assert log.predict(x) == pytest.approx(math.log(x), rel=1e-15, abs=0)
    for x in rng.uniform(-4, 4, 300):
        assert exp.predict(x) == pytest.approx(math.exp(x), rel=2e-15, abs=0)


@pytest.mark.parametrize(
    ("terms", "x", "y"), [("log(x)", 0, 1), ("1/x", 0, 1), ("log(y)~x", 1, -1)]
)
def test_a_sample_outside_a_functions_domain_is_rejected(terms, x, y):
    assert not Fit(terms=terms).add(x, y)


@pytest.mark.parametrize(
    ("left", "forward", "back"),
    [("log(t)", np.log, np.exp), ("1/(t - 5)", lambda t: 1 / (t - 5), lambda g: 1 / g + 5)],
)
def test_a_transformed_output_reports_errors_in_its_own_units(left, forward, back):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 200)
    y = back(forward(20) + (forward(60) - forward(20)) * x) + rng.normal(0, 0.05, 200)
    line = np.polyfit(x, forward(y), 1)
    residuals = back(np.polyval(line, x)) - y
    model = fed(Fit("x", "t", terms=left + " ~ x"), x, y).solve()
    np.testing.assert_allclose(model.coefficients()[0], line[::-1], rtol=1e-11)
    assert model.predict(0.5) == pytest.approx(back(np.polyval(line, 0.5)), rel=1e-12)
    statistics = model.statistics()
    assert statistics.rmse[0] == pytest.approx(np.sqrt(np.mean(residuals**2)), rel=0.01)
    assert 1 - statistics.r2[0] == pytest.approx(np.mean(residuals**2) / y.var(), rel=0.02)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ("a + c", "cannot read 'c'.* inputs are a, b"),
        ("a + sin(b)", r"cannot read 'sin\(b\)'"),
        ("a*b + b*a", "given twice"),
        ("1", "needs a term"),
        ("sqrt(y) ~ a", "before '~'"),
        ("a^0", "degree"),
        ("step(a,0.12345678901234567)", "digits"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(CalibrationError, match=message):
        Fit(("a", "b"), terms=terms)
