import math
from contextlib import suppress

import numpy as np
import pytest

from calfit import CalibrationError, Fit
from support import targets
from support.fitting import fed

TERMS = {
    "a + a^3": lambda a, b: [a, a**3],
    "a, a**2, a*b": lambda a, b: [a, a**2, a * b],
    "b * a + x1^2*x2": lambda a, b: [a * b, a**2 * b],
    "log(a) + log(a)^3 + 1/b": lambda a, b: [np.log(a), np.log(a) ** 3, 1 / b],
    "log(a/0.5) + log(a/0.5)^2 + 1/b^2": lambda a, b: [np.log(2 * a), np.log(2 * a) ** 2, b**-2],
    "a + step(a, 2.1) + hinge(b,3)": lambda a, b: [a, a >= 2.1, np.maximum(b - 3, 0)],
    "a + a/(b+273.15) + 1/(a-20)": lambda a, b: [a, a / (b + 273.15), 1 / (a - 20)],
    "sqrt(a) + a^-1.2 + exp(b/1e1)": lambda a, b: [a**0.5, a**-1.2, np.exp(b / 10)],
    "log(a/(7-a)) + log(a/(7-a))^3": lambda a, b: [np.log(a / (7 - a)), np.log(a / (7 - a)) ** 3],
    "a/b^2 + (a/b)^2*b + (a-6)^-2/1e+9": lambda a, b: [a / b**2, a * a / b, (a - 6) ** -2 / 1e9],
    "-a^2^.5 + 2^(a - -b*3/4) + a^b": lambda a, b: [-(a ** (2**0.5)), 2 ** (a + b * 3 / 4), a**b],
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
    assert Fit("2theta", terms="hinge(2theta,2)").new_model().terms()[1] == "hinge(2theta,2)"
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
    ("terms", "x", "y"),
    [
        ("log(x)", 0, 1),
        ("1/x", 0, 1),
        ("log(y)~x", 1, -1),
        ("sqrt(x)", -1, 1),
        ("x^-1.5", 0, 1),
        ("x^1.5", -1, 1),
    ],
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
        ("step(a,0.1234567890123456789)", "digits"),
        ("a*b - a", "difference in parentheses"),
        ("2*a", "has no input"),
        ("a/0.0", "divides by zero"),
        ("step(a)", "needs a knot"),
        ("log(a,b)", "comma"),
        ("(a b)", "operator is missing"),
        ("a/", "value is missing"),
        ("(a))*(b", "parentheses"),
        ("log(" * 11 + "a" + ")" * 11, "nests over 10"),
        ("a" + "/b" * 50, "over 100 parts"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(CalibrationError, match=message):
        Fit(("a", "b"), terms=terms)


def random_expression(rng, depth):
    if not depth:
        return str(rng.choice(["a", "b", "a", "b", "2", "0.5", "3e-1"]))
    a, b = (random_expression(rng, rng.integers(depth)) for _ in range(2))
    forms = ["{}+{}", "{} - {}", "{}*{}", "{}/{}", "({})^{}", "{}^({})", "-{}", "({})"]
    return rng.choice([*forms, "log({})", "exp({})", "sqrt({})", "hinge({},{})"]).format(a, b)


def test_an_expression_means_what_it_does_in_python():
    rng, compared = np.random.default_rng(0), 0
    names = {"a": 1.7, "b": 0.6, "hinge": lambda x, knot: max(x - knot, 0), **vars(math)}
    for _ in range(400):
        text = f"(a + {random_expression(rng, 4)})"
        with suppress(ArithmeticError, ValueError, TypeError):
            expected = float(eval(text.replace("^", "**"), names))
            fit = Fit(("a", "b"), terms="0 + " + text)
            if 1e-6 < abs(expected) < 1e6 and fit.add((1.7, 0.6), expected):
                assert fit.solve().coefficients()[0][0] == pytest.approx(1, rel=1e-9), text
                compared += 1
    assert compared > 280


@pytest.mark.parametrize(("terms", "version"), [("1/x + hinge(x,-.5)", 1), ("1/(x+1)", 2)])
def test_only_an_expression_that_format_1_lacks_needs_format_2(terms, version):
    assert Fit(terms=terms).to_bytes()[6] == version


@pytest.mark.parametrize("number", ["4.183e-32", "-1.25E+25", "0.00238095238095238113"])
def test_a_long_number_keeps_its_digits(number):
    model = fed(Fit(terms=f"0 + (x*{number})"), [1], [float(number)]).solve()
    assert model.coefficients()[0][0] == pytest.approx(1, rel=1e-15)


@pytest.mark.parametrize(
    "target", targets.slow_on(["unix-viper", "pico-rp2040", "c3-viper"], "pico-rp2040")
)
def test_a_board_fits_expressions_to_the_same_bits(target):
    script = """
from calfit import Fit
fit = Fit(("a", "b"), terms="a/(b+273.15) + sqrt(a)*b^-1.2 + exp(-a/4.183e1) + log(a/(99-a))^3")
for at in range(1, 30):
    fit.add((at * 3, at * 7 % 11 + 1), at * at % 13)
model = fit.solve()
model.trim(((3, 1), 2))
model.tare((9, 2), 1)
print(model.to_bytes().hex())
"""
    assert targets.run(target, script) == targets.run("cpython-plain", script)
