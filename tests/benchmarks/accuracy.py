"""Correct digits on NIST's datasets, which must be in CALFIT_REFERENCE_DATA, as a table."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

sys.path[0] = str(Path(__file__).parents[1])

from calfit import CalibrationError, Fit
from support import nist
from support.fitting import fed


def digits(data, first, ranges=None):
    x, y = np.roll(data.x, -first, 0), np.roll(data.y, -first)
    return data.digits(fed(Fit(**data.options, ranges=ranges), x, y).solve().coefficients()[0])


if "CALFIT_REFERENCE_DATA" not in os.environ:
    sys.exit("set CALFIT_REFERENCE_DATA to the folder that holds nist/")
print("| Dataset | Ranges declared | No ranges, worst first row | First rows refused |")
print("|---|---|---|---|")
for name in nist.NAMES:
    data = nist.load(Path(os.environ["CALFIT_REFERENCE_DATA"]), name)
    solved = []
    for first in range(len(data.y)):
        with suppress(CalibrationError):
            solved.append(digits(data, first))
    ranged = digits(data, 0, list(zip(data.x.min(0), data.x.max(0), strict=True)))
    refused = len(data.y) - len(solved)
    print(f"| {name} | {ranged:.1f} | {min(solved):.1f} | {refused} of {len(data.y)} |")
