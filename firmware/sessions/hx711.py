"""Calibrate a load cell on an HX711 with a few known weights.

mpremote run hx711.py | tee scale.log

Copied to the board, this is also a sensor for `calfit session --sensor hx711:read`.
"""

import time

from machine import Pin, disable_irq, enable_irq

# Settings
NAME = "scale"
REFERENCES = (0, 100, 500)
UNIT = "g"
DEGREE = 1
DATA_PIN = 4
CLOCK_PIN = 5
BUTTON = None  # a pin with a button to ground, which takes each point
COUNTDOWN_S = 10  # used without a button; 0 takes a point once the reading moves and settles
TOLERANCE = None  # the largest error, in UNIT, that is saved; None leaves that to the verdict

data = Pin(DATA_PIN, Pin.IN, Pin.PULL_UP)
clock = Pin(CLOCK_PIN, Pin.OUT, value=0)


def read() -> int:
    """One conversion of channel A at a gain of 128."""
    started = time.ticks_ms()
    while data.value():
        if time.ticks_diff(time.ticks_ms(), started) > 1000:
            raise OSError("the HX711 does not answer: check its wiring, DATA_PIN and CLOCK_PIN")
    bits = 0
    for _ in range(25):  # 24 bits, then one pulse that selects the next conversion's gain
        state = disable_irq()  # the chip powers down if its clock stays high for 60 us
        clock.value(1)
        clock.value(0)
        enable_irq(state)
        bits = bits << 1 | data.value()
    return (bits >> 1 ^ 0x800000) - 0x800000


if __name__ == "__main__":
    from calfit import PointFit
    from calfit.bench import guided, steady

    guided.calibrate(
        NAME,
        PointFit("raw", UNIT, DEGREE),
        steady.Sensor(read),
        [(f"load {reference} {UNIT}", reference) for reference in REFERENCES],
        button=BUTTON,
        countdown_s=COUNTDOWN_S,
        tolerance=TOLERANCE,
    )
