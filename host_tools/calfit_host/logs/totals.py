"""Finds the rows that sum a table up by their arithmetic, whatever their label or language."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from calfit_host.arrays import Floats, Ints
from calfit_host.logs.numbers import is_reading

JUDGED_ROWS = 30  # at the end of a table, for the look of their labels

_FEWEST_SAMPLES = 3
_MOST_SAMPLES = 10_000  # a longer log comes from a program, and has no totals
_MOST_SUMMARIES = 8
_CLOSE = 0.005
_LARGEST_STEP = 2.5  # from one reference to the next, as from 20 g to 50 g


def summaries_in(
    table: Floats, lines: Ints, labels: Mapping[int, Sequence[str]]
) -> tuple[int, bool]:
    """How many of the last rows are statistics of those above, and whether that is certain.

    `labels` has the cells before the chosen ones, by line.
    """
    if table.shape[1] < 2 or len(table) > _MOST_SAMPLES:
        return 0, False
    for count in range(min(_MOST_SUMMARIES, len(table) - _FEWEST_SAMPLES), 0, -1):
        body, (first, *others) = table[:-count], table[-count:]
        telling = _statistics(body, np.nansum, np.nanmean, partial(np.nanstd, ddof=1), np.nanstd)
        if not _shows(first, telling, body):
            continue
        usual = {_look(labels[line]) for line in lines[:-count][-JUDGED_ROWS:] if line in labels}
        labelled = [bool(usual) and _look(labels.get(n, ())) not in usual for n in lines[-count:]]
        known = telling + _statistics(body, np.nanmedian, np.nanmin, np.nanmax)
        rest = zip(others, labelled[1:], strict=True)
        if not all(label or _shows(row, known, body) for row, label in rest):
            continue
        apart = lines[-count] > lines[-count - 1] + 1
        # A sample at the mean may well be taken twice, so a second mean proves nothing.
        seconded = any(_shows(row, telling, body) and any(row != first) for row in others[:1])
        if labelled[0] or seconded or _is_no_sample(first, body, apart):
            return count, True
        if count == 1:
            return count, False
    return 0, False


def _statistics(body: Floats, *kinds: Callable[..., Any]) -> list[Floats]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # of a column that is empty, or overflows
        return [kind(body, axis=0) for kind in kinds]


def _look(cells: Sequence[str]) -> tuple[str, ...]:
    return tuple("number" if is_reading(cell) else cell.strip() and "text" for cell in cells)


def _rounding(values: Floats) -> Floats:
    """Half of the last decimal place that each value was written to."""
    places = (Decimal(f"{value:.12g}").as_tuple().exponent for value in np.nan_to_num(values))
    return np.array([0.5 * 10.0 ** min(0, int(place)) for place in places])


def _shows(row: Floats, statistics: Sequence[Floats], body: Floats) -> bool:
    """One of them, in every column that the row fills. Rows much alike need a closer match."""
    filled, slack = ~np.isnan(row), _rounding(row)
    with np.errstate(all="ignore"):
        spread = np.fmax.reduce(body) - np.fmin.reduce(body)
        slack = np.where(spread > 10 * slack, slack, np.minimum(slack, _CLOSE))
        near = np.abs(row - np.array(statistics)) <= 1.001 * slack + 1e-11 * np.abs(row)
    return bool(filled.sum() > 1 and spread.any() and near[:, filled].all(axis=1).any())


def _is_no_sample(row: Floats, body: Floats, apart: bool) -> bool:
    """The middle of a sweep may be its mean, and 10, 20 and 20 g add up to the next weight."""
    finest = np.min([_rounding(sample) for sample in body[-JUDGED_ROWS:]], axis=0)
    if np.any(_rounding(row) < finest) or (apart and not np.any(body == row)):
        return True
    with np.errstate(all="ignore"):
        reach = np.abs(row) / np.fmax.reduce(np.abs(body))
    in_proportion = len(row) > 2 or np.isclose(reach[0], reach[1], rtol=0.05)
    return bool(np.fmax.reduce(reach) > (_LARGEST_STEP if in_proportion else 1))
