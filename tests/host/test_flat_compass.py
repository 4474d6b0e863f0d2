"""A compass that only turns flat, through the commands."""

import hashlib
from pathlib import Path

import numpy as np
import pytest

from calfit import Model
from support.commands import calfit
from support.rover import HARD_IRON, readings, turns, worst_heading

LOG = Path(__file__).with_name("flat_compass.csv")
RECIPE = ("--recipe", "ellipsoid")


@pytest.fixture
def log_of(write_log):
    return lambda rows: write_log(**dict(zip(("mx", "my", "mz"), rows.T, strict=False)))


def saved(log, *options):
    assert "Verdict: passed" in calfit("fit", log, *RECIPE, *options, "-o", "c.cal").output
    return Model.load("c.cal")


def test_one_circle_of_24_readings_gives_what_an_unweighted_numpy_fit_does(fitted):
    result = fitted(LOG, *RECIPE)
    matrix = np.array(result["matrix"]) / np.linalg.det(result["matrix"]) ** 0.5
    assert result["samples"] == 24
    assert result["offset"] == pytest.approx([-339.66, 124.39], abs=0.4)  # of a radius of 200
    np.testing.assert_allclose(matrix, [[0.8878, -0.0791], [-0.0791, 1.1334]], atol=0.002)


def test_it_is_verified_on_a_board_and_shown_reported_and_used():
    done = calfit("fit", LOG, *RECIPE, "--port", "sim", "-o", "c.cal", "--report", "c.html")
    assert "Arithmetic verified" in done.output
    assert "Coverage: 18 of 18 directions" in Path("c.html").read_text("utf-8")
    assert "PASS, bit for bit" in calfit("verify", "c.cal", LOG).output
    assert [calfit("verify", "c.cal", LOG, "--tolerance", limit).code for limit in (3, 1)] == [0, 1]
    assert "matrix @ (raw - offset)" in calfit("show", "c.cal").output
    table = np.loadtxt(calfit("predict", "c.cal", LOG).output.splitlines()[1:], delimiter=",")
    steps = np.diff(np.unwrap(np.arctan2(table[:, -1], table[:, -2])))
    np.testing.assert_allclose(np.degrees(steps), 15, atol=1)


@pytest.mark.parametrize("noise", [0, 2])
def test_three_axes_turned_flat_succeed_with_the_two_that_the_refusal_names(log_of, noise):
    rows = readings(turns(2))
    log = log_of(np.c_[rows, np.random.default_rng(1).normal(-700, noise, len(rows))])
    refusal = calfit("fit", log, *RECIPE, "-x", "mx,my,mz").refusal
    assert "use the two axes that moved" in refusal
    assert worst_heading(saved(log, "-x", refusal.split()[-1])) < 1


def test_a_real_log_that_was_turned_flat_succeeds_with_the_two_axes_named(reference_data, fitted):
    log = reference_data / "magnetometer/nearly_planar.txt"
    axes = calfit("fit", log, *RECIPE).refusal.split()[-1]
    rows = np.loadtxt(log, delimiter=",")[:, :2]
    middle = (rows.min(axis=0) + rows.max(axis=0)) / 2
    assert fitted(log, *RECIPE, "-x", axes)["offset"] == pytest.approx(middle, abs=2)


def test_glitches_inside_the_circle_are_left_out(log_of):
    rng, rows = np.random.default_rng(0), readings(turns(2))
    rows[100:112] = HARD_IRON + rng.uniform(-100, 100, (12, 2))
    assert worst_heading(saved(log_of(rows))) < 0.5


def test_a_log_that_is_mostly_of_a_parked_rover_keeps_its_circles(log_of):
    assert worst_heading(saved(log_of(readings(np.pad(turns(2), (3000, 0)))))) < 0.5


@pytest.mark.parametrize(
    ("headings", "message"), [(turns(0.5), "do not go all round"), (np.zeros(300), "a cloud")]
)
def test_an_arc_or_a_rest_is_not_saved(log_of, headings, message):
    assert message in calfit("fit", log_of(readings(headings)), *RECIPE, "-o", "c.cal").refusal
    assert not Path("c.cal").exists()


def test_verify_reads_the_lines_that_the_ellipsoid_was_fitted_to(write_log, noise):
    turn = np.linspace(0, 4 * np.pi, 400)
    log = write_log(x=40 * np.cos(turn) + noise(0, 0.1, 400), y=30 * np.sin(turn))
    assert calfit("fit", log, *RECIPE, "--lines", "2-300", "-o", "a.cal").code == 0
    assert "PASS, bit for bit: replaying 299 samples" in calfit("verify", "a.cal", log).output
    assert len(calfit("predict", "a.cal", log).output.splitlines()) == 1 + 400


def test_a_forced_ellipsoid_remembers_its_log_and_how_to_read_it(write_log, noise):
    arc = np.linspace(0, 1.5, 200)
    x, y = 40 * np.cos(arc) + noise(0, 0.01, 200), 40 * np.sin(arc) + noise(0, 0.01, 200)
    log = write_log(x=x, y=y)
    words = ("fit", log, "--recipe", "ellipsoid", "--lines", "2-180", "-o", "a.cal")
    assert "not saved" in calfit(*words).refusal
    assert "kept by force" in calfit(*words, "--force").output
    digest = hashlib.sha256(Path(log).read_bytes()).hexdigest()
    assert Model.load("a.cal").notes["log_sha256"] == digest
    assert "PASS, bit for bit" in calfit("verify", "a.cal", log).output
