"""When a live reading is taken, and what the user can do about it."""

import math
import os
import random

import numpy as np
import pytest

from calfit.bench import steady
from calfit_host.logs import session_log
from calfit_host.logs.source import read_source
from support.commands import calfit

COLD, HOT = 20, 80


class Clock:
    """Stands in for `time`, and passes only when it is slept on."""

    def __init__(self):
        self.ms = 0

    def ticks_ms(self):
        return self.ms

    def ticks_diff(self, later, earlier):
        return later - earlier

    def sleep_ms(self, ms):
        self.ms += ms

    def monotonic(self):
        return self.ms / 1000


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(steady, "time", clock)
    return clock


def probe(clock, seed, time_constant_s=10, noise=0.02, step=0):
    """A thermometer that was moved from the cold bath to the hot one two seconds ago."""
    rng = random.Random(seed)

    def read():
        felt = HOT + (COLD - HOT) * math.exp(-(clock.monotonic() + 2) / time_constant_s)
        value = rng.gauss(felt, noise)
        return round(value / step) * step if step else value

    return steady.Sensor(read)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("noise", "step"), [(0.02, 0), (0.2, 0), (0.02, 1 / 16)])
def test_a_slow_probe_is_taken_only_once_it_has_settled(clock, seed, noise, step):
    thermometer, shown = probe(clock, seed, noise=noise, step=step), []
    while (found := thermometer.watch([[COLD]])) != steady.STEADY:
        shown.append(found)
        assert clock.monotonic() < 150
    assert shown[:10] == [steady.MOVING] * 10
    assert thermometer.level() == pytest.approx([HOT], abs=(HOT - COLD) / 200)


def test_a_probe_that_is_already_still_is_taken_at_once(clock):
    thermometer = probe(clock, 0, time_constant_s=0.1)
    assert thermometer.watch([[COLD]]) == steady.STEADY
    assert clock.monotonic() < 2


def test_a_probe_left_in_the_last_bath_is_not_taken(clock):
    assert probe(clock, 0, time_constant_s=0.1).watch([[HOT]]) == steady.SAME


def test_the_user_can_take_a_reading_that_is_still_settling_but_it_is_still_judged(relay):
    driver = "n = 0\ndef read():\n global n\n n += 1\n return n\n"
    (relay.flash / "driver.py").write_text(driver)
    options = ("--port", relay.port, "--sensor", "driver:read", "--log", "a.log")
    outcome = calfit("session", *options, typed="0!\n100!\n")
    assert [point.y for point in session_log.read(read_source("a.log")).points] == [[0], [100]]
    assert "still moving at point 1 (value = 0)" in outcome.refusal


def test_a_refused_session_passes_when_resumed_with_a_higher_degree():
    """The simulated cell bows, by more than this tolerance."""
    session = ("session", "--port", "sim", "--tolerance", 0.5)
    refused = calfit(*session, "--log", "a.log", typed="0\n2000\n4000\n6000\n8000\n")
    assert "raise the degree" in refused.refusal
    assert "--resume a.log" in refused.out
    assert "Saved" in calfit(*session, "--resume", "a.log", "--degree", 2).output
    resumed = session_log.read(read_source("a.log"))
    x, y, _ = zip(*resumed.points, strict=True)
    expected = np.polyfit(np.ravel(x), np.ravel(y), 2)[::-1]
    assert resumed.result.coefficients()[0] == pytest.approx(expected, rel=1e-6)
    assert "PASS, bit for bit" in calfit("verify", "sensor", "a.log", "--port", "sim").output


def test_a_probe_that_holds_each_value_for_two_seconds_is_not_taken_early(clock):
    def read():
        return round(HOT + (COLD - HOT) * math.exp(-(clock.ms // 2000 * 2 + 2) / 10), 1)

    thermometer = steady.Sensor(read)
    while thermometer.watch([[COLD]]) != steady.STEADY:
        assert clock.monotonic() < 150
    assert thermometer.level() == pytest.approx([HOT], abs=0.1)


def test_enter_at_a_terminal_takes_a_reading_that_never_settles(relay):
    (relay.flash / "driver.py").write_text("n = 0\ndef read():\n global n\n n += 1\n return n\n")
    keyboard, terminal = os.openpty()
    os.write(keyboard, b"0\n\n\x04")
    options = ("--port", relay.port, "--sensor", "driver:read", "--log", "a.log")
    with os.fdopen(terminal) as typed, os.fdopen(keyboard):
        calfit("session", *options, typed=typed)
    assert [point.y for point in session_log.read(read_source("a.log")).points] == [[0]]
