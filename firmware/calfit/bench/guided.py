"""A calibration at known points that needs no keyboard, since `mpremote run` forwards none."""

import time

from calfit import CalibrationError, Fit, Model, named
from calfit.bench.accuracy import default_tolerance, errors_at
from calfit.bench.log import Log, equations, listed
from calfit.bench.steady import Sensor, as_tuple

if False:
    from collections.abc import Sequence
    from typing import Any

# How many times its noise a reading must be from the other points' to count as a new one.
_CUED_MARGIN = 3
_UNCUED_MARGIN = 20


def calibrate(
    name: str,
    fit: Fit,
    sensor: Sensor,
    steps: "Sequence[tuple[str, Any]]",
    button: int | None = None,
    countdown_s: int = 0,
    tolerance: float | None = None,
) -> Model:
    """Take a steady reading at each (prompt, reference), then solve, print and save.

    A step is taken after a press of `button`, a pin that is pulled low; else after the
    countdown; else as soon as the reading is steady at a new value.
    """
    named.path(name)
    log = Log()
    log.start(name, named.board_id(), fit)
    margin = _CUED_MARGIN if button is not None or countdown_s else _UNCUED_MARGIN
    points: list[tuple[Any, Any]] = []
    for number, (prompt, reference) in enumerate(steps):
        print(f"Step {number + 1} of {len(steps)}: {prompt}")
        _wait_for_cue(button, countdown_s)
        y = as_tuple(reference)
        others = [reading for reading, other in points if other != y]
        while (x := sensor.steady(others, margin, timeout_s=10)) is None:
            print("  waiting for a steady reading that differs from the other points")
        if not fit.add(x, y):
            raise CalibrationError(
                "a reading was rejected for " + fit.explain_rejection(fit.rejection)
            )
        log.sample(x, y)
        points.append((x, y))

    model = fit.solve()
    log.result(model)
    print("\n".join(equations(model)))
    _require_within(tolerance, model, points)
    save(name, model)
    return model


def save(name: str, model: Model) -> None:
    named.save(name, model)
    print("Saved as", named.path(name))


def _wait_for_cue(button: int | None, countdown_s: int) -> None:
    if button is not None:
        from machine import Pin

        pin = Pin(button, Pin.IN, Pin.PULL_UP)
        print("  then press the button")
        for level in (1, 0, 1):  # a whole press, so that a held button takes only one step
            while pin.value() != level:
                time.sleep_ms(10)
            time.sleep_ms(20)  # contacts bounce
    elif countdown_s:
        for left in range(countdown_s, 0, -1):
            print(" ", left, end="")
            time.sleep(1)
        print()


def _require_within(tolerance: float | None, model: Model, points: "list[tuple[Any, Any]]") -> None:
    if tolerance is None:
        tolerance = default_tolerance([y for _, y in points])
    worst = 0.0
    for x, y in points:
        errors = errors_at(model, x, y)
        print("At", listed(y), "the error is", ", ".join(f"{error:+.3g}" for error in errors))
        worst = max(worst, max(map(abs, errors)))
    if worst > tolerance:
        raise CalibrationError(
            f"not saved: an error of {worst:.3g} is over the tolerance, {tolerance:.3g}."
            " Check the references and their order, or raise the degree or the tolerance"
        )
