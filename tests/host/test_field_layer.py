"""Tables, known curves, dividers, zeros and inverses through the commands."""

import json
from pathlib import Path

import numpy as np
import pytest

import calfit_host
from calfit import Model
from support.commands import calfit

BATTERY = {
    "volts": [3.2, 3.45, 3.6, 3.7, 3.78, 3.9, 4.05, 4.12, 4.2],
    "percent": [0, 6, 16, 34, 50, 68, 88, 97, 100],
}


def test_a_table_is_fitted_verified_shown_and_inverted(write_log):
    log = write_log(**BATTERY)
    fit = ("fit", log, "--recipe", "table", "--port", "sim", "--save", "battery")
    assert "a table of 9 points" in calfit(*fit, "-o", "b.cal", "--report", "b.html").output
    model = Model.load("b.cal")
    assert [model.predict(volts) for volts in (3.1, 3.3, 4.3)] == pytest.approx([0, 2.4, 100])
    assert "<svg" in Path("b.html").read_text("utf-8")
    assert "PASS, bit for bit" in calfit("verify", "battery", log, "--port", "sim").output
    assert "PASS, by tolerance" in calfit("verify", "b.cal", log, "--tolerance", 1e-9).output
    assert "4.05" in calfit("show", "b.cal").output
    exported = json.loads(calfit("export", "b.cal", "--format", "json").output)
    assert exported["points"] == np.column_stack(list(BATTERY.values())).tolist()
    header, *rows = calfit("predict", "b.cal", "--invert", 25, 50).output.split()
    assert header == "volts,percent"
    np.testing.assert_allclose(np.loadtxt(rows, delimiter=","), [[3.65, 25], [3.78, 50]])


def test_a_table_with_a_slip_or_too_many_rows_is_refused(write_log):
    slipped = write_log(**BATTERY | {"percent": [0, 6, 16, 84, 50, 68, 88, 97, 100]})
    assert "lines 5" in calfit("fit", slipped, "--recipe", "table").refusal
    long = write_log(x=np.arange(300.0), y=np.arange(300.0) ** 2)
    assert "256 points at most" in calfit("fit", long, "--recipe", "table").refusal


def test_a_session_makes_a_table_with_a_clamp():
    session = ("session", "--port", "sim", "--recipe", "table", "--clamp", "10,", "--log", "a.log")
    assert "a table of 3 points" in calfit(*session, typed="0\n100\n500\n").output
    assert calfit(*session[:3], "--resume", "a.log").code == 0
    assert "clamp of value: from 10" in calfit("show", "sensor", "--port", "sim").output
    assert "PASS, bit for bit" in calfit("verify", "a.log", "--port", "sim").output


def test_a_clamp_is_saved_and_leaves_the_fit_as_it_is(write_log):
    log = write_log(x=np.arange(9.0), y=np.arange(9.0) * 15 - 10)
    result = json.loads(calfit("fit", log, "--clamp", "0,100", "-o", "a.cal", "--json").output)
    assert result["clamp"] == {"low": [0], "high": [100]}
    assert result["coefficients"][0] == pytest.approx([-10, 15])
    assert [Model.load("a.cal").predict(x) for x in (0, 4, 8)] == pytest.approx([0, 50, 100])
    assert calfit("verify", "a.cal", log).code == 0
    assert calfit_host.fit(log, clamp=(None, 20)).model.predict(8) == 20
    with pytest.raises(SystemExit):
        calfit("fit", log, "--clamp", "100,0")


def test_verifying_by_tolerance_takes_the_trim_but_not_the_zero(write_log):
    x = np.repeat([0.0, 10, 20], 6) + np.tile([-0.01, 0.01], 9)
    log = write_log(x=x, y=np.repeat([1.0, 23, 45], 6))
    model = Model.from_formula("2 * x")
    model.save("a.cal")
    assert calfit("verify", "a.cal", log, "--tolerance", 0.1).code == 1
    assert "fitted to no log" in calfit("verify", "a.cal", log).refusal
    model.trim((0, 1), (20, 45))
    model.tare(5)
    model.save("a.cal")
    assert "before the zero" in calfit("verify", "a.cal", log, "--tolerance", 0.1).output


def ntc_counts(celsius, to_ground=True):
    ohms = 1e4 * np.exp(3950 * (1 / (np.asarray(celsius) + 273.15) - 1 / 298.15))
    return 4095 * (ohms if to_ground else 1e4) / (ohms + 1e4)


@pytest.mark.parametrize("options", [[], ["--beta"]])
@pytest.mark.parametrize("resistor", ["--pullup", "--pulldown"])
def test_a_thermistor_behind_a_divider(write_log, resistor, options):
    celsius, to_ground = np.array([0.0, 50, 100]), resistor == "--pullup"
    log = write_log(raw=ntc_counts(celsius, to_ground), celsius=celsius)
    fit = ("fit", log, "--recipe", "thermistor", *options)
    assert calfit(*fit, resistor, 10_000, "-o", "a.cal", "--port", "sim").code == 0
    assert Model.load("a.cal").predict(ntc_counts(21, to_ground)) == pytest.approx(21, abs=1e-6)
    other = "--pulldown" if to_ground else "--pullup"
    assert "pullup if the thermistor goes to ground" in calfit(*fit, other, 10_000).refusal


@pytest.mark.parametrize(
    ("celsius", "options"),
    [
        ([0, 50, 100], []),
        ([10, 25, 40], []),
        ([0, 100], ["--beta"]),
        ([25, 100], ["--beta"]),
        ([0, 20, 40, 60, 80, 100], []),
    ],
)
@pytest.mark.parametrize("to_ground", [True, False])
def test_counts_are_not_taken_for_ohms(write_log, celsius, options, to_ground):
    log = write_log(raw=ntc_counts(celsius, to_ground).round(), celsius=celsius)
    fit = calfit("fit", log, "--recipe", "thermistor", "--unit", "ohm", *options)
    assert "For an ADC's counts" in fit.refusal


@pytest.mark.parametrize("noise_of_t", [0, 0.05])
def test_buffers_at_one_temperature_calibrate_an_electrode(write_log, noise, noise_of_t):
    ph = np.repeat([4.01, 7, 10.01], 20)
    mv, t = -0.1984 * 298.15 * (ph - 7) + noise(0, 0.1, 60), 25 + noise(0, noise_of_t, 60)
    fit = ("fit", "log.csv", "--terms", "mv/(t+273.15)", "-o", "a.cal")
    write_log(mv=noise(0, 0.1, 60), t=t, ph=ph)
    assert "check the sensor" in calfit(*fit).refusal
    write_log(mv=mv, t=t, ph=ph)
    assert calfit(*fit).output
    assert Model.load("a.cal").predict((0.1984 * 323.15 * 2, 50)) == pytest.approx(5, abs=0.01)
