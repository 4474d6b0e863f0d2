"""`calfit fit`: its figures against statsmodels and scikit-learn, its words, and its files."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.preprocessing import StandardScaler

from calfit import Fit, Model
from calfit.bench.log import Log
from calfit.programs import solver
from calfit_host.analysis.student import critical_value
from calfit_host.output.summary import model_summary
from calfit_host.progress import progress_bar
from support.commands import calfit

X = np.linspace(1, 9, 60)


@pytest.fixture
def line(write_log):
    return write_log(x=[0, 1, 2], y=[1, 3, 5])


def test_three_points_give_their_line(fitted, line):
    result = fitted(line)
    assert (result["terms"], result["coefficients"], result["samples"]) == (["1", "x"], [[1, 2]], 3)
    assert (result["rmse"], result["r2"]) == ([0], [1])
    assert "verified" not in result
    assert "y = 1 + 2*x" in calfit("fit", line).output


def test_a_log_can_come_from_standard_input():
    command = [sys.executable, "-m", "calfit_host", "fit", "-"]
    done = subprocess.run(command, input=b"0;1,5\n1;3,5\n2;5,5\n", capture_output=True, check=True)
    assert b"column2 = 1.5 + 2*column1" in done.stdout


@pytest.mark.parametrize("words", [["--help"], ["fit", "--help"], ["export", "--help"]])
def test_help_does_not_wait_for_numpy(words):
    command = [sys.executable, "-X", "importtime", "-m", "calfit_host", *words]
    assert "numpy" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr


@pytest.mark.parametrize("intercept", [True, False])
def test_weighted_statistics_equal_statsmodels(fitted, write_log, noise, intercept):
    t, w = noise(20, 3, 60), 1 + X % 2
    y = 3 + X + 0.2 * X**2 - np.log(t) + noise(0, 0.1, 60)
    options = ["--weights", "w", "--terms", "x + x^2 + log(t)"] + ["--no-intercept"] * (
        not intercept
    )
    result = fitted(write_log(x=X, t=t, w=w, y=y), *options)
    terms = np.column_stack([X**0, X, X**2, np.log(t)])[:, 1 - intercept :]
    expected = sm.WLS(y, terms, w).fit()
    assert result["coefficients"][0] == approx(expected.params, rel=1e-9)
    assert result["standard_errors"][0] == approx(expected.bse, rel=1e-9)
    assert result["r2"][0] == approx(expected.rsquared, rel=1e-12)
    assert result["adjusted_r2"][0] == approx(expected.rsquared_adj, rel=1e-12)
    assert result["residual_error"][0] == approx(expected.scale**0.5, rel=1e-9)


def test_residuals_far_below_the_rounding_of_the_sums_are_measured(fitted, write_log, noise):
    misses = sm.OLS(noise(0, 1e-9, 60), sm.add_constant(X)).fit().resid
    result = fitted(write_log(x=X, y=100 * X + misses))
    assert result["rmse"][0] == approx(np.sqrt(np.mean(misses**2)), rel=1e-3)


def test_with_no_spare_samples_the_errors_are_unknown(fitted, write_log):
    result = fitted(write_log(x=[0, 1], y=[1, 3]))
    assert result["standard_errors"] is None
    assert result["residual_error"] == result["held_out_rmse"] == [None]


def test_the_held_out_error_leaves_out_whole_levels(fitted, write_log, noise):
    y = np.repeat([0.0, 1, 2, 3, 4], 8)
    x = y + 0.05 * y**2 + noise(0, 0.01, 40)
    guesses = cross_val_predict(LinearRegression(), x[:, None], y, groups=y, cv=LeaveOneGroupOut())
    expected = np.sqrt(np.mean((guesses - y) ** 2))
    assert fitted(write_log(x=x, y=y), "--no-pool", "--force")["held_out_rmse"][0] == approx(
        expected, rel=1e-9
    )


def test_ridge_equals_scikit_learn(fitted, write_log, noise):
    y, terms = X**2 + noise(0, 1, 60), np.column_stack([X, X**2])
    scaler = StandardScaler().fit(terms)
    expected = Ridge(alpha=3).fit(scaler.transform(terms), y).coef_ / scaler.scale_
    result = fitted(write_log(x=X, y=y), "--degree", 2, "--ridge", 3)
    assert result["coefficients"][0][1:] == approx(expected, rel=1e-9)


def test_forgetting_is_a_fading_weight(fitted, write_log, noise):
    x = noise(0, 1, 60)
    y = X * x
    expected = np.polyfit(x, y, 1, w=np.sqrt(0.9 ** np.arange(60, 0, -1)))[::-1]
    assert fitted(write_log(x=x, y=y), "--forget", 0.9)["coefficients"][0] == approx(expected)


def test_one_field_point_moves_the_zero_of_a_prior(fitted, write_log):
    fitted(write_log(x=X, y=1 + X**2), "--degree", 2, "-o", "factory.cal")
    field = write_log("field.csv", x=[4], y=[20])
    result = fitted(field, "--degree", 2, "--prior", "factory.cal", "--ridge", 1)
    assert result["coefficients"][0] == approx([4, 0, 1], abs=1e-9)


def test_a_transformed_output_has_errors_in_its_own_units(fitted, write_log, noise):
    y = np.exp(X / 2 + noise(0, 0.02, 60))
    misses = y - np.exp(np.polyval(np.polyfit(X, np.log(y), 1), X))
    result = fitted(write_log(x=X, y=y), "--terms", "log(y) ~ x")
    assert result["rmse"][0] == approx(np.sqrt(np.mean(misses**2)))


def test_a_load_cell_log_that_takes_weights_in_turn_still_loses_its_spikes(fitted, write_log):
    grams = np.tile([0.0, 100, 200], 20)
    counts = 5000 + 40 * grams
    counts[[7, 30]] = 3e6, -2e6
    result = fitted(write_log(counts=counts, grams=grams), "--recipe", "load-cell")
    assert (result["samples"], result["coefficients"][0]) == (3, approx([-125, 0.025]))


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize("run", [2, 3, 5])
def test_short_runs_at_a_weight_outvote_spikes_together(fitted, write_log, run, shuffled):
    grams = np.tile(np.repeat([0.0, 100, 200], run), 8)
    counts = 5000 + 40 * grams
    counts[:run] = 2**23 - 1000
    rows = np.random.default_rng(0).permutation(len(grams)) if shuffled else slice(None)
    result = fitted(write_log(counts=counts[rows], grams=grams[rows]), "--recipe", "load-cell")
    assert (result["samples"], result["coefficients"][0]) == (3, approx([-125, 0.025]))


@pytest.fixture
def scale(noise):
    """Four weights at each of three temperatures, ten readings apiece."""
    grams = np.tile(np.repeat([0.0, 250, 500, 1000], 10), 3)
    celsius = np.repeat([10.0, 22, 35], 40) + noise(0, 0.1, 120)
    counts = 81500 + 420 * grams + 35 * celsius + noise(0, 40, 120)
    return {"counts": counts, "celsius": celsius, "grams": grams}


def test_a_mistyped_weight_is_named_and_not_saved(fitted, write_log, scale):
    scale["grams"][50:60] = 2500
    fit = (write_log(**scale), "--recipe", "load-cell", "-o", "a.cal")
    assert "line 52: point 6 (grams = 2500) disagrees" in calfit("fit", *fit).refusal
    assert not Path("a.cal").exists()
    assert fitted(*fit, "--tolerance", 3000)["rmse"][0] > 100
    mended = fitted(*fit, "--robust")
    assert (mended["outliers"], mended["counts_per_unit"]) == ([52], approx(420, rel=1e-3))


@pytest.mark.parametrize(
    ("x", "y", "words"),
    [("grams", "counts", "look swapped"), ("celsius,counts", "grams", "counts first")],
)
def test_a_load_cell_s_swapped_columns_are_refused(write_log, scale, x, y, words):
    scale["counts"][7] = 8e6
    fit = ("fit", write_log(**scale), "--recipe", "load-cell", "-x", x, "-y", y)
    assert words in calfit(*fit).refusal


def test_a_load_cell_that_forgets_may_miss_its_old_points(fitted, write_log):
    grams = np.tile([0.0, 100], 40)
    counts = 40 * grams + np.repeat([5000, 6000], 40)
    result = fitted(write_log(counts=counts, grams=grams), "--recipe", "load-cell", "--forget", 0.7)
    assert result["zero_counts"] == approx(6000, abs=0.1)


def test_a_tolerance_holds_for_any_fit(write_log):
    log = write_log(x=[0, 1, 2], y=[0, 4, 2])  # the line 1 + x misses by 2
    assert calfit("fit", log, "--tolerance", 2.01).code == 0
    assert "line 3: an error of 2 " in calfit("fit", log, "--tolerance", 1.99).refusal


def test_a_refusal_says_which_columns_were_chosen(write_log, scale):
    refusal = calfit("fit", write_log(**scale), "--recipe", "adc").refusal
    assert "Chose -x counts,celsius -y grams" in refusal


def test_a_calibration_is_not_read_as_a_log(write_log):
    assert calfit("fit", write_log(x=[0, 1], y=[0, 4]), "-o", "a.cal").code == 0
    for words in (("fit", "a.cal"), ("verify", "log.csv", "a.cal")):
        assert "a.cal is a calibration" in calfit(*words).refusal


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1e-200, 1e-40, 1e40, 1e100, 1e200])
@pytest.mark.parametrize(
    "method", ["--auto", "--auto --robust", "--degree 4 --lasso", "--degree 4 --pcr", "--degree 2"]
)
def test_extreme_values_are_fitted_or_refused_in_a_line(write_log, noise, size, method):
    log = write_log(x=size * X, y=X * X + noise(0, 0.01, 60))
    outcome = calfit("fit", log, "--json", *method.split())
    if outcome.code:
        assert outcome.refusal
        assert (size, method) not in [(1e-40, "--auto"), (1e40, "--auto")]
    else:
        assert json.loads(outcome.out)["rmse"][0] < 0.02


def test_fit_and_show_give_one_condition_number(fitted, write_log, noise):
    result = fitted(write_log(x=X, y=X + noise(0, 0.1, 60)), "--degree", 3, "-o", "a.cal")
    assert f"about {result['condition']:.2g}." in calfit("show", "a.cal").output


def test_a_session_log_is_fitted_as_the_session_set_it_up(fitted):
    lines = ["MicroPython booting"]
    log = Log(lines.append)
    log.start("scale", "c0ffee", Fit("counts", "grams", degree=2))
    for x in (3, 1, 2, 5):
        log.sample([x], [x * x + 1])
    Path("session.log").write_text("\n".join(lines))
    assert fitted("session.log")["coefficients"][0] == approx([1, 0, 1], abs=1e-12)
    assert fitted("session.log", "--degree", 1, "--force")["terms"] == ["1", "counts"]
    assert "leave out -x" in calfit("fit", "session.log", "-x", 1).refusal


def test_a_board_verifies_and_keeps_the_result_only_if_asked(fitted, write_log, noise):
    log = write_log(x=X, w=X, y=X + noise(0, 1, 60))
    assert fitted(log, "--weights", "w", "--port", "sim")["verified"]
    assert calfit("pull", "scale", "--port", "sim").code == 1
    result = fitted(log, "--weights", "w", "--port", "sim", "--save", "scale")
    assert calfit("pull", "scale", "--port", "sim", "-o", "back.cal").code == 0
    assert Model.load("back.cal").coefficients() == result["coefficients"]


def test_a_solver_that_errs_is_caught_by_the_independent_fit(line, monkeypatch):
    def faulty(do, upper, solutions, solve=solver.solve, **options):
        solve(do, upper, solutions, **options)
        do("multiply", solutions[0], solutions[0], do.memory.constant(1.001))

    monkeypatch.setattr(solver, "solve", faulty)
    assert "an independent one" in calfit("fit", line, "-o", "bad.cal").refusal
    assert not Path("bad.cal").exists()


WARNINGS = {
    "curve against x": (lambda e: {"x": X, "y": X + 0.1 * X**2 + e}, []),
    "x and t (r = 0.99": (lambda e: {"x": X, "t": X + 4 * e[::-1], "y": X + e}, []),
    "not monotonic: it turns back near x = 4.5": (
        lambda e: {"x": X, "y": (X - 4.55) ** 2},
        ["--degree", 2],
    ),
    "far from the fit (line 12)": (lambda e: {"x": X, "y": X + e + 0.7 * (X[10] == X)}, []),
    "explain little of y": (lambda e: {"x": X, "y": X + 75 * e}, []),
}


@pytest.mark.parametrize("words", WARNINGS)
def test_trouble_is_said_in_plain_words(fitted, write_log, noise, words):
    columns, options = WARNINGS[words]
    log = write_log(**columns(noise(0, 0.05, 60)))
    (warning,) = fitted(log, *options)["warnings"]
    assert words in warning
    assert "Warning: " + warning[:40] in calfit("fit", log, *options).output


def test_a_fit_that_forgets_calls_no_sound_sample_wild(fitted, write_log, noise):
    x = noise(0, 1, 800)
    assert fitted(write_log(x=x, y=x + noise(0, 0.1, 800)), "--forget", 0.9)["warnings"] == []


def test_a_sound_log_gets_no_warning(fitted, write_log, noise):
    y = np.repeat([0.0, 1, 2, 3], 200)
    assert fitted(write_log(x=y + noise(0, 0.02, 800), y=y))["warnings"] == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--degree 3", "too few samples"),
        ("--degree 2 --terms x", "not both"),
        ("--auto --ridge 1", "--auto or --ridge"),
        ("--beta", "--beta does not apply"),
        ("--recipe affine --degree 2", "--degree does not apply"),
        ("--recipe thermistor", "--unit"),
        ("--recipe ellipsoid -x x", "three axes, or two"),
        ("--terms log(x/-1)", "no value in any row"),
        ("--robust", "at least 6 rows"),
        ("--pcr 2", "have 1 component"),
        ("--min-norm --port sim", "solved on the host"),
        ("-x y -y y", "chosen twice"),
        ("--prior log.csv --ridge 1", "not a calfit file"),
        ("-o log.csv", "would be overwritten"),
        ("--report ./log.csv", "would be overwritten"),
        ("-o a --report a", "would be overwritten"),
        ("-o notes.txt", "holds something else"),
        ("--report notes.txt", "holds something else"),
        ("-o nowhere/a.cal", "no folder nowhere"),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(line, tmp_path, options, message):
    Path("notes.txt").write_text("mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in calfit("fit", line, *options.split()).refusal
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_saved_calibration_can_be_replaced_and_summarised(line, write_log):
    for log in (line, write_log("b.csv", x=[0, 1, 2], y=[0, 3, 6])):
        assert "Saved a.cal" in calfit("fit", log, "-o", "a.cal").output
    assert "y = 0 + 3*x" in model_summary(Model.load("a.cal"))


@pytest.mark.parametrize("on_terminal", [True, False])
def test_slow_work_shows_a_progress_bar_only_on_a_terminal(monkeypatch, capsys, on_terminal):
    monkeypatch.setattr("calfit_host.progress._QUIET_S", 0)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: on_terminal)
    with progress_bar("Fitting") as report:
        report(1, 2)
    assert ("50%" in capsys.readouterr().err) == on_terminal


def test_a_column_name_cannot_drive_the_terminal(write_log):
    shown = calfit("fit", write_log(**{"[red]\x1b[2J\x1b]0title\x07": X, "y": 2 * X})).output
    assert "[red]?]0title?" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 31, 500])
def test_critical_values_equal_scipys(freedom):
    assert critical_value(0.95, freedom) == approx(stats.t.ppf(0.975, freedom), rel=1e-9)
