"""Reads chosen columns of a log into an array, a block of rows at a time."""

import math
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from calfit_host.arrays import Floats, Ints
from calfit_host.errors import UserError
from calfit_host.logs.layout import is_data, is_unmeasured, width_of
from calfit_host.logs.limits import MAX_VALUES, require_within
from calfit_host.logs.log import Column, Log
from calfit_host.logs.notes import Note
from calfit_host.logs.numbers import CellError, Notation, is_number
from calfit_host.logs.summaries import is_result, summary_word
from calfit_host.logs.table import Block, Row
from calfit_host.logs.totals import JUDGED_ROWS, summaries_in
from calfit_host.progress import Progress
from calfit_host.wording import count_of, on_lines

_SUMMARY = "Skipped {} with a total or the like"
_DOUBTFUL = "Kept {} that may be the total or the mean of those above"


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
    labels: Labels | None = None,
    ragged: bool = False,
    progress: Progress | None = None,
) -> Values:
    """With `labels`, rows of other labels are skipped, and a last column gives each row's place."""
    line_count = log.source.line_count
    if log.table.separator:  # then each line is a row
        require_within(line_count * len(columns), MAX_VALUES, "values", log.name)
    remarks: dict[str, list[int]] = defaultdict(list)
    tables = [np.empty((0, len(columns) + bool(labels)))]
    numbers, count = [np.empty(0, dtype=np.int64)], 0
    last_rows: deque[Row] = deque(maxlen=JUDGED_ROWS)
    for block in log.table.read():
        if labels is None and (table := _plain_table(log, block, columns)) is not None:
            numbers.append(np.arange(block.lines.start, block.lines.stop))
        else:
            rows = _data_rows(log, block.rows, labels, ragged, remarks)
            kept = list(_labelled_rows(rows, labels, remarks) if labels else rows)
            last_rows += kept
            parsed = [_parse_column(log, column, kept, missing) for column in columns]
            if labels:
                parsed.append([labels.places[_label_of(cells, labels)] for _, cells in kept])
            table = np.array(parsed, dtype=float).T
            numbers.append(np.array([line for line, _ in kept], dtype=np.int64))
        tables.append(table)
        require_within(count := count + table.size, MAX_VALUES, "values", log.name)
        if progress:
            progress(block.lines.stop, max(line_count, block.lines.stop))
    table, lines = np.concatenate(tables), np.concatenate(numbers)
    for readings, column in zip(table.T, columns, strict=False):
        readings[np.isin(readings, list(_codes(missing, column)))] = math.nan
    if labels is None:
        first = min(column.index for column in columns)
        count, sure = summaries_in(table, lines, {line: row[:first] for line, row in last_rows})
        end = len(table) - count
        if count:
            remarks[_SUMMARY if sure else _DOUBTFUL] += lines[end:].tolist()
        if sure:
            table, lines = table[:end], lines[:end]
    notes = [
        Note(
            f"{remark.format(count_of(len(found), 'line'))} ({on_lines(sorted(found))}).", "skipped"
        )
        for remark, found in remarks.items()
    ]
    return Values(table, lines, tuple(notes))


def _codes(missing: Sequence[str], column: Column) -> Iterator[float]:
    """Each may be written with a decimal point, or as its column would have it."""
    for code in filter(is_number, missing):
        for notation in (Notation(), Notation(column.notation.decimal, column.notation.grouped)):
            with suppress(CellError):
                yield notation.parse(code)
                break


def _plain_table(log: Log, block: Block, columns: Sequence[Column]) -> Floats | None:
    """The quick way through a block of whole rows of plain numbers; None for any other."""
    wanted, ends = log.table.within(log.lines).lines, (block.lines.start, block.lines.stop - 1)
    inside = ends[0] >= log.layout.first_line and all(line in wanted for line in ends)
    if not (inside and block.plain.strip() and all(c.notation.is_plain for c in columns)):
        return None
    chosen = [column.index for column in columns]
    fields = [(str(at), float if at in chosen else "U1") for at in range(len(log.columns))]
    separator = None if log.table.spaced else log.table.separator
    try:
        records = np.loadtxt(block.plain.splitlines(), fields, delimiter=separator, ndmin=1)
    except ValueError:
        return None
    table = np.array([records[str(at)] for at in chosen]).T
    return table if len(table) == len(block.lines) and np.isfinite(table).all() else None


def _data_rows(
    log: Log,
    rows: Iterable[Row],
    labels: Labels | None,
    ragged: bool,
    remarks: dict[str, list[int]],
) -> Iterator[Row]:
    """The table's rows, padded to its width. Other lines go into `remarks`."""
    layout, width = log.layout, len(log.columns)
    numbers_only = len(layout.numeric) == width and not log.table.names
    numeric_names = is_data(layout.names, layout.numeric)  # as over a wide table
    first_numeric = next((column.index for column in log.columns if column.holds_numbers), 0)
    poses = {"", *log.labels, *(summary_word([name]) for name in (labels.places if labels else ()))}
    for line, cells in rows:
        if line not in log.lines:
            continue
        if not layout.first_line <= line < log.table.lines.stop:
            if width_of(cells) and line != layout.first_line - layout.has_header:
                side = "above" if line < layout.first_line else "below"
                remarks[f"Skipped {{}} {side} the table"].append(line)
            continue
        if not (numbers_only and len(cells) == width and is_number(cells[0])):
            header = numeric_names and tuple(map(str.strip, cells)) == layout.names
            if header or not (is_data(cells, layout.numeric) or is_unmeasured(cells)):
                _require_same_order(log, line, cells)
                if width_of(cells):
                    remarks["Skipped {} with no sample"].append(line)
                continue
            if summary_word(cells) not in poses or is_result(cells, first_numeric):
                remarks[_SUMMARY].append(line)
                continue
        if len(cells) > width and width_of(cells) > width:
            if layout.has_header or not ragged:
                raise UserError(_too_many_cells(log, line, width_of(cells)))
            remarks["Check {} with more cells than the rest"].append(line)
        elif len(cells) <= layout.numeric[-1]:
            remarks["Check {} with fewer cells than the rest"].append(line)
        yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))


def _require_same_order(log: Log, line: int, cells: list[str]) -> None:
    names = tuple(cell.strip() for cell in cells)
    if names != log.layout.names and sorted(names) == sorted(log.layout.names):
        raise UserError(f"{log.name}, line {line}: the columns change order; split the log there")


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
    cells = [column.cell(row) for _, row in block]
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
