"""Every format follows the library and the truth through expressions, tables and adjustments."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import yaml

from calfit import Fit, Model
from calfit_host.analysis.curve import predictions
from support import exports
from support.commands import calfit
from support.exports import export
from support.sensors import INPUTS, NOTES, OUTPUTS, SENSORS


def with_options(runner, *options):
    return lambda x, outputs: runner(x, outputs, *options)


FLOAT, DOUBLE = 1e-5, 1e-11  # of the span
RUNNERS = {
    "c": (exports.in_c, FLOAT),
    "c in double": (with_options(exports.in_c, "--double"), DOUBLE),
    "struct": (with_options(exports.in_c, "--struct"), DOUBLE),
    "struct in float": (with_options(exports.in_c, "--struct", "--float"), FLOAT),
    "struct with a narrow double": (exports.in_c_with_a_narrow_double, FLOAT),
    "arduino": (exports.in_a_sketch, FLOAT),
    "arduino with a struct": (with_options(exports.in_a_sketch, "--struct"), DOUBLE),
    "esphome": (exports.in_esphome, FLOAT),
    "micropython": (exports.in_micropython, DOUBLE),
    "json": (exports.from_json, DOUBLE),
}


@pytest.mark.parametrize("sensor", SENSORS)
@pytest.mark.parametrize("runner", RUNNERS)
def test_an_export_gives_the_true_value_and_the_librarys(runner, sensor):
    model, truth = SENSORS[sensor].adjusted()
    model.save("sensor.cal")
    run, share = RUNNERS[runner]
    x = SENSORS[sensor].inputs(200)
    expected = truth(x)
    found, span = run(x, expected.shape[1]), np.ptp(expected, axis=0)
    assert np.max(np.abs(found - expected) / span) < share
    assert np.max(np.abs(found - predictions(model, x)) / span) < share


@pytest.mark.parametrize("runner", ["c", "struct", "esphome", "micropython"])
def test_neither_a_step_nor_a_clamp_makes_a_number_of_no_value(runner):
    model = Model.from_formula("step(log(x), 1) + exp(-1 / (x - 2)^2) + 1 / (1 + 1 / (x - 3))")
    model.clamp(0, 1.5)
    model.save("sensor.cal")
    x = np.c_[[-1, 0, 2, 3, np.nan, np.inf, 4]]
    expected = np.c_[[np.nan] * 6 + [1.5]]
    np.testing.assert_array_equal(predictions(model, x), expected)
    np.testing.assert_array_equal(RUNNERS[runner][0](x, 1), expected)


@pytest.mark.parametrize("kind", ["c", "arduino", "blob-text", "esphome", "micropython"])
def test_names_and_notes_are_comments_that_read_back_exactly(kind):
    SENSORS["two outputs"].adjusted()[0].save("sensor.cal")
    text = export("out", "--format", kind).decode("ascii")
    comments = "\n".join(re.findall(r"(?m)^(?://|#) .*", text))
    strings = {json.loads(each) for each in re.findall(r'"(?:\\.|[^"\\])*"', comments)}
    assert strings == {*INPUTS, *OUTPUTS, *NOTES, *NOTES.values()}
    assert not re.search(r"(?m)\*/|/\*|\?\?|\$|\\$|[^\n -~]", text)


def test_json_holds_the_names():
    SENSORS["two outputs"].adjusted()[0].save("sensor.cal")
    found = json.loads(export("out.json"))
    assert (found["inputs"], found["outputs"]) == (INPUTS, OUTPUTS)


def test_an_esphome_filter_can_go_under_any_input_and_an_id_can_be_any_word():
    model, truth = SENSORS["expressions"].adjusted()
    model.save("sensor.cal")
    x = SENSORS["expressions"].inputs()
    found = exports.in_esphome(x, 1, ["u0", "x"])
    assert found == pytest.approx(truth(x), abs=1e-3)
    assert list(yaml.safe_load(Path("out.yaml").read_text())) == ["filters"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--format esphome --ids x", "an id for each input"),
        ("--format esphome --ids a,b", "with x for the sensor"),
        ("--format esphome --ids x,a.b", "no ESPHome id"),
        ("--ids x,a", "is for ESPHome"),
        ("--format micropython --struct", "is for C and Arduino"),
        ("--format blob", "give -o FILE"),
        ("--struct --points 9", "is for a table"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, cause):
    SENSORS["expressions"].model().save("sensor.cal")
    assert cause in calfit("export", "sensor.cal", *options.split()).refusal


def test_a_sketch_is_never_replaced_and_the_other_formats_are():
    SENSORS["table"].model().save("sensor.cal")
    write = partial(calfit, "export", "sensor.cal", "-o")
    for name in ("out.bin", "out.blob", "out.yaml") * 2 + ("out.ino",):
        assert write(name).code == 0
    Path("firmware.bin").write_bytes(b"\xe9\x03\x02\x20")
    for name in ("out.ino", "firmware.bin"):
        assert "holds something else" in write(name).refusal


def test_a_trim_that_float_cannot_hold_asks_for_double():
    fit = Fit()
    for x in (0, 1):
        fit.add(x, x)
    model = fit.solve()
    model.trim((0, 1e6))
    model.save("sensor.cal")
    found = exports.in_c(np.c_[[0.001]], 1)
    assert found[0, 0] == pytest.approx(1_000_000.001, abs=1e-9)
