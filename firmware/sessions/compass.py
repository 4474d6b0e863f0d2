"""Calibrate a compass that can only turn flat, as on a rover, by turning it through two circles.

mpremote run compass.py | tee compass.log

`read()` is for a QMC5883L that lies level. For another sensor, return its two level axes there.
"""

import struct

from machine import Pin, SoftI2C

from calfit.bench import sphere, steady
from calfit.recipes.ellipsoid import Ellipsoid

# Settings
NAME = "compass"
SDA_PIN = 4
SCL_PIN = 5
ADDRESS = 0x0D
SAMPLES = 100  # the fewest to finish with
COVERAGE = 0.6  # to finish at: half a circle gives under 0.1, and a whole one about 0.6
TIMEOUT_S = 180

AXES_REGISTER = 0x00
CONTROL_REGISTER = 0x09
PERIOD_REGISTER = 0x0B

bus = SoftI2C(sda=Pin(SDA_PIN), scl=Pin(SCL_PIN))
bus.writeto_mem(ADDRESS, PERIOD_REGISTER, b"\x01")
bus.writeto_mem(ADDRESS, CONTROL_REGISTER, b"\x1d")  # continuous, 200 Hz, 8 gauss


def read() -> tuple[int, ...]:
    """All three axes are fetched, since the chip holds its data until the last has been read."""
    return struct.unpack("<3h", bus.readfrom_mem(ADDRESS, AXES_REGISTER, 6))[:2]


fit = Ellipsoid(("x", "y"))
sphere.calibrate(
    NAME, fit, steady.Sensor(read), samples=SAMPLES, coverage=COVERAGE, timeout_s=TIMEOUT_S
)
