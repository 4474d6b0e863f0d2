"""A magnetometer's calibration: the user turns the board until every direction is covered."""

import time

from calfit import CalibrationError, Model, named
from calfit.bench.guided import save
from calfit.bench.log import Log, listed
from calfit.bench.steady import Sensor
from calfit.recipes.ellipsoid import Ellipsoid

_REPORT_MS = 1000
_BAR = 20


def calibrate(
    name: str,
    fit: Ellipsoid,
    sensor: Sensor,
    samples: int = 200,
    coverage: float = 0.6,
    timeout_s: float = 180,
) -> Model:
    """Read until there are enough samples and coverage to solve; then print and save."""
    named.path(name)
    log = Log()
    log.start(name, named.board_id(), fit)
    flat = len(fit.basis.inputs) == 2
    way = "whole circles, level and" if flat else "every direction,"
    print(f"Turn the board slowly through {way} away from iron.")
    started = time.ticks_ms()
    model = None
    while model is None:
        if time.ticks_diff(time.ticks_ms(), started) > 1000 * timeout_s:
            raise CalibrationError("not saved: time ran out before every direction was covered")
        _collect(fit, sensor, log)
        covered, weakest = fit.coverage()
        bar = ("#" * int(_BAR * covered / coverage) + "." * _BAR)[:_BAR]
        advice = "keep turning" if flat else f"point {weakest} up and down"
        print(f"[{bar}] coverage {covered:.2f}, {fit.samples} samples; {advice}")
        if covered >= coverage and fit.samples >= samples:
            try:
                model = fit.solve()
            except CalibrationError as error:  # as when noise alone has filled a small ball
                print("Not yet:", error)
    log.result(model)
    found = fit.parameters(model)
    print("offset:", listed(found["offset"]))
    for row in found["matrix"]:
        print("matrix:", listed(row))
    save(name, model)
    return model


def _collect(fit: Ellipsoid, sensor: Sensor, log: Log) -> None:
    """A reading that is skipped changes nothing, so a replay needs only the others."""
    started = time.ticks_ms()
    while time.ticks_diff(time.ticks_ms(), started) < _REPORT_MS:
        reading = sensor.read()
        if fit.add(reading):
            log.sample(reading)
