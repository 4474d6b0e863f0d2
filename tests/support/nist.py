"""NIST's Statistical Reference Datasets for linear least squares."""

import math
import re
from dataclasses import dataclass

import numpy as np

NAMES = ("Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley")
NAMES += tuple(f"Wampler{number}" for number in range(1, 6))


@dataclass
class Dataset:
    x: np.ndarray
    y: np.ndarray
    certified: list
    standard_errors: list
    options: dict

    def digits(self, coefficients):
        """Correct digits in the worst coefficient."""
        pairs = zip(coefficients, self.certified, strict=True)
        return -math.log10(max(1e-16, *(abs(found / wanted - 1) for found, wanted in pairs)))


def load(folder, name):
    lines = (folder / "nist" / f"{name}.dat").read_text().splitlines()
    found = re.findall(r"^ +B(\d+) +(\S+) +(\S+)", "\n".join(lines[:60]), re.MULTILINE)
    data = np.loadtxt(lines[60:])
    inputs = data.shape[1] - 1
    options = {
        "inputs": inputs,
        "degree": int(found[-1][0]) if inputs == 1 else 1,
        "intercept": found[0][0] == "0",
    }
    values, errors = ([float(row[at]) for row in found] for at in (1, 2))
    return Dataset(data[:, 1:], data[:, 0], values, errors, options)
