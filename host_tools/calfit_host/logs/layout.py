"""Finds the table in a log: its header, its first row and which columns hold numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_COLUMNS, require_within
from calfit_host.logs.numbers import is_missing, is_number, is_reading, split_unit
from calfit_host.logs.rows import is_comment, uncommented
from calfit_host.logs.table import HEAD_LINES, Row, Table
from calfit_host.logs.units import SPELLING
from calfit_host.wording import printable

_UNIT = re.compile(
    r"[(\[].*[)\]]|[-%]?|°.?|deg ?[CF]?|[mkMµμun]?(g|V|A|s|m|N|Pa|Hz|Ω|[oO]hms?)|[mµμun]T"
    rf"|counts?|LSB|units?|ppm|lux|m/s.*|{SPELLING}"
)
_NAME_AND_UNIT = re.compile(rf"\S+(?: [(\[].{{0,32}}?[)\]]| (?:in |/ )?(?:{SPELLING})(?!\S))?")


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]  # one a column; empty where the log gives none
    numeric: tuple[int, ...]  # the columns that hold numbers in a typical row
    first_line: int
    has_header: bool
    units: tuple[str, ...] = ()  # from a row of them below the names


def layout_of(table: Table, name: str, header_line: int | None) -> Layout:
    rows = []
    for line, cells in islice(table.rows(), (header_line or 0) + HEAD_LINES):
        require_within(len(cells), MAX_COLUMNS, "columns", f"{name}, line {line},")
        if width_of(cells):
            rows.append((line, cells))
    if table.names:
        names = tuple(map(printable, table.names))
        return Layout(names, tuple(range(len(names))), table.lines.start, has_header=True)
    start = _first_typical_row(rows, header_line or 0, name)
    typical = rows[start][1]
    numeric = readings_in(typical)
    if header_line is None:
        header = find_header(rows[:start], typical, table.spaced)
    else:
        header = next(((n, uncommented(cells)) for n, cells in rows if n == header_line), None)
        if header_line and not header:
            raise UserError(f"{name}, line {header_line}, is empty; give --header another line")
    if header:
        names = tuple(printable(" ".join(cell.split())) for cell in header[1])
        return Layout(names, numeric, header[0] + 1, True, units_below(header, rows[:start]))
    while start and _is_flawed_row(rows[start - 1][1], typical):
        start -= 1
    return Layout(("",) * width_of(typical), numeric, rows[start][0], False)


def width_of(cells: Sequence[str]) -> int:
    """The number of cells, not counting empty ones at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def readings_in(cells: Sequence[str]) -> tuple[int, ...]:
    return tuple(column for column, cell in enumerate(cells) if is_reading(cell))


def is_data(cells: Sequence[str], numeric: Sequence[int]) -> bool:
    """False for an empty line, a comment, boot text or a header that comes again."""
    for column in numeric:
        if column < len(cells) and is_reading(cells[column]):
            return not is_comment(cells)
    return False


def is_unmeasured(cells: Sequence[str]) -> bool:
    """A row with nothing but `NaN` or the like, which still takes its place among the rows."""
    return all(map(is_missing, cells)) and any(map(str.isalpha, "".join(cells)))


def units_below(header: Row, above: Sequence[Row]) -> tuple[str, ...]:
    below = (uncommented(cells) for line, cells in above if line > header[0] and width_of(cells))
    return next((tuple(map(str.strip, cells)) for cells in below if _has_units(cells)), ())


def _has_units(cells: Sequence[str]) -> bool:
    return any(_UNIT.fullmatch(cell.strip()) for cell in cells if cell.strip())


def _units_of(cells: Sequence[str], columns: Sequence[int]) -> frozenset[str]:
    """Of the readings there. A bare number has the empty one."""
    readings = (cells[column] for column in columns if column < len(cells))
    return frozenset(split_unit(cell)[1] for cell in readings if is_reading(cell))


def _is_like(cells: Sequence[str], typical: Sequence[str]) -> bool:
    """Whether it has a reading as the typical row does, which the heading `100g` is not."""
    numeric = readings_in(typical)
    units = _units_of(cells, numeric)
    return len(units) > 1 or bool(units & {"", *_units_of(typical, numeric)})


def _first_typical_row(rows: Sequence[Row], after: int, name: str) -> int:
    """Rows vote on where the numbers are, and then on their units. A number in a line of prose
    counts for little.
    """
    votes: dict[tuple[int, ...], float] = defaultdict(float)
    voters: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for index, (line, cells) in enumerate(rows):
        if line > after and not is_comment(cells) and (numeric := readings_in(cells)):
            votes[numeric] += len(numeric) ** 2 / width_of(cells)
            voters[numeric].append(index)
    if not votes:
        raise UserError(f"{name} holds no rows of numbers; check that it is the right file")
    numeric = max(votes, key=votes.__getitem__)
    units = [_units_of(rows[index][1], numeric) for index in voters[numeric]]
    usual = Counter(reversed(units)).most_common(1)[0][0]
    typical = rows[voters[numeric][units.index(usual)]][1]
    return next(index for index in voters[numeric] if _is_like(rows[index][1], typical))


def _is_flawed_row(cells: Sequence[str], typical: Sequence[str]) -> bool:
    """A row of the table with a bad or missing cell, which must not pass for a title."""
    if is_comment(cells) or is_number(cells[0]):
        return True
    return len(cells) == len(typical) and _is_like(cells, typical)


def find_header(above: Sequence[Row], typical: Sequence[str], spaced: bool) -> Row | None:
    """The line that names most of the numeric columns; the nearest, if several do."""
    numeric, width = readings_in(typical), width_of(typical)
    ranked = []
    for line, written in above:
        cells = uncommented(written)
        if spaced:
            cells = _over_columns(cells, numeric, width)
        named = sum(bool(cells[column].strip()) for column in numeric if column < len(cells))
        if not named or all(map(is_missing, cells)) or _is_like(cells, typical):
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


def _over_columns(words: list[str], numeric: tuple[int, ...], width: int) -> list[str]:
    """Lines up the words of a header with columns that only spaces part."""
    if len(words) == width:
        return words
    if len(words) == width + 1 and words[0].endswith(":"):
        return words[1:]  # as in `Data: y x`
    names = _NAME_AND_UNIT.findall(" ".join(words))
    if len(names) == len(numeric) < width and numeric == tuple(range(0, width, 2)):
        return [cell for name in names for cell in (name, "unit")][:width]  # as over `5 °C`
    return names if len(names) == width else words
