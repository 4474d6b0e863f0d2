"""Stands in for the sensors and the person in the docs' examples."""

import math
import random
import sys

random.seed(1)
applied = []  # the numbers in the last prompt
air = [0, 15]  # at a hive: the readings so far, and the temperature


def input(prompt):
    words = "".join(c if c in "-.0123456789" else " " for c in prompt).split()
    applied[:] = [float(word) for word in words if word.strip("-.")]


def noise(size):
    return random.uniform(-size, size)


def temperature():
    return (air[1] if air[0] else applied[0]) + noise(0.1)


def sleep(seconds):
    pass


def load_cell():
    celsius = applied[0] if len(applied) > 1 else 20
    return round(8000 + 30 * celsius + 420 * applied[-1] + noise(20))


CORNER_GAINS = (21.3, 20.1, 22.4, 19.6)


def platform():
    grams, corner = applied
    shares = [(0.7 if at + 1 == corner else 0.1) if corner else 0.25 for at in range(4)]
    return [round(8000 + a * b * grams + noise(20)) for a, b in zip(CORNER_GAINS, shares)]


def hive():
    """The air swings through a day in 1440 readings."""
    air[0] += 1
    air[1] = 15 + 10 * math.sin(air[0] * math.pi / 720)
    return round(50_000 + 260 * air[1] + 21 * applied[0] + noise(20))


def accelerometer():
    return [round(208 * value + 50 + noise(5)) for value in applied]


def magnetometer():
    z, angle = noise(1), noise(math.pi)
    ring = math.sqrt(1 - z * z)
    return (120 + 600 * ring * math.cos(angle), -340 + 450 * ring * math.sin(angle), 75 + 500 * z)


class ADC:
    def __init__(self, pin):
        pass

    def read_u16(self):
        return min(round(500 + 20_000 * applied[0] + noise(20)), 65535)


class machine:
    ADC = ADC


adc = ADC(26)
sys.modules["machine"] = machine
