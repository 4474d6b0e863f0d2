"""Calibrate an ADC pin, or any `read()` function, at a few known values.

mpremote run points.py | tee sensor.log
"""

from machine import ADC, Pin

from calfit import PointFit
from calfit.bench import guided, steady

# Settings
NAME = "sensor"
REFERENCES = (0.5, 1.5, 2.5)
UNIT = "V"
DEGREE = 1
ADC_PIN = 26  # on a Pico; try 32 on an ESP32, and 4 on an ESP32-S3, ESP32-C3 or ESP32-C6
BUTTON = None  # a pin with a button to ground, which takes each point
COUNTDOWN_S = 10  # used without a button; 0 takes a point once the reading moves and settles
TOLERANCE = None  # the largest error, in UNIT, that is saved; None leaves that to the verdict

adc = ADC(Pin(ADC_PIN))
if hasattr(adc, "ATTN_11DB"):  # an ESP32, whose default changed in MicroPython 1.26
    adc.atten(adc.ATTN_11DB)  # type: ignore[attr-defined, unused-ignore]
read = adc.read_u16

guided.calibrate(
    NAME,
    PointFit("raw", UNIT, DEGREE),
    steady.Sensor(read),
    [(f"apply {reference} {UNIT}", reference) for reference in REFERENCES],
    button=BUTTON,
    countdown_s=COUNTDOWN_S,
    tolerance=TOLERANCE,
)
