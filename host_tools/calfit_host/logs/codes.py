"""Catches a missing-value code, such as -999, that the user has not named."""

import numpy as np

from calfit_host.arrays import Floats, Mask
from calfit_host.errors import UserError
from calfit_host.logs.samples import Samples
from calfit_host.wording import on_lines

_NINES = [10.0**digits - last for digits in range(2, 10) for last in (1, 0.1, 0.01)]
_FULL_SCALE = [
    sign * 2.0**bits - (sign > 0) for bits in (15, 16, 23, 24, 31, 32) for sign in (1, -1)
]
_CODES = frozenset([-1, -127, -200, *_NINES[3:], *(-code for code in _NINES), *_FULL_SCALE])
_CHECKED_ROWS = 20_000


def refuse_unnamed_codes(samples: Samples) -> None:
    """A code stands apart at one end of its column, on rows that do not follow the others."""
    names = samples.inputs + samples.outputs
    columns = [*samples.x.T, *samples.y.T]
    suspects = [
        (name, code, column == code)
        for name, column in zip(names, columns, strict=True)
        for code in _isolated_codes(column, far=not samples.outputs)
    ]
    if not suspects:
        return
    sound = ~np.logical_or.reduce([rows for _, _, rows in suspects])
    for name, code, rows in suspects:
        if not samples.outputs or _breaks_the_trend(samples, rows, sound):
            raise UserError(
                f"{samples.source}: {code:.12g} in column {name} ({on_lines(samples.lines[rows])}) "
                f"looks like a missing-value code; give --missing {code:.12g} to skip such rows, "
                "or --missing none if it is a real reading"
            )


def _isolated_codes(column: Floats, far: bool) -> list[float]:
    """With no trend to test them against, only codes `far` from the rest are suspect."""
    ends = [end for end in (float(column.min()), float(column.max())) if end in _CODES]
    if not ends:
        return []
    rest = np.setdiff1d(column, ends)
    if len(rest) < 3:
        return []
    gap = max(np.ptp(rest) if far else 0, 1.5 * np.median(np.diff(rest)))
    return [end for end in ends if not rest[0] - gap <= end <= rest[-1] + gap]


def _breaks_the_trend(samples: Samples, suspect: Mask, sound: Mask) -> bool:
    kept = np.flatnonzero(sound)
    kept = kept[:: len(kept) // _CHECKED_ROWS + 1]
    if len(kept) < 3:
        return False
    x, y = samples.x[kept], samples.y[kept]
    centre, scale = x.mean(axis=0), np.ptp(x, axis=0)
    scale[scale == 0] = 1
    slopes = np.linalg.lstsq((x - centre) / scale, y - y.mean(axis=0), rcond=None)[0]

    def error(x_rows: Floats, y_rows: Floats) -> Floats:
        misses = y_rows - y.mean(axis=0) - (x_rows - centre) / scale @ slopes
        return np.asarray(np.sqrt(np.mean(misses**2, axis=0)))

    tolerated = np.maximum(5 * error(x, y), 0.2 * y.std(axis=0))
    return bool(np.any(error(samples.x[suspect], samples.y[suspect]) > tolerated))
