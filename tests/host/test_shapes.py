"""--auto with logarithms and reciprocals, and with curves that turn back."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from calfit import Model
from calfit_host.analysis.choice import choose
from calfit_host.analysis.settings import Settings
from calfit_host.logs.samples import Samples
from support.commands import calfit

GAS = {"ratio": [2.31, 1.55, 0.9, 0.61, 0.4], "ppm": [10, 20, 50, 100, 200]}
INFRARED = {
    "volts": [2.31, 1.64, 1.3, 1.08, 0.92, 0.74, 0.61, 0.51, 0.45, 0.41],
    "cm": [10, 15, 20, 25, 30, 40, 50, 60, 70, 80],
}
X = np.linspace(1, 10, 40)


def curve(path, x):
    model = Model.load(path)
    return np.array([model.predict(float(value)) for value in x])


def test_a_power_law_is_found_solved_on_a_board_and_verified(fitted, write_log):
    result = fitted(write_log(**GAS), "--auto", "--port", "sim", "-o", "a.cal")
    assert (result["transform"], result["terms"]) == ("log(y)", ["1", "log(ratio)"])
    assert result["coefficients"][0] == approx([np.log(42.1168), -1.711807], abs=1e-5)
    assert result["verified"]
    assert "PASS, bit for bit" in calfit("verify", "a.cal", "log.csv").output


def test_models_are_compared_in_the_outputs_own_units(fitted, write_log):
    x, y = (np.array(column, dtype=float) for column in GAS.values())
    lines = (np.polyfit(np.log(np.delete(x, at)), np.log(np.delete(y, at)), 1) for at in range(5))
    misses = [np.exp(np.polyval(line, np.log(x[at]))) - y[at] for at, line in enumerate(lines)]
    (chosen,) = (row for row in fitted(write_log(**GAS), "--auto")["compared"] if row["chosen"])
    assert chosen["held_out_rmse"] == approx([np.sqrt(np.mean(np.square(misses)))])
    assert "held-out RMSE of ppm" in calfit("fit", "log.csv", "--auto").output


def test_an_infrared_ranger_gets_a_curve_that_does_not_turn_back(fitted, write_log):
    assert fitted(write_log(**INFRARED), "--auto", "-o", "a.cal")["rmse"][0] < 0.625
    assert (np.diff(curve("a.cal", np.linspace(0.41, 2.31, 500))) < 0).all()


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        (3 * np.exp(X), "log(y) ~ x"),
        (2 + 5 * np.log(X), "y ~ log(x)"),
        (4 / X - 1, "y ~ 1/x"),
        (-1 / (0.2 + 3 * X), "1/y ~ x"),
    ],
)
def test_each_kind_of_transform_is_found(fitted, write_log, noise, truth, model):
    result = fitted(write_log(x=X, y=truth * noise(1, 1e-4, 40)), "--auto")
    assert [row["model"] for row in result["compared"] if row["chosen"]] == [model]


@pytest.mark.parametrize("bend", [0, 0.1])
def test_a_transform_seldom_wins_over_a_true_polynomial(noise, bend):
    x = np.linspace(1, 10, 12)[:, None]
    ys = (5 + 3 * x + bend * x * x + noise(0, 0.1, x.shape) for _ in range(40))
    logs = (Samples(x, y, ("x",), ("y",), np.arange(12)) for y in ys)
    assert sum(choose(Settings(auto=True), log).chosen.transformed for log in logs) <= 1


def test_a_real_peak_is_still_fitted(fitted, write_log, noise):
    result = fitted(write_log(x=X, y=50 - (X - 6) ** 2 + noise(0, 0.01, 40)), "--auto")
    assert result["coefficients"][0] == approx([14, 12, -1], abs=0.02)


def test_rising_points_never_get_a_curve_that_turns_back(write_log):
    x = np.linspace(-3, 3, 13)
    calfit("fit", write_log(x=x, y=np.tanh(2 * x)), "--auto", "--force", "-o", "a.cal")
    y = curve("a.cal", np.linspace(-3, 3, 200))
    assert (np.maximum.accumulate(y) - y).max() <= 0.01


def test_a_transform_does_not_bend_to_a_mistyped_reference(write_log):
    log = write_log(x=[1, 2, 3, 4, 5], y=[100, 200, 300, 400, 5000])
    assert "point 5 (y = 5000) disagrees" in calfit("fit", log, "--auto").refusal


def test_a_wrong_reference_on_a_power_law_is_named(write_log):
    x = np.array([0.4, 0.6, 0.9, 1.2, 1.6, 2.3])
    log = write_log(x=x, y=40 * x**-1.7 * [1, 1, 1.5, 1, 1, 1])
    assert "line 4: point 3" in calfit("fit", log, "--terms", "log(y) ~ log(x)").refusal


def test_robust_finds_the_wild_rows_of_a_power_law(fitted, write_log, noise):
    y = 40 * X**-1.5 * noise(1, 0.002, 40)
    y[[10, 30]] *= 2
    result = fitted(write_log(x=X, y=y), "--auto", "--robust")
    assert result["outliers"] == [12, 32]
    assert result["coefficients"][0] == approx([np.log(40), -1.5], abs=0.005)


def test_a_reading_of_zero_in_a_stepped_log_rules_out_only_its_logarithm(fitted, write_log, noise):
    x = np.repeat(np.arange(1.0, 8), 20)
    y = np.exp(x)
    x += noise(0, 0.002, len(x))
    x[50] = 0
    result = fitted(write_log(x=x, y=y), "--auto")
    assert (result["transform"], result["terms"]) == ("log(y)", ["1", "x"])


@pytest.mark.parametrize(
    "table", [GAS, {"volts": [0, 0.1, 0.35, 0.7, 0.95], "lux": [0, 12, 160, 600, 4200]}]
)
def test_the_advice_for_a_steep_curve_leads_to_success(write_log, table):
    log, (x, y) = write_log(**table), table.values()
    advice = shlex.split(re.search(r"--terms '.*?'|--recipe table", calfit("fit", log).refusal)[0])
    assert "Verdict: passed" in calfit("fit", log, *advice, "-o", "a.cal").output
    assert curve("a.cal", x) == approx(y, rel=0.02, abs=1e-6)


def test_a_choice_of_the_first_release_still_verifies(write_log):
    """calfit 0.1.0 made this with --auto, and chose a quadratic that turns back."""
    made = json.loads(Path(__file__).with_name("auto_0_1_0.json").read_text())
    Path("a.cal").write_bytes(bytes.fromhex(made["infrared"]))
    assert Model.load("a.cal").terms() == ["1", "volts", "volts^2"]
    assert "PASS, bit for bit" in calfit("verify", "a.cal", write_log(**INFRARED)).output
