from array import array

import numpy as np
import pytest

from calfit import CalibrationError
from calfit.robust import Burst, Gate


def with_spikes(rng, clean, share=0.05):
    wild = rng.random(len(clean)) < share
    spikes = rng.choice([-1, 8_388_607, -8_388_608, 250_000], len(clean))
    return np.where(wild, spikes, clean).tolist(), wild


@pytest.mark.parametrize("size", [9, 31, 32, 33, 100, 1024, 1500])
def test_a_burst_is_the_mean_of_its_good_readings(size):
    burst, spikes = Burst(), 0
    for seed in range(20 if size < 1000 else 2):
        rng = np.random.default_rng(seed)
        clean = rng.normal(120_000, 40, size).round()
        readings, wild = with_spikes(rng, clean)
        assert all(burst.add(reading) for reading in readings)
        assert burst.reduce()[0] == pytest.approx(clean[~wild].mean(), abs=3 * 40 / size**0.5)
        spikes += wild.sum()
    assert burst.dropped == pytest.approx(spikes, abs=2, rel=0.15)


@pytest.mark.parametrize(
    ("readings", "value"),
    [([7], 7), ([1, 2], 1.5), ([5, 9e6, 7], 6), ([4] * 9 + [5], 4.1), ([0.5, 0.5, 0.5, 2.5], 0.5)],
)
def test_short_and_quiet_bursts(readings, value):
    burst = Burst()
    for reading in readings:
        burst.add(reading)
    assert burst.reduce()[0] == pytest.approx(value)


def test_a_long_disturbance_is_outvoted():
    burst, rng = Burst(), np.random.default_rng(0)
    for reading in [*rng.normal(9000, 5, 100), *rng.normal(500, 5, 600)]:
        burst.add(reading)
    assert burst.reduce()[0] == pytest.approx(500, abs=1)


def test_a_burst_loses_nothing_to_bad_input():
    burst = Burst()
    assert not any(burst.add(reading) for reading in (None, float("nan"), 1e30))
    with pytest.raises(CalibrationError, match="no readings"):
        burst.reduce()
    burst.add(3)
    assert not burst.reduce_into(array("d", (0, 0)))
    assert burst.reduce()[0] == 3


def test_a_gate_drops_spikes_and_counts_them():
    rng = np.random.default_rng(0)
    readings, wild = with_spikes(rng, rng.normal(120_000, 40, 2000))
    gate = Gate(1000)
    passed = np.array([gate.passes(reading) for reading in readings])
    assert not passed[wild].any()
    assert passed[~wild].mean() > 0.99
    assert gate.dropped == (~passed).sum()


def test_a_gate_lets_a_step_and_a_ramp_through():
    gate = Gate(10)
    passed = [gate.passes(reading) for reading in [0] * 8 + [500] * 8]
    assert passed[8:] == [False] * 3 + [True] * 5
    assert [gate.passes(at * 1000) for at in range(1, 21)] == [False] * 6 + [True] * 14


@pytest.mark.parametrize(
    ("readings", "value", "dropped"),
    [
        ([16000] * 18 + [16016] * 12, 16006.4, 0),  # as read_u16() steps
        ([100] * 32 + [101] * 16, 100 + 1 / 3, 0),
        ([100] * 32 + [9000] * 2, 100, 2),
        ([8012, 8100, -1, 7950], (8012 + 8100 + 7950) / 3, 1),
    ],
)
def test_a_burst_drops_spikes_only_and_counts_each(readings, value, dropped):
    burst = Burst()
    for reading in readings:
        burst.add(reading)
    assert (burst.reduce()[0], burst.dropped) == (pytest.approx(value), dropped)
