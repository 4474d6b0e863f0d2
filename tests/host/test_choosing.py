"""--auto, --lasso, --pcr, --min-norm and --robust."""

import numpy as np
import pytest
from pytest import approx
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression
from sklearn.linear_model import lasso_path as their_lasso_path
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from calfit import Model
from calfit_host.analysis.choice import choose
from calfit_host.analysis.lasso import lasso_path
from calfit_host.analysis.linear import Triangle
from calfit_host.analysis.settings import Settings
from support.commands import calfit
from support.generated import DESIGNS, polynomial_log

X = np.linspace(1, 9, 80)


@pytest.mark.parametrize("design", DESIGNS)
def test_auto_finds_the_true_degree_in_ninety_of_a_hundred_seeds(design):
    logs = (polynomial_log(design, seed) for seed in range(100))
    settings = Settings(auto=True)
    assert sum(choose(settings, log).chosen.settings.degree == true for log, true in logs) >= 90


def test_auto_shows_its_comparison_and_a_board_solves_its_choice(fitted, write_log, noise):
    log = write_log(x=X, y=X + 0.1 * X**2 + noise(0, 0.01, 80))
    result = fitted(log, "--auto", "--port", "sim")
    assert (result["terms"], result["verified"]) == (["1", "x", "x^2"], True)
    assert [row["model"] for row in result["compared"] if row["chosen"]] == ["degree 2"]
    assert "degree 3" in calfit("fit", log, "--auto").output


def test_auto_takes_the_lowest_degree_that_is_exact(fitted, write_log):
    assert fitted(write_log(x=X, y=1 - X**3), "--auto")["degree"] == 3


def test_repeated_readings_do_not_flatter_a_high_degree(fitted, write_log, noise):
    y = np.repeat([0.0, 1, 2, 3, 4, 5], 100)
    x = y + np.repeat([0.02, -0.02, 0.02, -0.02, 0.02, -0.02], 100) + noise(0, 1e-4, 600)
    assert fitted(write_log(x=x, y=y), "--auto")["degree"] == 1


def test_auto_keeps_to_a_line_through_two_references(fitted, write_log, noise):
    y = np.repeat([0.0, 100], 200)
    assert fitted(write_log(x=np.rint(y + noise(0, 2, 400)), y=y), "--auto")["degree"] == 1


def test_auto_reaches_for_ridge_when_inputs_are_dependent(fitted, write_log, noise):
    result = fitted(write_log(a=X, b=2 * X, y=X + noise(0, 0.1, 80)), "--auto")
    assert next(row["model"] for row in result["compared"] if row["chosen"]).startswith(
        "degree 1, r"
    )


def test_the_lasso_path_passes_through_scikit_learns(noise):
    x = noise(0, 1, (200, 5))
    y = x @ [8, 0.5, 0, -2, 0.1] + noise(0, 0.1, 200)
    slopes = their_lasso_path(scale(x), y - y.mean(), alphas=[4, 1, 0.3, 0.05])[1]
    expected = {tuple(np.flatnonzero(column)) for column in slopes.T}
    assert len(expected) == 4
    assert expected <= set(lasso_path(Triangle.of(x, y[:, None], None, True)))


@pytest.mark.parametrize("names", [("a+b", "c", "d"), ("x3", "x1", "x2")])
def test_lasso_prunes_idle_terms_and_does_not_shrink_the_rest(fitted, write_log, noise, names):
    a, b, c = noise(0, 1, (3, 200))
    y = 1 + 2 * a + 3 * a * c + noise(0, 0.01, 200)
    log = write_log(**dict(zip(names, (a, b, c), strict=True)), y=y)
    result = fitted(log, "--degree", 2, "--lasso")
    assert result["terms"] == ["1", names[0], f"{names[0]}*{names[2]}"]
    assert result["coefficients"][0] == approx([1, 2, 3], abs=0.005)


def test_principal_components_equal_scikit_learns(fitted, write_log, noise):
    x = noise(0, 1, (80, 3)) @ noise(0, 1, (3, 3)) + 50
    y = x.sum(axis=1) + noise(0, 0.1, 80)
    log = write_log(a=x[:, 0], b=x[:, 1], c=x[:, 2], y=y)
    assert fitted(log, "--pcr", 2, "-o", "a.cal")["solved_on_host"]
    expected = make_pipeline(StandardScaler(), PCA(2), LinearRegression()).fit(x, y).predict(x)
    assert [Model.load("a.cal").predict(row) for row in x.tolist()] == approx(expected, rel=1e-10)
    assert "Solved on the host by principal components" in calfit("fit", log, "--pcr", 2).output


def test_the_count_of_components_is_chosen_if_not_given(fitted, write_log, noise):
    log = write_log(a=X + noise(0, 0.01, 80), b=X + noise(0, 0.01, 80), y=X + noise(0, 0.1, 80))
    assert fitted(log, "--pcr")["compared"][0]["chosen"]


def test_minimum_norm_shares_an_effect_that_the_solver_refuses(fitted, write_log):
    log = write_log(a=X, b=10 * X, y=1 + 4 * X)
    assert "'b' depends on" in calfit("fit", log).refusal
    result = fitted(log, "--min-norm")
    assert result["coefficients"][0] == approx([1, 2, 0.2])
    assert result["standard_errors"] is None


def test_minimum_norm_still_needs_enough_references(write_log, noise):
    y = np.repeat([0.0, 100], 40)
    log = write_log(x=y + noise(0, 1, 80), y=y)
    fit = ("fit", log, "--degree", 3, "--min-norm")
    assert "2 distinct reference" in calfit(*fit, "--no-pool").refusal
    assert "do not determine" in calfit(*fit).refusal


@pytest.mark.parametrize("model", [["--degree", 2], ["--auto"]])
def test_a_robust_refit_lists_wild_references_and_wild_readings(fitted, write_log, noise, model):
    x, y = X.copy(), X + 0.1 * X**2 + noise(0, 0.01, 80)
    y[[3, 40]] += 2
    x[[20, 60]] = 500, 510
    log, sound = write_log(x=x, y=y), np.setdiff1d(range(80), [3, 20, 40, 60])
    result = fitted(log, "--robust", *model)
    assert result["outliers"] == [5, 22, 42, 62]
    assert result["coefficients"][0] == approx(np.polyfit(x[sound], y[sound], 2)[::-1])
    assert "Lines 5, 22, 42, 62." in calfit("fit", log, "--robust", *model).output


@pytest.mark.parametrize("deviation", [0, 0.1])
def test_a_robust_refit_keeps_every_row_of_a_sound_log(fitted, write_log, noise, deviation):
    assert fitted(write_log(x=X, y=X / 3 + noise(0, deviation, 80)), "--robust")["outliers"] == []
