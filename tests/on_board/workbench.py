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


def within(tolerance, pairs):
    """How many of the pairs, each of what was found and the truth, are that close."""
    return sum(abs(found - true) <= tolerance for found, true in pairs)


def ntc(celsius=None):
    """A 10 kΩ part by Steinhart-Hart, to ground under 10 kΩ, in 16 bits."""
    wanted, log = 1 / ((applied[0] if celsius is None else celsius) + 273.15), 9
    for _ in range(9):
        log = (wanted - 1.129148e-3 - 8.76741e-8 * log**3) / 2.34125e-4
    return 65535 / (1 + 10_000 / math.exp(log)) + (noise(10) if celsius is None else 0)


def electrode(ph=None, celsius=25):
    """With 97 % of Nernst's slope, and 8 mV at pH 7."""
    mv = 8 - 0.97 * 0.19842 * (celsius + 273.15) * ((ph or applied[0]) - 7)
    return (mv, celsius) if ph else (mv + noise(0.2), celsius + noise(0.05))


def tank(litres=None):
    """The depth in a cylinder of 100 litres that lies on its side."""
    share, low, high = (applied[0] if litres is None else litres) / 100, 0, 2 * math.pi
    for _ in range(24):
        angle = (low + high) / 2
        low, high = (angle, high) if angle - math.sin(angle) < 2 * math.pi * share else (low, angle)
    return 300 + 1500 * (1 - math.cos(angle / 2)) + (noise(2) if litres is None else 0)


def pt100(celsius=None):
    """A class B element at its limit, read with 0.1 % too much gain through 0.3 ohms of leads."""
    t = applied[0] if celsius is None else celsius
    ohms = 100.12 * (1 + 3.9083e-3 * t - 5.775e-7 * t * t)
    return 1.001 * ohms + 0.3 + (noise(0.005) if celsius is None else 0)


def dac_volts(code=None):
    code = applied[0] if code is None else code
    return 0.08 + 7.6e-4 * code - 6e-9 * code * code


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
