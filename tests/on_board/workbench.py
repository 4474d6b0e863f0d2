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


class Rover:
    """It waits for a second, and then turns a circle every 8, among iron. It is also the clock."""

    now = 0
    held = None  # a heading, at which it reads without noise

    def sleep_ms(self, duration):
        self.now += duration

    def read(self):
        turning = self.held is None
        angle = math.radians(0.045 * max(self.now - 1000, 0) if turning else self.held)
        x, y = 300 * math.cos(angle), 300 * math.sin(angle)
        raw = 1.13 * x + 0.08 * y - 340, 0.08 * x + 0.89 * y + 124, -700
        return [round(value + turning * noise(5)) for value in raw]

    def headings_within(self, degrees, heading):
        """Of 72 all round."""
        count = 0
        for held in range(0, 360, 5):
            self.held = held
            count += abs((heading() - held + 180) % 360 - 180) < degrees
        return count


class ADC:
    def __init__(self, pin):
        pass

    def read_u16(self):
        return min(round(500 + 20_000 * applied[0] + noise(20)), 65535)


class machine:
    ADC = ADC


adc = ADC(26)
sys.modules["machine"] = machine
rover = sys.modules["time"] = Rover()
