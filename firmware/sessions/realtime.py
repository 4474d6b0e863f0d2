"""Apply a saved calibration to an ADC pin from a timer interrupt, with no heap.

mpremote run realtime.py
"""

import sys
import time
from array import array

from machine import ADC, Pin, Timer

from calfit import named

# Settings
NAME = "sensor"
ADC_PIN = 26  # on a Pico; try 32 on an ESP32, and 4 on an ESP32-S3, ESP32-C3 or ESP32-C6
RATE_HZ = 100
SCALE = 1000  # a handler cannot read a float, so it gets thousandths as an int
PRINTS = 20
PRINT_EVERY_MS = 500

adc = ADC(Pin(ADC_PIN))
if hasattr(adc, "ATTN_11DB"):  # an ESP32, whose default changed in MicroPython 1.26
    adc.atten(adc.ATTN_11DB)  # type: ignore[attr-defined, unused-ignore]
model = named.load(NAME, scale=SCALE)
latest = array("i", (0,))


def on_tick(_: Timer) -> None:
    model.predict_into(adc.read_u16(), latest)
    # A control loop would act on latest[0] here.


# A Pico has hard timer interrupts from MicroPython 1.26. Others are run between bytecodes.
is_pico = sys.platform == "rp2"
options = {"hard": True} if is_pico and sys.implementation.version >= (1, 26) else {}
timer = Timer(-1 if is_pico else 0)
timer.init(freq=RATE_HZ, callback=on_tick, **options)
try:
    for _ in range(PRINTS):
        time.sleep_ms(PRINT_EVERY_MS)
        print(latest[0] / SCALE, model.basis.outputs[0])
finally:
    timer.deinit()
