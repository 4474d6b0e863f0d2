"""Stands in for the sensors and the person in the docs' examples."""

import math
import random
import sys

random.seed(1)
applied = []  # the numbers in the last prompt


def input(prompt):
    words = "".join(c if c in "-.0123456789" else " " for c in prompt).split()
    applied[:] = [float(word) for word in words if word.strip("-.")]


def noise(size):
    return random.uniform(-size, size)


def temperature():
    return applied[0] + noise(0.1)


def load_cell():
    celsius = applied[0] if len(applied) > 1 else 20
    return round(8000 + 30 * celsius + 420 * applied[-1] + noise(20))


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
