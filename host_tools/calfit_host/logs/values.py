"""Reads chosen columns of a log into an array, a block of rows at a time."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from calfit_host.arrays import Floats, Ints
from calfit_host.errors import UserError
from calfit_host.logs.layout import is_data, width_of
from calfit_host.logs.limits import MAX_VALUES, require_within
from calfit_host.logs.log import Column, Log
from calfit_host.logs.notes import Note
from calfit_host.logs.numbers import CellError, Notation, is_number
from calfit_host.logs.rows import Row
from calfit_host.progress import Progress
from calfit_host.wording import count_of, on_lines

_BLOCK_ROWS = 8192
_starts_as_number = re.compile(r"-?\d").match  # spares most rows a closer look
_SUMMARY_WORDS = frozenset({"total", "totals", "sum", "mean", "average", "median", "min", "max"})


@dataclass(frozen=True)
class Values:
    table: Floats  # a row for each row of data, with NaN where a value is missing
    lines: Ints
    notes: tuple[Note, ...]


@dataclass(frozen=True)
class Labels:
    """A column of text, and the place in a list of references of each label that has one."""

    column: Column
    places: Mapping[str, int]


def read_values(
    log: Log,
    columns: Sequence[Column],
    *,
    missing: Sequence[str] = (),
    lines: range | None = None,
    labels: Labels | None = None,
    ragged: bool = False,
    progress: Progress | None = None,
) -> Values:
    """With `labels`, rows of other labels are skipped, and a last column gives each row's place."""
    require_within(log.line_count * len(columns), MAX_VALUES, "values", log.name)
    remarks: dict[str, list[int]] = defaultdict(list)
    rows = _data_rows(log, lines, ragged, remarks)
    if labels:
        rows = _labelled_rows(rows, labels, remarks)
    table = np.empty((log.line_count, len(columns) + bool(labels)))
    numbers = np.empty(log.line_count, dtype=np.int64)
    count = 0
    while block := list(islice(rows, _BLOCK_ROWS)):
        span = slice(count, count + len(block))
        numbers[span] = [line for line, _ in block]
        for place, column in enumerate(columns):
            table[span, place] = _parse_column(log, column, block, missing)
        if labels:
            table[span, -1] = [labels.places[_label_of(cells, labels)] for _, cells in block]
        count = span.stop
        if progress:
            progress(block[-1][0], log.line_count)
    codes = [Notation().parse(code) for code in missing if is_number(code)]
    readings = table[:count, : len(columns)]
    readings[np.isin(readings, codes)] = math.nan
    notes = [
        Note(f"{remark.format(count_of(len(found), 'line'))} ({on_lines(found)}).", "skipped")
        for remark, found in remarks.items()
    ]
    return Values(table[:count], numbers[:count], tuple(notes))


def _data_rows(
    log: Log, lines: range | None, ragged: bool, remarks: dict[str, list[int]]
) -> Iterator[Row]:
    """The table's rows, padded to its width. Other lines go into `remarks`."""
    layout, width = log.layout, len(log.columns)
    for line, cells in log.rows():
        if lines is not None and line not in lines:
            continue
        if line < layout.first_line:
            if width_of(cells) and line != layout.first_line - layout.has_header:
                remarks["Skipped {} above the table"].append(line)
            continue
        plain = len(cells) == width and _starts_as_number(cells[0]) and layout.numeric[0] == 0
        if not plain and not _is_sample(log, line, cells):
            if width_of(cells):
                remarks["Skipped {} with no sample"].append(line)
            continue
        if len(cells) > width and width_of(cells) > width:
            if layout.has_header or not ragged:
                raise UserError(_too_many_cells(log, line, width_of(cells)))
            remarks["Check {} with more cells than the rest"].append(line)
        elif len(cells) <= layout.numeric[-1]:
            remarks["Check {} with fewer cells than the rest"].append(line)
        yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _is_sample(log: Log, line: int, cells: list[str]) -> bool:
    if is_data(cells, log.layout.numeric):
        return cells[0].strip(" :").casefold() not in _SUMMARY_WORDS or _is_label(log, cells[0])
    names = tuple(cell.strip() for cell in cells)
    if names != log.layout.names and sorted(names) == sorted(log.layout.names):
        raise UserError(f"{log.name}, line {line}: the columns change order; split the log there")
    return False


def _is_label(log: Log, cell: str) -> bool:
    """`min` and `max` may be the poses of a two-point log, and not a summary of it."""
    first = log.columns[0].head
    return first.count(cell) > 1 or cell in first[:2]


def _too_many_cells(log: Log, line: int, count: int) -> str:
    remedy = (
        "give --header LINE if the header is another line (0 for none)"
        if log.layout.has_header
        else "name the columns with -x and -y"
    )
    return (
        f"{log.name}, line {line}: {count} cells in a table that is {len(log.columns)} wide; "
        f"quote any number that holds a comma, or {remedy}"
    )


def _label_of(cells: list[str], labels: Labels) -> str:
    return cells[labels.column.index].strip().casefold()


def _labelled_rows(
    rows: Iterator[Row], labels: Labels, remarks: dict[str, list[int]]
) -> Iterator[Row]:
    for line, cells in rows:
        if _label_of(cells, labels) in labels.places:
            yield line, cells
        else:
            remarks["Skipped {} with another label"].append(line)


def _parse_column(
    log: Log, column: Column, block: Sequence[Row], missing: Sequence[str]
) -> list[float]:
    cells = [row[column.index] for _, row in block]
    if (values := column.notation.parse_plain(cells)) is not None:
        return values
    words = {code.casefold() for code in missing}
    values = []
    for (line, _), cell in zip(block, cells, strict=True):
        try:
            skip = cell.strip().casefold() in words
            values.append(math.nan if skip else column.notation.parse(cell))
        except CellError as error:
            heading = f" ({column.heading})" if column.heading else ""
            place = f"{log.name}, line {line}, column {column.index + 1}{heading}"
            raise UserError(f"{place}: {cell.strip()[:40]!r} {error}") from error
    return values
