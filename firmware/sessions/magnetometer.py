"""Calibrate a magnetometer for hard and soft iron by turning it through every direction.

mpremote run magnetometer.py | tee compass.log

`read()` is for a QMC5883L. For another sensor, return its three raw axes there.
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
SAMPLES = 200  # the fewest to finish with
COVERAGE = 0.6  # to finish at: 0 is a flat ring, and 1 a whole sphere
TIMEOUT_S = 180

AXES_REGISTER = 0x00
CONTROL_REGISTER = 0x09
PERIOD_REGISTER = 0x0B

bus = SoftI2C(sda=Pin(SDA_PIN), scl=Pin(SCL_PIN))
bus.writeto_mem(ADDRESS, PERIOD_REGISTER, b"\x01")
bus.writeto_mem(ADDRESS, CONTROL_REGISTER, b"\x1d")  # continuous, 200 Hz, 8 gauss


def read() -> tuple[int, ...]:
    return struct.unpack("<3h", bus.readfrom_mem(ADDRESS, AXES_REGISTER, 6))


sphere.calibrate(
    NAME, Ellipsoid(), steady.Sensor(read), samples=SAMPLES, coverage=COVERAGE, timeout_s=TIMEOUT_S
)
