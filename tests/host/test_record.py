"""A calibration's notes, its errors as found, and the figures that its points give."""

import json
from datetime import date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

import calfit_host
from calfit import Model
from support.commands import calfit

GRAMS = np.array([0.0, 100, 200, 500])
CYCLE = [200, 400, 600, 800, 1000, 800, 600, 400, 200, 0]


@pytest.fixture
def scale(write_log):
    return write_log(counts=8000 + 420 * GRAMS, grams=GRAMS)


def shown(**notes):
    model = Model.from_formula("y = 2 * x")
    model.notes.update(notes)
    model.save("noted.cal")
    return calfit("show", "noted.cal").output


def test_a_calibration_records_when_it_was_made_and_the_notes(fitted, scale):
    start = datetime.now(timezone.utc).replace(microsecond=0)
    result = fitted(scale, "-o", "a.cal", "--note", "operator=Åsa", "--note", "set = M1, n=4")
    notes = Model.load("a.cal").notes
    made = datetime.strptime(notes["made"], "%Y-%m-%dT%H:%M:%S%z")
    assert start <= made <= datetime.now(timezone.utc)
    assert result["made"] == notes["made"]
    assert result["user_notes"] == {"operator": "Åsa", "set": "M1, n=4"}
    assert "operator: Åsa\nset: M1, n=4" in calfit("show", "a.cal").output
    assert "PASS, bit for bit" in calfit("verify", "a.cal", scale).output


@pytest.mark.parametrize(
    ("notes", "cause"),
    [
        (["due=next year"], "no date"),
        (["Due=2027-02-30"], "no date"),
        (["verdict=passed"], "itself"),
        (["Made=yesterday"], "itself"),
        (["a=1", "a=2"], "twice"),
        (["=1"], "name"),
        (["a=two\nlines"], "one line"),
        (["a=" + "x" * 2000], "2000 bytes"),
    ],
)
@pytest.mark.parametrize("command", ["fit absent.csv", "session --port absent"])
def test_a_bad_note_is_refused_before_any_work(command, notes, cause):
    assert cause in calfit(*command.split(), *(f"--note={note}" for note in notes)).refusal


def test_a_calibration_is_overdue_from_the_day_after_it_is_due():
    assert "OVERDUE" not in shown(due=str(date.today()))
    assert "OVERDUE by 3 days" in shown(due=str(date.today() - timedelta(3)))


def test_notes_that_a_board_wrote_are_shown_as_text():
    text = shown(made="2027-01-02T17:50:33", due="soon", by="\x1b[2J")
    assert "Made: 2027-01-02 17:50:33 by the board's clock\nby: ?[2J\ndue: soon" in text


def test_a_scale_that_read_low_is_recorded_as_found_and_as_left(fitted, scale, write_log):
    old = Model.from_formula("grams = (counts - 8000) / 400")  # 5 % high
    old.tare(8000, -20)
    old.save("a.cal")
    result = fitted(scale, "-o", "a.cal", "--tolerance", 1, "--report", "a.html")
    points = result["performance"][0]["points"]
    assert [point["as_found"] for point in points] == approx([-20, -15, -10, 5])
    assert [point["as_left"] for point in points] == approx([0] * 4, abs=1e-9)
    assert result["as_found"]["largest"] == approx([-20])
    assert result["as_found"]["within_tolerance"] is False
    assert "OUTSIDE the tolerance of 1, with an error of -20 " in Path("a.html").read_text("utf-8")
    assert "Largest error as found: -20\n" in calfit("show", "a.cal").output
    later = write_log(counts=8042 + 420 * GRAMS, grams=GRAMS)
    assert "within the tolerance" in calfit("fit", later, "-o", "a.cal", "--tolerance", 1).output


def test_fitting_a_log_again_keeps_how_the_sensor_was_found(fitted, scale):
    Model.from_formula("grams = (counts - 8000) / 420 - 20").save("a.cal")
    fitted(scale, "-o", "a.cal")
    again = fitted(scale, "-o", "a.cal", "--degree", 2, "--tolerance", 1, "--report", "a.html")
    assert (again["as_found"]["largest"], again["as_found"]["within_tolerance"]) == ([-20], False)
    assert "OUTSIDE the tolerance of 1, with an error of -20 " in Path("a.html").read_text("utf-8")
    assert "Largest error as found: -20\n" in calfit("show", "a.cal").output


def test_a_new_sensor_s_log_that_is_fitted_again_is_not_found_within_tolerance(fitted, scale):
    fitted(scale, "-o", "a.cal")
    text = calfit("fit", scale, "-o", "a.cal", "--tolerance", 1).output
    assert "same log, the errors as found are unknown" in text
    assert "within the tolerance" not in text


def test_as_found_matches_columns_by_name_and_never_blocks_a_new_calibration(fitted, write_log):
    a, b = np.array([0, 1, 0, 1, 2]), np.array([0, 0, 1, 1, 3])
    log = write_log(a=a, b=b, y=a + 10 * b)
    assert fitted(log, "-x", "a,b", "-o", "a.cal")["as_found"] is None
    assert fitted(log, "-x", "b,a", "-o", "a.cal")["as_found"]["largest"] == approx([0], abs=1e-9)
    Path("a.cal").write_bytes(Path("a.cal").read_bytes()[:-1])
    assert "a.cal is damaged" in calfit("fit", log, "-x", "a,b", "-o", "a.cal").output
    Model.from_formula("y = 2 * x").save("a.cal")
    assert "another kind of sensor" in calfit("fit", log, "-x", "a,b", "-o", "a.cal").output
    Model.from_formula("y = log(a) + b").save("a.cal")
    assert fitted(log, "-x", "a,b", "-o", "a.cal")["as_found"]["largest"] == [None]


def test_an_old_curve_that_runs_away_has_no_value_as_found(fitted, scale):
    Model.from_formula("grams = exp(counts / 320)").save("a.cal")  # 1e295 at 500 g
    assert fitted(scale, "-o", "a.cal", "--report", "a.html")["as_found"]["largest"] == [None]


def cycled(readings):
    """Three cycles of a bowed cell that reads high on the way down: a row of counts a visit."""
    rng, grams = np.random.default_rng(3), np.array([0.0, *CYCLE * 3])
    down = np.diff(grams, prepend=0) < 0
    bow = grams * (1000 - grams) / 250_000
    counts = 8000 + 420 * (grams + (0.3 + 0.5 * down) * bow + rng.normal(0, 0.03, len(grams)))
    return np.round(counts[:, None] + rng.uniform(-25, 25, (len(grams), readings))), grams, down


def alike(values, grams, down):
    """Of the visits after the first, by reference and side."""
    keys = list(zip(grams, down, strict=True))[1:]
    return {key: values[1:][[other == key for other in keys]] for key in keys}


def test_every_figure_equals_a_calculation_by_the_book(fitted, write_log):
    counts, grams, down = cycled(20)
    log = write_log(counts=counts.ravel(), grams=grams.repeat(20))
    (found,) = fitted(log, "--reference-uncertainty", "0.02+0.01%")["performance"]

    line = sm.OLS(grams, sm.add_constant(counts.mean(axis=1))).fit()
    errors, slope = -line.resid, line.params[1]
    groups = alike(errors, grams, down)
    repeatability = np.sqrt(np.mean([group.var(ddof=1) for group in groups.values()]))
    gaps = {g: abs(groups[g, True].mean() - groups[g, False].mean()) for g in (200, 400, 600, 800)}
    bias = np.array([abs(errors[grams == g].mean()) for g in grams])
    scatter = slope * counts.std(axis=1, ddof=1)
    budget = {
        "reference": (0.02 + grams / 10_000) / 2,
        "repeatability": np.maximum(repeatability, scatter / 20**0.5),
        "resolution": np.full(31, slope / 12**0.5),
        "hysteresis": np.array([gaps.get(g, 0) for g in grams]) / 12**0.5,
        "curve": line.get_prediction().se_mean,
        "lack_of_fit": bias,
    }
    expanded = 2 * np.sqrt(sum(part**2 for part in budget.values()))

    points, worst = found["points"], max(gaps, key=gaps.get)
    assert found["linearity"]["percent"] == approx(bias.max() / 10)
    assert found["repeatability"]["value"] == approx(repeatability)
    assert found["hysteresis"] == approx(
        {"value": gaps[worst], "percent": gaps[worst] / 10, "at": worst, "cycles": 3}
    )
    assert [point["going"] for point in points] == [None, *np.where(down, "down", "up")[1:]]
    assert [point["scatter"] for point in points] == approx(scatter)
    for name, expected in budget.items():
        assert [point["budget"][name] or 0 for point in points] == approx(expected), name
    assert [point["uncertainty"] for point in points] == approx(expanded)
    assert found["uncertainty"]["value"] == approx(expanded.max())


@pytest.mark.parametrize(
    ("readings", "options"),
    [
        (1, ""),
        (1, "--recipe table"),
        (8, "--recipe load-cell"),
        (8, "--no-pool"),
        (8, "--degree 2"),
    ],
)
def test_hysteresis_is_the_same_however_the_log_is_fitted(fitted, write_log, readings, options):
    counts, grams, down = cycled(readings)
    groups = alike(counts.mean(axis=1) / 420, grams, down)
    expected = max(groups[g, True].mean() - groups[g, False].mean() for g in (400, 600))
    log = write_log(counts=counts.ravel(), grams=grams.repeat(readings))
    (found,) = fitted(log, *options.split())["performance"]
    assert found["hysteresis"]["value"] == approx(expected, rel=0.005)
    assert (found["hysteresis"]["cycles"], found["uncertainty"]) == (3, None)


@pytest.mark.parametrize("readings", [2, 4])
def test_a_spike_in_a_short_visit_is_no_hysteresis(fitted, write_log, readings):
    grams = np.tile([0, 500, 1000, 500], 5)
    counts = (8000 + 400 * grams + np.tile([0, 0, 0, 200], 5))[:, None] + np.tile([-5, 5], 2)
    counts[5, 1] += 4000
    log = write_log(counts=counts[:, :readings].ravel(), grams=grams.repeat(readings))
    (found,) = fitted(log)["performance"]
    assert found["hysteresis"]["value"] == approx(0.5, rel=0.01)


def test_a_table_s_resolution_counts_where_a_reference_was_met_again(fitted, write_log):
    log = write_log(raw=[0, 49, 100, 51, 1, 50, 101], level=[0, 5, 10, 5, 0, 5, 10])
    (found,) = fitted(log, "--recipe", "table", "--reference-uncertainty", 0)["performance"]
    at_five = [point["budget"]["resolution"] for point in found["points"][1::2]]
    assert at_five == approx([0.1 / 12**0.5] * 3, rel=0.02)


def test_a_set_point_that_a_meter_reads_is_met_again(fitted, write_log):
    celsius = np.array([0.02, 25.03, 49.96, 75.01, 50.04, 24.98, -0.01])
    lag = np.array([0, 0, 0, 0, 0.4, 0.2, 0])
    (found,) = fitted(write_log(raw=10 * (celsius + lag), celsius=celsius))["performance"]
    assert (found["hysteresis"]["value"], found["hysteresis"]["at"]) == approx((0.4, 50), rel=0.01)


def test_one_pass_has_no_hysteresis_and_repeats_only_between_readings(fitted, write_log):
    grams = np.repeat([0, 1, 2, 5, 1000], 6)  # the small ones are no set point read thrice
    log = write_log(counts=100 * grams + np.tile([-1, 1], 15), grams=grams)
    (found,) = fitted(log)["performance"]
    assert found["hysteresis"] is None
    assert found["repeatability"]["between"] == "readings"
    assert found["repeatability"]["value"] == approx(0.01 * (6 / 5) ** 0.5)


def test_linearity_is_the_sensor_s_whatever_the_curve(fitted, write_log):
    """The best line through y = x² at -1, 0 and 1 misses the middle by 2/3."""
    log = write_log(x=[-1, 0, 1], y=[-99, 0, 101])
    (found,) = fitted(log, "--degree", 2)["performance"]
    assert found["linearity"] == approx({"value": 2 / 3, "percent": 1 / 3, "at": 0})
    assert fitted(write_log(x=[0, 1], y=[0, 5]))["performance"][0]["linearity"] is None


def test_a_scattered_log_s_uncertainty_holds_its_noise_everywhere(fitted, write_log, noise):
    x = np.linspace(0, 100, 400)
    log = write_log(x=x, y=x + noise(0, 1, 400))
    (found,) = fitted(log, "--reference-uncertainty", 0)["performance"]
    assert [point["uncertainty"] for point in found["points"]] == approx([2] * 400, rel=0.1)
    assert (found["linearity"], found["hysteresis"]) == (None, None)


@pytest.mark.parametrize("stated", ["", "-1", "1+", "nan", "%", "1%+1", "2 g"])
def test_a_malformed_reference_uncertainty_is_refused(scale, stated):
    assert "0.02+0.1%" in calfit("fit", scale, f"--reference-uncertainty={stated}").refusal


LIMITS = ("--gain-limits", "400,440", "--zero-limits", "0,20000", "--noise-limit", 30)


@pytest.mark.parametrize(
    ("zero", "gain", "noise", "cause"),
    [
        (8000, -21, 1, "gain of counts is -21, and must be 400 to 440: it reads backwards"),
        (90_000, 420, 1, "zero of counts is 90000, and must be 0 to 20000"),
        (8000, 420, 50, "noise of counts is 52.7"),  # 50 sqrt(10/9)
    ],
)
def test_a_sensor_outside_a_limit_is_not_saved(write_log, zero, gain, noise, cause):
    grams = GRAMS.repeat(10)
    log = write_log(counts=zero + gain * grams + np.tile([-noise, noise], 20), grams=grams)
    outcome = calfit("fit", log, *LIMITS, "-o", "a.cal", "--json")
    assert cause in outcome.refusal
    assert json.loads(outcome.out)["verdict"]["check"] == "limits"
    assert not Path("a.cal").exists()
    assert calfit("fit", log, *LIMITS, "-o", "a.cal", "--force").code == 0
    assert Model.load("a.cal").notes["verdict"] == "forced"


@pytest.mark.parametrize("readings", [3, 6, 20])
def test_hysteresis_is_not_taken_for_noise(fitted, write_log, readings):
    counts, grams, _ = cycled(readings)
    expected = np.sqrt(counts.var(axis=1, ddof=1).mean())
    counts[12, 1] += 5000
    log = write_log(counts=counts.ravel(), grams=grams.repeat(readings))
    (response,) = fitted(log, "--recipe", "load-cell", "--noise-limit", 20)["response"]
    assert response["noise"] == approx(expected, rel=0.02)


def test_a_limit_that_cannot_be_checked_fails(scale):
    assert calfit("fit", scale, *LIMITS[:4]).code == 0
    assert "noise of counts is unknown" in calfit("fit", scale, *LIMITS).refusal


def test_each_cell_of_a_platform_is_held_to_the_limits(write_log):
    a, b = np.repeat([[0, 0], [80, 20], [20, 80], [100, 100]], 10, axis=0).T
    jitter = np.tile([-1, 1], 20)
    log = write_log(a=500 + 21 * a + jitter, b=-300 - 19 * b + jitter, grams=a + b)
    outcome = calfit(
        "fit", log, "--recipe", "load-cell", "--cells", 2, "--gain-limits", "15,25", "--json"
    )
    assert "the gain of b is -19," in outcome.refusal
    responses = [(one["gain"], one["zero"]) for one in json.loads(outcome.out)["response"]]
    assert np.array(responses) == approx(np.array([(21, 500), (-19, -300)]))


def test_the_python_api_takes_notes(scale):
    notes = calfit_host.fit(scale, notes={"due": date(2030, 1, 31)}).model.notes
    assert (notes["due"], notes["made"][-1]) == ("2030-01-31", "Z")
    with pytest.raises(calfit_host.UserError, match="itself"):
        calfit_host.fit(scale, notes={"board": "mine"})
