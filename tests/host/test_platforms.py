"""The load-cell recipe with several cells, and with the zero alone compensated."""

import numpy as np
import pytest
from pytest import approx

from calfit import Model
from calfit.recipes.load_cell import LoadCell
from support.commands import calfit

GAINS = np.array([21.3, 20.1, 22.4, 19.6, 20.7, 21.9, 19.2, 23.0])
RECIPE = ("--recipe", "load-cell")


@pytest.fixture
def platform(noise):
    """Columns for a weight over each cell, and two at the centre, at each temperature."""

    def columns(cells, climates=(), readings=20, lean=0.7):
        corners = lean * np.eye(cells) + (1 - lean) / cells
        loads = np.vstack(
            [np.zeros(cells), 5000 * corners, np.outer([5000, 9000], [1 / cells] * cells)]
        )
        loads = np.repeat(loads, readings, axis=0)
        celsius = np.repeat(climates or [0], len(loads))
        loads = np.tile(loads, (len(climates) or 1, 1))
        counts = 1000 + 60 * celsius[:, None] + GAINS[:cells] * loads + noise(0, 10, loads.shape)
        found = {f"c{at + 1}": column.round() for at, column in enumerate(counts.T)}
        if climates:
            found["celsius"] = celsius + noise(0, 0.05, len(celsius))
        return found | {"grams": loads.sum(axis=1).round()}

    return columns


@pytest.mark.parametrize(("cells", "options"), [(2, ["--cells", 2]), (4, []), (8, [])])
def test_each_cells_gain_is_found_on_a_board_too(fitted, write_log, platform, cells, options):
    log = write_log(**platform(cells))
    result = fitted(log, *RECIPE, *options, "--port", "sim", "-o", "a.cal")
    assert (result["samples"], result["verified"]) == (cells + 3, True)
    assert result["counts_per_unit"] == approx(GAINS[:cells], abs=0.01)
    assert result["zero_load"] == approx(sum(1000 / GAINS[:cells]), abs=1)
    assert "PASS, bit for bit" in calfit("verify", "a.cal", log).output
    assert f"0 of {cells + 3} points" in calfit("verify", "a.cal", log, "--tolerance", 2).output
    assert "counts per unit" in calfit("show", "a.cal").output


def test_a_typed_table_of_corners_is_fitted_and_verified(fitted, write_log, platform):
    log = write_log(**platform(4, readings=1))
    assert fitted(log, *RECIPE, "-o", "a.cal")["counts_per_unit"] == approx(GAINS[:4], abs=0.02)
    assert "PASS, bit for bit" in calfit("verify", "a.cal", log).output


@pytest.mark.parametrize("options", [["--cells", 4], ["--zero-only"]])
def test_a_platform_is_compensated_for_temperature(fitted, write_log, platform, options):
    result = fitted(write_log(**platform(4, (10, 30))), *RECIPE, *options, "-o", "a.cal")
    assert (result["temperature"], result["samples"]) == (20, 14)
    assert result["counts_per_unit"] == approx(GAINS[:4], abs=0.01)
    counts = 1000 + 60 * 14 + GAINS[:4] * [100, 900, 2000, 500]
    assert Model.load("a.cal").predict([*counts.tolist(), 14]) == approx(3500, abs=1)


@pytest.mark.parametrize("options", [[], ["--zero-only"], ["--no-pool"]], ids=str)
@pytest.mark.parametrize("lean", [0.2, 0.7, 1])
@pytest.mark.parametrize("readings", [1, 20])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_two_cells_are_not_taken_for_a_temperature(
    write_log, platform, options, lean, readings, unit
):
    columns = platform(2, readings=readings, lean=lean)
    log = write_log(a=columns["c1"] * unit, b=columns["c2"] * unit, grams=columns["grams"])
    assert "--cells 2" in calfit("fit", log, *RECIPE, *options).refusal


def test_a_temperature_is_not_taken_for_a_cell(write_log, platform):
    line = calfit("fit", write_log(**platform(4, (10, 30))), *RECIPE).refusal
    assert "'celsius' was taken for a cell" in line
    assert "--cells 4" in line


def test_a_temperature_that_outweighs_the_load_can_be_stated(fitted, write_log, noise):
    grams, celsius = np.repeat([(g, t) for t in (0, 40) for g in (0, 50, 100)], 20, axis=0).T
    counts = 21 * grams + 200 * celsius + noise(0, 2, len(grams))
    log = write_log(counts=counts, celsius=celsius, grams=grams)
    assert "--cells 1" in calfit("fit", log, *RECIPE).refusal
    assert fitted(log, *RECIPE, "--cells", 1)["zero_counts_per_degree"] == approx(200, abs=0.1)


def test_one_weight_through_a_day_decides_the_zero_alone(fitted, write_log, noise):
    grams = np.r_[np.zeros(30), np.full(318, 20_000)]
    celsius = np.r_[np.full(60, 20), 15 + 10 * np.sin(np.linspace(0.5, 6.8, 288))]
    counts = 50_000 + 260 * (celsius - 20) + 21 * grams + noise(0, 20, len(grams))
    log = write_log(counts=counts.round(), celsius=celsius + noise(0, 0.05, 348), grams=grams)
    assert "--zero-only" in calfit("fit", log, *RECIPE).refusal
    result = fitted(log, *RECIPE, "--zero-only", "--port", "sim", "-o", "a.cal")
    assert result["zero_counts"] == approx(50_000 + 260 * (result["temperature"] - 20), abs=20)
    assert Model.load("a.cal").predict((50_000 - 2600, 10)) == approx(0, abs=2)
    assert "PASS, bit for bit" in calfit("verify", "a.cal", log).output


def test_parameters_hold_at_a_named_temperature(fitted, write_log):
    grams, kelvin = np.array([(g, t) for t in (280, 320) for g in (0, 500, 1000)]).T
    counts = 8000 + 30 * (kelvin - 300) + 420 * grams / (1 + 2e-4 * (kelvin - 300))
    result = fitted(write_log(counts=counts, kelvin=kelvin, grams=grams), *RECIPE, "-o", "a.cal")
    names = ("temperature", "counts_per_unit", "zero_counts", "zero_counts_per_degree")
    assert [result[name] for name in names] == approx([300, 420, 8000, 30], rel=1e-3)
    cold = LoadCell.parameters(Model.load("a.cal"), 280)
    assert [cold[name] for name in names[:3]] == approx([280, 420 / 0.996, 7400], rel=1e-6)


@pytest.mark.parametrize(
    ("cells", "options", "words"),
    [
        (4, ["--cells", 2], "not 4 inputs with cells=2"),
        (4, ["--cells", 5], "not 4 inputs with cells=5"),
        (4, ["--cells", 4, "--zero-only"], "needs a temperature"),
        (1, ["--zero-only"], "needs a temperature"),
    ],
)
def test_options_that_do_not_suit_the_inputs_are_named(write_log, platform, cells, options, words):
    assert words in calfit("fit", write_log(**platform(cells)), *RECIPE, *options).refusal
