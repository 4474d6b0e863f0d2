"""Finds the table in a log: its header, its first row and which columns hold numbers."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from calfit_host.errors import UserError
from calfit_host.logs.numbers import is_missing, is_number, split_unit
from calfit_host.logs.rows import Row, is_comment, uncommented
from calfit_host.wording import printable

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%]?|°.?|deg ?[CF]?|[mkMµμun]?(g|V|A|s|m|N|Pa|Hz|Ω|[oO]hms?)|[mµμun]T"
    r"|counts?|LSB|units?|ppm|lux|m/s.*"
)


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # one a column; empty where the log gives none
    numeric: tuple[int, ...]  # the columns that hold numbers in a typical row
    first_line: int
    has_header: bool


def find_layout(head: Sequence[Row], name: str, *, spaced: bool, header_line: int | None) -> Layout:
    """`spaced` cells are mere words, so there a title cannot be told from a header by its form."""
    rows = [(line, cells) for line, cells in head if width_of(cells)]
    start, numeric = _first_typical_row(rows, header_line or 0, name)
    width = width_of(rows[start][1])
    if header_line is None:
        header = _find_header(rows[:start], numeric, width, spaced)
    else:
        header = next(((n, uncommented(cells)) for n, cells in rows if n == header_line), None)
        if header_line and not header:
            raise UserError(f"{name}, line {header_line}, is empty; give --header another line")
    if header:
        line, cells = header
        return Layout(
            tuple(printable(" ".join(cell.split())) for cell in cells), numeric, line + 1, True
        )
    while start and _is_flawed_row(rows[start - 1][1], numeric, len(rows[start][1])):
        start -= 1
    return Layout(("",) * width, numeric, rows[start][0], False)


def width_of(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def is_data(cells: Sequence[str], numeric: Sequence[int]) -> bool:
    """False for an empty line, a comment, boot text or a header that comes again."""
    readings = (split_unit(cells[column])[0] for column in numeric if column < len(cells))
    return not is_comment(cells) and any(map(is_number, readings))


def _has_number(cells: Sequence[str], columns: Sequence[int]) -> bool:
    return any(is_number(cells[column]) for column in columns if column < len(cells))


def _first_typical_row(rows: Sequence[Row], after: int, name: str) -> tuple[int, tuple[int, ...]]:
    """Rows vote on where the numbers are. A number in a line of prose counts for little."""
    votes: dict[tuple[int, ...], float] = defaultdict(float)
    first: dict[tuple[int, ...], int] = {}
    for index, (line, cells) in enumerate(rows):
        numeric = tuple(column for column, cell in enumerate(cells) if is_number(cell))
        if numeric and line > after and not is_comment(cells):
            votes[numeric] += len(numeric) ** 2 / width_of(cells)
            first.setdefault(numeric, index)
    if not votes:
        raise UserError(f"{name} holds no rows of numbers; check that it is the right file")
    numeric = max(votes, key=votes.__getitem__)
    return first[numeric], numeric


def _is_flawed_row(cells: Sequence[str], numeric: Sequence[int], width: int) -> bool:
    """A row of the table with a bad or missing cell, which must not pass for a title."""
    if is_comment(cells) or is_number(cells[0]):
        return True
    return len(cells) == width and _has_number(cells, numeric)


def _find_header(
    above: Sequence[Row], numeric: Sequence[int], width: int, spaced: bool
) -> Row | None:
    """The line that names most of the numeric columns; the nearest, if several do."""
    ranked = []
    for line, written in above:
        cells = uncommented(written)
        if spaced and len(cells) == width + 1 and cells[0].endswith(":"):
            cells = cells[1:]  # as in `Data: y x`
        named = sum(bool(cells[column].strip()) for column in numeric if column < len(cells))
        if _has_number(cells, numeric) or all(map(is_missing, cells)) or not named:
            continue
        if spaced or is_comment(written):
            if width_of(cells) != width:
                continue
        elif len(cells) < min(2, width) or (width > 2 and width_of(cells) < 2):
            continue
        units = all(_UNIT.fullmatch(cell.strip()) for cell in cells)
        ranked.append(((named, not is_comment(written), not units, line), cells))
    if not ranked:
        return None
    rank, cells = max(ranked)
    return rank[-1], cells
