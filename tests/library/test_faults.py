"""Faults that last: under a fit that forgets, and in an ellipsoid's log."""

from contextlib import suppress

import numpy as np
import pytest

from calfit import CalibrationError, Fit
from calfit.recipes.ellipsoid import Ellipsoid

SPAN = 1000
PROBES = np.linspace(0, SPAN, 3)
SOUND, FAULTY = 300, 1000  # samples; a fit that forgets at 0.99 remembers 100
NOISE = 1  # of the sensor and of the reference, in the reference's units
OFFSET = np.array([120, -340, 75])


def read(true, gain=4):
    return 200 + gain * true


def in_use(fit, raw, references):
    """The model after each sample. A refused solve leaves it as it was."""
    model = fit.new_model()
    for x, y in zip(raw.tolist(), references.tolist(), strict=True):
        assert fit.add(x, y)
        with suppress(CalibrationError):
            fit.solve_into(model)
        yield model


def worst_error(models, gains):
    """As a share of the span, once the first sound samples are in."""
    return max(
        abs(model.predict(read(true, gain)) - true) / SPAN
        for at, (model, gain) in enumerate(zip(models, gains, strict=True))
        if at >= SOUND
        for true in PROBES.tolist()
    )


@pytest.mark.parametrize(
    ("fault", "degree"),
    [
        ("frozen reference", 1),
        ("frozen sensor", 1),
        ("parked sensor", 1),
        ("two values", 1),
        ("two values", 2),
    ],
)
def test_a_fit_that_forgets_stays_within_one_percent_through_a_fault(fault, degree):
    rng = np.random.default_rng(0)
    true = rng.uniform(0, SPAN, SOUND + FAULTY)
    if fault == "parked sensor":
        true[SOUND:] = true[SOUND]
    if fault == "two values":
        true[SOUND:] = rng.choice([100, 800], FAULTY)
    raw, references = read(rng.normal(true, NOISE)), rng.normal(true, NOISE)
    if fault == "frozen reference":
        references[SOUND:] = references[SOUND - 1]
    if fault == "frozen sensor":
        raw[SOUND:] = raw[SOUND - 1]
    models = in_use(Fit(degree=degree, forget=0.99), raw, references)
    assert worst_error(models, np.full(len(true), 4)) <= 0.01


def test_a_fit_that_forgets_follows_a_gain_that_drifts_by_five_percent():
    rng = np.random.default_rng(0)
    gains = np.r_[np.full(SOUND, 4), np.linspace(4, 4.2, FAULTY)]
    true = rng.uniform(0, SPAN, len(gains))
    raw, references = read(rng.normal(true, NOISE), gains), rng.normal(true, NOISE)
    assert worst_error(in_use(Fit(forget=0.99), raw, references), gains) <= 0.01


def test_a_fit_that_forgets_follows_a_drift_through_references_that_are_held():
    rng = np.random.default_rng(0)
    gains = np.r_[np.full(SOUND, 4), np.linspace(4, 4.2, 2 * FAULTY)]
    true = np.resize(np.repeat([0, 1000, 300, 700], 20), len(gains))
    raw = read(rng.normal(true, NOISE), gains)
    assert worst_error(in_use(Fit(forget=0.99), raw, true), gains) <= 0.01


def offset_of(readings):
    fit = Ellipsoid()
    fit.add_many(readings.ravel())
    return Ellipsoid.parameters(fit.solve())["offset"]


@pytest.mark.parametrize("at", [0, 1, 150, 300], ids=["first", "second", "middle", "last"])
@pytest.mark.parametrize("glitch", ["stuck", "scattered", "zeros"])
def test_five_glitches_in_a_row_do_not_move_an_ellipsoid(glitch, at):
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(300, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    readings = directions * [550, 430, 500] + OFFSET + rng.normal(0, 2, directions.shape)
    wild = rng.uniform(-30_000, 30_000, (5, 3))
    wild = {"scattered": wild, "stuck": np.full((5, 3), -4096), "zeros": 0 * wild}[glitch]
    found = offset_of(np.insert(readings, at, wild, axis=0))
    np.testing.assert_allclose(found, OFFSET, atol=1)
    np.testing.assert_allclose(found, offset_of(readings), atol=0.5)  # 0.1 % of the radius


@pytest.mark.parametrize("noise", [4, 20], ids=["0.2 %", "1 %"])
@pytest.mark.parametrize("frozen", [0, 1], ids=["sensor", "reference"])
def test_a_fault_during_a_smooth_movement_leaves_the_model_within_a_hundredth(frozen, noise):
    grams = 250 + 250 * np.sin(np.arange(1500) / 64)
    rows = np.c_[1000 + 4 * grams + np.random.default_rng(0).normal(0, noise, 1500), grams]
    rows[1000:, frozen] = rows[999, frozen]
    fit = Fit(forget=0.99)
    model = fit.new_model()
    for at, row in enumerate(rows.tolist()):
        fit.add(*row)
        with suppress(CalibrationError):
            fit.solve_into(model)
        if at >= 1000:
            assert [model.predict(1000), model.predict(3000)] == pytest.approx([0, 500], abs=5)


def test_an_ellipsoid_of_few_readings_that_spread_widely_is_refused():
    rng, fit = np.random.default_rng(0), Ellipsoid()
    for direction in rng.normal(size=(60, 3)):
        fit.add((direction / np.linalg.norm(direction) * rng.normal(300, 20)).tolist())
    with pytest.raises(CalibrationError, match="too much for so few readings"):
        fit.solve()


def test_glitches_that_lie_among_an_ellipsoids_readings_are_refused():
    rng = np.random.default_rng(0)
    directions = rng.normal(size=(300, 3))
    readings = 500 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    readings[100:105] = rng.uniform(-200, 200, (5, 3))
    with pytest.raises(CalibrationError, match="some were glitches"):
        offset_of(readings + OFFSET)
