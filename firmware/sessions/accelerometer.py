"""Calibrate an accelerometer's offsets, gains and cross-coupling by resting it on six faces.

mpremote run accelerometer.py | tee accelerometer.log

`read()` is for an MPU-6050. For another sensor, return its three raw axes there.
"""

import struct

from machine import Pin, SoftI2C

from calfit.bench import guided, steady
from calfit.recipes.affine import SIX_POSITIONS, Affine

# Settings
NAME = "accelerometer"
SDA_PIN = 4
SCL_PIN = 5
ADDRESS = 0x68
BUTTON = None  # a pin with a button to ground, which takes each position
COUNTDOWN_S = 8  # used without a button; 0 takes a position once the board moves and settles
TOLERANCE = None  # the largest error, in m/s^2, that is saved; None leaves that to the verdict

POWER_REGISTER = 0x6B
AXES_REGISTER = 0x3B

bus = SoftI2C(sda=Pin(SDA_PIN), scl=Pin(SCL_PIN))
bus.writeto_mem(ADDRESS, POWER_REGISTER, b"\x00")  # wake up


def read() -> tuple[int, ...]:
    return struct.unpack(">3h", bus.readfrom_mem(ADDRESS, AXES_REGISTER, 6))


prompts = [f"rest it with {sign}{axis} pointing up" for axis in "xyz" for sign in "+-"]
guided.calibrate(
    NAME,
    Affine(("raw_x", "raw_y", "raw_z"), ("x", "y", "z")),
    steady.Sensor(read),
    list(zip(prompts, SIX_POSITIONS)),
    button=BUTTON,
    countdown_s=COUNTDOWN_S,
    tolerance=TOLERANCE,
)
