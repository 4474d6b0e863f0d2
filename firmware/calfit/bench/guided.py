"""A calibration at known points that needs no keyboard, since `mpremote run` forwards none."""

import time

from calfit import CalibrationError, Fit, Model, named
from calfit.bench.log import Log, equations, listed
from calfit.bench.steady import STEADY, Sensor, as_tuple
from calfit.derived.migrating import pooling
from calfit.refusals import Verdict

if False:
    from collections.abc import Sequence
    from typing import Any

# How many times its noise a reading must be from the other points' to count as a new one.
_CUED_MARGIN = 3
_UNCUED_MARGIN = 20


def calibrate(
    name: str,
    empty_fit: Fit,
    sensor: Sensor,
    steps: "Sequence[tuple[str, Any]]",
    button: int | None = None,
    countdown_s: int = 0,
    tolerance: float | None = None,
    force: bool = False,
) -> Model:
    """Take a steady reading at each (prompt, reference), then solve, print and save.

    A step is taken after a press of `button`, a pin that is pulled low; else after the
    countdown; else as soon as the reading is steady at a new value. With `force`, a
    calibration that fails its verdict is saved too.
    """
    named.path(name)
    fit, log = pooling(empty_fit), Log()
    log.start(name, named.board_id(), fit)
    margin = _CUED_MARGIN if button is not None or countdown_s else _UNCUED_MARGIN
    points: list[tuple[Any, Any]] = []
    for number, (prompt, reference) in enumerate(steps):
        print(f"Step {number + 1} of {len(steps)}: {prompt}")
        pin = _wait_for_cue(button, countdown_s)
        y = as_tuple(reference)
        _settle(sensor, [level for level, other in points if other != y], margin, pin)
        if not sum(fit.add(reading, y) for reading in sensor.readings):
            raise CalibrationError(
                "a point was rejected for " + fit.explain_rejection(fit.rejection)
            )
        log.point(sensor.readings, sensor.level(), y)
        points.append((sensor.level(), y))

    failure = None
    try:
        model: Model = fit.solve(tolerance=tolerance)
    except Verdict as verdict:
        model, failure = verdict.model, verdict
    print("\n".join(equations(model)))
    for point in fit.points():
        errors = [f"{a - b:+.3g}" for a, b in zip(as_tuple(model.predict(point.x)), point.y)]
        print("At", listed(point.y), "the error is", ", ".join(errors))
    if "dropped" in model.notes:
        print("Left out, since", model.notes["dropped"])
    log.result(model)
    if failure and not force:
        raise CalibrationError("not saved: " + failure.text)
    if failure:
        print("Kept by force, though", failure.text)
    save(name, model)
    return model


def save(name: str, model: Model) -> None:
    named.save(name, model)
    print("Saved as", named.path(name))


def _wait_for_cue(button: int | None, countdown_s: int) -> "Any":
    """Returns the button's pin, if there is one."""
    if button is not None:
        from machine import Pin

        pin = Pin(button, Pin.IN, Pin.PULL_UP)
        print("  then press the button")
        _await_levels(pin, (1, 0, 1))  # a whole press, so that a held button takes only one step
        return pin
    if countdown_s:
        for left in range(countdown_s, 0, -1):
            print(" ", left, end="")
            time.sleep(1)
        print()
    return None


def _await_levels(pin: "Any", levels: tuple[int, ...]) -> None:
    for level in levels:
        while pin.value() != level:
            time.sleep_ms(10)
        time.sleep_ms(20)  # contacts bounce


def _settle(sensor: Sensor, others: "list[Any]", margin: float, pin: "Any") -> None:
    sensor.restart()
    while (found := sensor.watch(others, margin)) != STEADY:
        if pin and not pin.value() and sensor.readings:
            _await_levels(pin, (1,))
            return
        print(f"  {found}: {listed(sensor.level())}" + "; hold the button to take it" * bool(pin))
