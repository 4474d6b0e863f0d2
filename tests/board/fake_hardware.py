"""Runs on MicroPython before a session script: a quick clock, and sensors that get moved."""

import math
import random
import struct
import sys

import machine


class Clock:
    now = 0

    def localtime(self):
        return 2021, 1, 1, 0, 0, 0, 4, 1  # as on a Pico whose clock was never set

    def ticks_ms(self):
        return self.now

    def ticks_diff(self, a, b):
        return a - b

    def sleep_ms(self, duration):
        self.now += duration

    def sleep(self, duration):
        self.now += 1000 * duration


def held(levels, noise):
    """Each level for two seconds, the last for good. The move to the next one rings."""
    step, elapsed = divmod(clock.now, 2000)
    ringing = 300 * noise * math.exp(-elapsed / 60) * math.cos(elapsed / 20)
    levels = levels[min(step, len(levels) - 1)]
    return [round(level + ringing + random.uniform(-noise, noise)) for level in levels]


class Hx711Pin:
    """DOUT is low when a conversion is ready; 24 pulses shift it out, and the 25th ends it."""

    IN = OUT = PULL_UP = 0
    pulses = word = 0
    # 420 counts a gram from -81500, with the pan empty between the two weights.
    LEVELS = ([-81500], [-39500], [-81500], [128500])

    def __init__(self, *_, **__):
        pass

    def value(self, level=None):
        chip = Hx711Pin
        if level:
            if chip.pulses == 0:
                chip.word = held(chip.LEVELS, 20)[0] if random.random() > 0.03 else 0x7FFFFF
            chip.pulses = (chip.pulses + 1) % 25
        return chip.word >> 24 - chip.pulses & 1 if chip.pulses else 0


class Bus:
    def __init__(self, **_):
        self.awake = False

    def writeto_mem(self, *_):
        self.awake = True

    def readfrom_mem(self, address, *_):
        assert self.awake
        if address == 0x68:  # 16000, 16400 and 16800 counts a g, from (300, -200, 900)
            faces = [
                [zero + sign * gain * (axis == up) for axis, (zero, gain) in enumerate(AXES)]
                for up in range(3)
                for sign in (1, -1)
            ]
            return struct.pack(">3h", *held(faces, 40))
        # A ring for five seconds and then a sphere, stretched along x, about (500, -300, 120).
        turn, tilt = clock.now / 150, max(clock.now - 5000, 0) / 1100
        field = math.cos(turn) * math.cos(tilt), math.sin(turn) * math.cos(tilt), math.sin(tilt)
        axes = zip(field, (2400, 2000, 2000), (500, -300, 120))  # noqa: B905
        return struct.pack("<3h", *(round(f * r + c + random.uniform(-5, 5)) for f, r, c in axes))


AXES = ((300, 16000), (-200, 16400), (900, 16800))
clock = sys.modules["time"] = Clock()
machine.Pin, machine.SoftI2C = Hx711Pin, Bus
machine.disable_irq = machine.enable_irq = lambda *_: None
