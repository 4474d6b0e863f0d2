"""Exported code is compiled and run, and compared with `Model.predict`."""

import json
import runpy
import subprocess
from pathlib import Path

import numpy as np
import pytest

from calfit import Model
from calfit_host.board.simulator import micropython
from support.commands import calfit
from support.exports import run_in_c

U = np.linspace(0, 1, 200)
V = U * 37 % 1
HOSTILE = 'a */ #error ??/ """ \\'
TURN = np.column_stack(
    [np.cos(U * 90) * np.sin(U * 3), np.sin(U * 90) * np.sin(U * 3), np.cos(U * 3)]
)
CASES = {
    "24-bit counts far from zero": ({"x": 8e6 + np.rint(U * 9e3), "y": U + U**3}, "--degree 3"),
    "powers that overflow float32": ({"x": 4e6 * U, "y": np.sin(3 * U)}, "--degree 8"),
    "through zero": ({"x": U, "y": U - U * U / 3}, "--degree 2 --no-intercept"),
    "ridge": ({"x": U + 2, "y": U * U}, "--degree 2 --ridge 0.01"),
    "two outputs": ({"a": U, "b": V, "c": U * V, "d": U - V}, "--degree 2 -y c,d"),
    "functions": (
        {"x": U - 2, "t": V + 1, "y": U * V},
        "--terms hinge(x,-1.5)+1/t+x*log(t) --force",
    ),
    "expressions": (
        {"x": U + 1, "t": V, "y": U * V},
        "--terms x/(t+2)+sqrt(x)+t^1.5+exp(-x*t)+step(t,x-1) --force",
    ),
    "logarithmic output": ({"x": U, "y": np.exp(3 * U) + 1}, "--terms log(y)~x --force"),
    "steps": ({"x": 5 + np.rint(4000 * U), "y": U + U * U}, "--recipe rp2040-adc"),
    "thermistor": (
        {"r": 10 * np.exp(3950 / (253 + 120 * U) - 3950 / 298), "c": 120 * U - 20},
        "--recipe thermistor --unit kohm",
    ),
    "ellipsoid": (
        dict(zip("abc", (TURN * [40, 50, 45] + 300).T, strict=True)),
        "--recipe ellipsoid",
    ),
    "table": ({"x": np.sqrt(U) * 900, "y": np.sin(U)}, "--recipe table --clamp 0.1,0.8"),
    "divider": (
        {"raw": 4095 / (1 + np.exp(3950 / 298 - 3950 / (253 + 120 * U))), "c": 120 * U - 20},
        "--recipe thermistor --pullup 10000",
    ),
    "flat compass": (
        {"a": 40 * np.cos(7 * U) + 300, "b": 50 * np.sin(7 * U) + 9 * np.cos(7 * U)},
        "--recipe ellipsoid",
    ),
    "pooled": ({"x": np.floor(U * 4.99) * 100 + V, "y": np.floor(U * 4.99)}, ""),
    "hostile name": ({HOSTILE: U, "y": U * U}, "--degree 2"),
}


@pytest.fixture
def calibrated(write_log):
    """Fits a case, and gives its inputs and what the library predicts for them."""

    def calibrate(columns, options):
        assert calfit("fit", write_log(**columns), *options.split(), "-o", "sensor.cal").output
        model = Model.load("sensor.cal")
        x = np.column_stack(list(columns.values()))[:, : len(model.basis.inputs)]
        return x, np.reshape([model.predict(row) for row in x.tolist()], (len(x), -1))

    return calibrate


def share_of_span(found, expected):
    return np.max(np.abs(np.reshape(found, expected.shape) - expected) / np.ptp(expected, axis=0))


@pytest.mark.parametrize("case", CASES)
def test_a_c_header_in_float_follows_the_model(calibrated, case):
    x, expected = calibrated(*CASES[case])
    assert calfit("export", "sensor.cal", "-o", "out.h").output == ""
    found, inside = run_in_c(np.vstack([x, x.max(axis=0) + 10]), expected.shape[1], "float")
    assert share_of_span(found[:-1], expected) < 1e-5
    assert inside.tolist() == [*map(Model.load("sensor.cal").in_range, x.tolist()), False]


TIMESTAMPS = ({"t": 1.7e9 + np.arange(200.0), "y": U + U * U}, "--degree 2")


def test_a_c_header_turns_to_double_where_float_cannot_hold_the_input(calibrated):
    x, expected = calibrated(*TIMESTAMPS)
    assert "uses double" in calfit("export", "sensor.cal", "-o", "out.h").err
    assert share_of_span(run_in_c(x, 1, "double")[0], expected) < 1e-14


@pytest.mark.parametrize("case", CASES)
def test_a_micropython_module_follows_the_model(calibrated, case):
    x, expected = calibrated(*CASES[case])
    assert calfit("export", "sensor.cal", "-o", "out.py").code == 0
    rows = x[:, 0].tolist() if x.shape[1] == 1 else x.tolist()
    inside = list(map(Model.load("sensor.cal").in_range, rows))
    Path("main.py").write_text(
        f"import out\nrows = {rows}\nassert list(map(out.in_range, rows)) == {inside}\n"
        "print([out.predict(x) for x in rows])"
    )
    printed = subprocess.run([micropython(), "main.py"], capture_output=True, check=True).stdout
    assert share_of_span(json.loads(printed), expected) < 1e-12


class Reading(int):
    """An int as a board has it: exact among ints, and float32 once it meets a float."""

    def __sub__(self, other):
        exact = isinstance(other, int)
        return np.float32(int(self) - other) if exact else np.float32(self) - np.float32(other)


def test_a_micropython_module_shifts_a_large_int_before_it_becomes_float32(calibrated):
    x, expected = calibrated(*TIMESTAMPS)
    assert "as int" in calfit("export", "sensor.cal", "-o", "out.py").err
    predict = runpy.run_path("out.py")["predict"]
    assert share_of_span([predict(Reading(value)) for value in x[:, 0]], expected) < 1e-6


def test_json_holds_the_shifted_form_in_full(calibrated):
    x, expected = calibrated(*CASES["two outputs"])
    shifted = json.loads(calfit("export", "sensor.cal", "--format", "json").output)["shifted"]
    u = x - shifted["origins"]
    terms = np.column_stack([u[:, term].prod(axis=1) for term in shifted["terms"]])
    terms = np.column_stack([U**0, terms - shifted["term_origins"]])
    found = terms @ np.transpose(shifted["coefficients"]) + shifted["output_origins"]
    assert share_of_span(found, expected) < 1e-14


def test_an_export_replaces_only_an_earlier_export(calibrated):
    calibrated(*CASES["ridge"])
    for name in ("out.h", "out.h", "out.json", "out.json"):
        assert calfit("export", "sensor.cal", "-o", name).code == 0
    Path("main.py").write_text("mine")
    assert "holds something else" in calfit("export", "sensor.cal", "-o", "main.py").refusal
    assert "would be overwritten" in calfit("export", "sensor.cal", "-o", "sensor.cal").refusal
    assert "C name" in calfit("export", "sensor.cal", "--name", "a;b").refusal
    assert Path("main.py").read_text() == "mine"


def test_a_known_curve_is_exported_with_its_trim_zero_and_clamp():
    model = Model.from_formula("3383.8 - sqrt(1.3181e7 - 17316*ohms)")
    model.trim((100.5, 0), (139.2, 100))
    model.tare(101)
    model.clamp(0, 300)
    model.save("sensor.cal")
    x = np.linspace(90, 260, 50)
    expected = [model.predict(value) for value in x.tolist()]
    for name in ("out.h", "out.py"):
        assert calfit("export", "sensor.cal", "-o", name).err == ""
    found, inside = run_in_c(x[:, None], 1, "double")
    assert (found[:, 0].tolist(), inside.all()) == (pytest.approx(expected, abs=1e-9), True)
    assert list(map(runpy.run_path("out.py")["predict"], x)) == pytest.approx(expected, abs=1e-9)


def test_a_clamp_does_not_turn_an_open_probe_into_a_temperature(calibrated):
    columns, options = CASES["divider"]
    calibrated(columns, options + " --clamp=-10,90")
    calfit("export", "sensor.cal", "-o", "out.h")
    found, _ = run_in_c(np.array([[0.0], [4095], [5000], [4000]]), 1, "float")
    np.testing.assert_array_equal(found[:, 0], [np.nan, np.nan, np.nan, -10])


def test_rounding_within_an_expression_asks_for_double():
    Model.from_formula("(x + 1e7) - 1e7", ranges=[(0, 1)]).save("sensor.cal")
    assert "const double x[1]" in calfit("export", "sensor.cal").output
