"""The zero, trim and clamp beside a curve; known curves and inverses; a model at the REPL."""

import copy
import math
import pickle
from array import array
from pathlib import Path

import pytest

from calfit import CalibrationError, Fit, Model, named
from calfit.recipes.thermistor import Thermistor
from support import targets
from support.fitting import fed


@pytest.fixture
def scale():
    """grams = (raw - 8000) / 400"""
    return fed(Fit("raw", "grams"), [8000, 48_000, 208_000], [0, 100, 500]).solve()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(named, "FOLDER", tmp_path / "calibrations")


def test_a_zero_lies_beside_the_curve_and_can_be_undone(scale):
    before, predict, out = scale.to_bytes(), scale.predict_into, array("d", [0])
    assert scale.predict(12_000) == 10
    scale.tare(12_000)
    assert (scale.predict(16_000), scale.gross(16_000)) == (10, 20)
    assert (predict(16_000, out), out[0]) == (True, 10)
    assert scale.coefficients() == [[-20, 1 / 400]]
    scale.tare(16_000, 5)
    assert Model.from_bytes(scale.to_bytes(), scale=10).predict(20_000) == 150
    scale.untare()
    assert scale.to_bytes() == before


def test_an_adjusted_file_is_one_that_an_older_release_refuses(scale):
    assert scale.to_bytes()[6] == 1
    scale.clamp(0)
    assert scale.to_bytes()[6] == 2


def test_each_output_has_its_own_zero_and_they_outlast_a_solve():
    fit = fed(Fit(1, 2), [0, 1], [[0, 0], [1, 10]])
    model = fit.solve()
    model.tare(2, [1, 2])
    fit.solve_into(model)
    assert (model.predict(3), model.gross(3)) == ([2, 12], [3, 30])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.tare(1, [1, 2]), "y for each output"),
        (lambda model: model.tare(1, math.nan), "finite"),
        (lambda model: model.tare(math.inf), "no finite value"),
        (lambda model: model.trim(8000, 0), r"each as \(reading, reference\)"),
        (lambda model: model.trim((8000, 0), (8000, 100)), "check the two points"),
        (lambda model: model.trim((8000, 0), (48_000, 1000)), "differ by 1000 where .* 100"),
        (lambda model: model.trim((8000, "0")), "finite number"),
        (lambda model: model.clamp(5, 5), "below its high"),
    ],
)
def test_a_bad_adjustment_changes_nothing(scale, change, message):
    scale.tare(12_000)
    before = scale.to_bytes()
    with pytest.raises(CalibrationError, match=message):
        change(scale)
    assert scale.to_bytes() == before


def test_an_unsolved_model_takes_a_clamp_and_still_predicts_nothing():
    model = Fit().new_model()
    model.clamp(0, 1)
    assert not model.predict_into(1, array("d", [0]))


def test_a_trim_goes_through_its_points_before_the_zero_and_the_clamp(scale):
    scale.tare(48_000)
    scale.trim((8400, 0))
    assert scale.predict(48_400) == 100
    scale.trim((8000, 2), (208_000, 512))
    assert scale.predict(108_000) == pytest.approx(257)
    scale.tare(8000)
    scale.clamp(0, 300)
    assert [scale.predict(raw) for raw in (0, 108_000, 208_000)] == pytest.approx([0, 255, 300])
    assert scale.gross(208_000) == pytest.approx(512)
    scale.trim()
    scale.clamp()
    assert scale.predict(0) == -20


@pytest.mark.parametrize(
    ("text", "x", "y"),
    [
        ("(raw - 8000) / 420", 50_000, 100),
        ("grams = 0.5*x - 3", 10, 2),
        ("°C = 2*µV", 3, 6),
        ("y ~ 27.3 * volts**-1.2", 2, 27.3 * 2**-1.2),
        ("ph = 7 - mv / (0.1984 * (t + 273.15))", (59, 25), 7 - 59 / (0.1984 * 298.15)),
    ],
)
def test_a_known_curve_predicts_and_saves(text, x, y):
    model = Model.from_bytes(Model.from_formula(text).to_bytes())
    assert model.predict(x) == pytest.approx(y, rel=1e-14)
    assert model.in_range(x)


def test_a_known_curve_takes_an_order_of_inputs_and_ranges():
    model = Model.from_formula("a - 2*b", inputs=("b", "a"), ranges=[(0, 1), (0, 10)])
    assert (model.predict((1, 5)), model.in_range((1, 5)), model.in_range((5, 1))) == (
        3,
        True,
        False,
    )


@pytest.mark.parametrize(
    "text", ["", "5", "x +", "sin(x)", "log(y) = x", "a = b = c", "x)*(x", "2*y = x", 7]
)
def test_a_bad_formula_is_refused(text):
    with pytest.raises(CalibrationError):
        Model.from_formula(text)


def test_invert_undoes_predict_within_the_range_and_beyond(scale):
    scale.trim((8000, 2), (208_000, 512))
    scale.tare(10_000)
    for raw in (8000, 77_777.5, 208_000, 500_000, -3000):
        assert scale.invert(scale.predict(raw)) == pytest.approx(raw, rel=1e-12)
    falling = fed(Fit(terms="log(y) ~ log(x)"), [1, 2, 4], [8, 2, 0.5]).solve(scale=100)
    assert falling.invert(3200) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("text", "y", "x"),
    [("3*x - 1", 1e6, 333_333.6666667), ("1/(x - 20)", 0.05, 40), ("sqrt(761 - x)", 5, 736)],
)
def test_a_known_curve_with_no_range_is_inverted(text, y, x):
    assert Model.from_formula(text).invert(y) == pytest.approx(x)


def test_a_thermistor_on_a_divider_is_inverted_short_of_its_poles():
    celsius = [0, 25, 60, 100]
    raw = [4095 * ohms / (ohms + 1e4) for ohms in (32_650, 10_000, 2488, 679)]
    model = fed(Thermistor(pullup=10_000), raw, celsius).solve()
    assert [model.invert(t) for t in celsius] == pytest.approx(raw, abs=1)
    assert model.predict(model.invert(-20)) == pytest.approx(-20)
    with pytest.raises(CalibrationError, match="does not reach"):
        model.invert(-300)


@pytest.mark.usefixtures("folder")
def test_a_calibration_that_a_power_cut_left_pending_is_listed_and_not_emptied(scale, monkeypatch):
    named.save("scale", scale)
    Path(named.path("scale")).rename(named.path("scale") + ".new")
    assert named.names() == ["scale"]
    monkeypatch.setattr("calfit.saving.write", lambda *_: None)
    named.save("scale", scale)
    assert Path(named.path("scale")).read_bytes() == scale.to_bytes()


def test_what_has_no_inverse_is_refused(scale):
    scale.clamp(0, 100)
    bowl = fed(Fit(degree=2), [-1, 0, 2], [1, 0, 4]).solve()
    for model, y, message in (
        (scale, 101, "outside the clamp"),
        (bowl, 3, "turns back"),
        (Model.from_formula("x^2"), 4, "at -2 and at 2"),
        (Model.from_formula("exp(x)"), -1, "does not reach"),
        (Model.from_formula("1/(x - 20)"), 0, "does not reach"),
        (Model.from_formula("a + b"), 1, "one input"),
    ):
        with pytest.raises(CalibrationError, match=message):
            model.invert(y)


@pytest.mark.usefixtures("folder")
def test_saving_a_zero_never_displaces_the_previous_calibration(scale):
    named.save("scale", Model.from_formula("x"))
    named.save("scale", scale)
    for raw in (12_000, 16_000):
        model = named.load("scale")
        model.tare(raw)
        named.save("scale", model)
    assert named.load("scale").predict(20_000) == 10
    assert named.load("scale", previous=True).predict(7) == 7


@pytest.mark.usefixtures("folder")
def test_a_missing_calibration_is_named_beside_those_there_are(scale):
    named.save("scale", scale)
    with pytest.raises(OSError, match="no calibration named 'scael'; there are: scale"):
        named.load("scael")


def test_a_model_compares_copies_and_pickles(scale):
    scale.tare(12_000)
    for twin in (copy.copy(scale), copy.deepcopy(scale), pickle.loads(pickle.dumps(scale))):
        assert (twin == scale, hash(twin), twin.predict(16_000)) == (True, hash(scale), 10)
        twin.untare()
        assert (twin != scale, scale.predict(16_000)) == (True, 10)
    fit = fed(Fit(), [0, 1], [1, 3])
    assert copy.copy(fit.solve(scale=10)).predict(2) == 50
    assert pickle.loads(pickle.dumps(fit)).solve() == fit.solve()
    assert copy.copy(fit.new_model()) == fit.new_model() != fit.solve()


AT_THE_REPL = """
from calfit import Fit, Model
fit = Fit("raw", "grams")
print(fit.new_model())
fit.add_many((8000, 48000, 208000), (0, 100, 500))
model = fit.solve()
model.trim((8400, 0))
model.tare(12400)
model.clamp(high=400)
print(fit, model, Model.from_formula("c = 2 * (x - 1)"), sep="\\n")
print(str(model.statistics()).split(",")[0][:21], round(model.invert(50)))
try:
    Model.load("lost.cal")
except OSError as error:
    print("lost.cal" in str(error))
"""


@pytest.mark.parametrize("target", ["cpython-plain", "unix-viper", "c3-viper"])
def test_a_model_a_fit_and_statistics_print_what_they_are(target):
    assert targets.run(target, AT_THE_REPL).splitlines() == [
        "an unsolved model of grams from 1, raw",
        "Fit of grams from 1, raw: 3 samples, 0 rejected",
        "grams = -20 + 0.0025*raw",
        "raw from 8000 to 208000",
        "trim of grams: times 1, plus -1",
        "zero of grams: 10",
        "clamp of grams: up to 400",
        "c = 2*(x-1)",
        "3 samples",
        "grams: rmse 32400",
        "True",
    ]


@pytest.mark.parametrize("text", ["litres = pi * 0.25 * h", "y = 2 * e^x"])
def test_a_formula_does_not_take_a_constant_for_an_input(text):
    with pytest.raises(CalibrationError, match="knows no pi or e"):
        Model.from_formula(text)
    assert Model.from_formula("y = 2 * e").predict(3) == 6
