"""Reading a live sensor for `calfit session` and `calfit predict`."""

from array import array

import machine

from calfit import Model
from calfit.bench.steady import Sensor
from calfit.kernel.program import doubles

if False:
    from typing import Any

sensor: Sensor
model: Model


def _adc(pin: int) -> "Any":
    adc: Any = machine.ADC(machine.Pin(pin))
    if hasattr(adc, "ATTN_11DB"):  # an ESP32, whose default changed in MicroPython 1.26
        adc.atten(adc.ATTN_11DB)
    return adc


def attach(pins: list[int], module: str, function: str, settings: "dict[str, Any]") -> int:
    """Returns the number of values in a reading."""
    global sensor
    if pins:
        adcs = [_adc(pin) for pin in pins]
        sensor = Sensor(lambda: [adc.read_u16() for adc in adcs], **settings)
    else:
        sensor = Sensor(getattr(__import__(module, None, None, (function,)), function), **settings)
    return len([value + 0 for value in sensor.read()])  # which fails unless they are numbers


def restart() -> None:
    sensor.restart()


def watch(others: list[list[float]]) -> tuple[str, list[float]]:
    """For about two seconds. Returns what was found, and the reading's level."""
    return sensor.watch(others), sensor.level()


def readings() -> bytes:
    """Those of the point, as doubles."""
    return bytes(doubles([value for reading in sensor.readings for value in reading]))


def use(calibration: bytes) -> None:
    global model
    model = Model.from_bytes(calibration)


def predict() -> bytes:
    """One reading, followed by its prediction if there is one."""
    reading = doubles(sensor.read())
    out = array("d", bytes(8 * len(model.basis.outputs)))
    return bytes(reading) + (bytes(out) if model.predict_into(reading, out) else b"")


def load_simulated_cell(load: float) -> None:
    __import__("simulated").apply(load)
