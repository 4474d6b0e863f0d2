"""What the numbers themselves show of whether two stretches of rows are one table."""

from collections.abc import Sequence
from itertools import pairwise, product

from calfit_host.logs.numbers import CellError, Notation, is_reading, split_unit

Stretch = Sequence[Sequence[str]]

_PLAINLY = 0.2  # of an output's span: more than drift or hysteresis would explain


def varies(rows: Stretch) -> bool:
    """Readings under one reference are a step of a log, whatever is written above them."""
    return all(len(set(values)) > 1 for values in _columns(rows))


def restarts(before: Stretch, after: Stretch) -> bool:
    """Whether a column runs one way in both, and jumps back between them, as typed tables do."""
    jumps = []
    for values in _columns([*before, *after]):
        ways = [(later > earlier) - (later < earlier) for earlier, later in pairwise(values)]
        jump = ways.pop(len(before) - 1)
        if len(ways) < 2 or len(set(ways)) > 1:
            return False
        jumps.append(jump != ways[0])
    return any(jumps)


def contradict(before: Stretch, after: Stretch) -> bool:
    """Whether two sweeps, of two columns each, lie on no one rising or falling curve."""
    if not (varies(before) and restarts(before, after)):
        return False
    if len(columns := _columns([*before, *after])) != 2:
        return False
    seam = len(before)
    x, y = (values if values[0] < values[1] else [-v for v in values] for values in columns)
    span = min(y[seam - 1] - y[0], y[-1] - y[seam])
    return any(
        (x[j] - x[i]) * (y[j] - y[i]) <= 0 and abs(y[j] - y[i]) > _PLAINLY * span
        for i, j in product(range(seam), range(seam, len(x)))
    )


def _columns(rows: Stretch) -> list[list[float]]:
    """The values of the columns that have one in every row."""
    columns, notation = [], Notation(grouped=True)
    for cells in zip(*rows, strict=False):
        if all(map(is_reading, cells)):
            try:
                plain = notation.parse_plain(cells)
                columns.append(plain or [notation.parse(split_unit(cell)[0]) for cell in cells])
            except CellError:
                continue
    return columns
