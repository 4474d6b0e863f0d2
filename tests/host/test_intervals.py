"""A 95 % interval for the slope holds the true one about 95 times in 100."""

import numpy as np
import pytest

from calfit_host import api
from calfit_host.logs.samples import Samples

GRAMS = np.linspace(0, 1000, 6)
SLOPE = 1 / 420


def counts(grams):
    return 8000 + grams / SLOPE


def slow_noise(rng, size):
    """Of unit variance, and correlated at 0.9 from one sample to the next."""
    kernel = np.sqrt(1 - 0.9**2) * 0.9 ** np.arange(100)
    return np.convolve(rng.normal(size=size + len(kernel) - 1), kernel, "valid")


def references_placed_roughly(rng):
    applied = np.repeat(GRAMS + rng.normal(0, 2, len(GRAMS)), 30)
    return counts(applied + rng.normal(0, 0.2, len(applied))), np.repeat(GRAMS, 30)


def reading_noise_of_5_percent(rng):
    grams = np.repeat(GRAMS, 100)
    return counts(grams + rng.normal(0, 50, len(grams))), grams


def slow_noise_in_a_stepped_log(rng):
    grams = np.repeat(GRAMS, 60)
    return counts(grams + slow_noise(rng, len(grams))), grams


def slow_noise_in_a_sweep(rng, rows=400):
    grams = np.linspace(0, 1000, rows)
    return counts(grams + slow_noise(rng, len(grams))), grams


def slow_noise_in_a_short_sweep(rng):
    return slow_noise_in_a_sweep(rng, 50)


def holds_the_truth(raw, grams):
    lines = np.arange(2, len(raw) + 2)
    found = api.fit(Samples(raw[:, None], grams[:, None], ("raw",), ("grams",), lines))
    reach = found.evidence.uncertainty.coverage_factor * found.standard_errors[0][1]
    return abs(found.model.coefficients()[0][1] - SLOPE) <= reach


@pytest.mark.parametrize(
    "log",
    [
        references_placed_roughly,
        reading_noise_of_5_percent,
        slow_noise_in_a_stepped_log,
        slow_noise_in_a_sweep,
        slow_noise_in_a_short_sweep,
    ],
)
def test_the_interval_holds_the_true_slope_in_90_to_99_of_100_runs(log):
    held = sum(holds_the_truth(*log(np.random.default_rng(seed))) for seed in range(100))
    assert 90 <= held <= 99
