"""A log as a table: its columns, and its rows on demand."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from calfit_host.errors import UserError
from calfit_host.logs.layout import Layout, find_layout, is_data
from calfit_host.logs.limits import MAX_COLUMNS, require_within
from calfit_host.logs.notes import Note
from calfit_host.logs.numbers import Notation, decimal_marks, is_missing, is_number, split_unit
from calfit_host.logs.rows import (
    SEPARATORS,
    Row,
    pair_names,
    split_lines,
    split_pairs,
    table_score,
    tidied,
)
from calfit_host.logs.source import Source, read_source

_HEAD_LINES = 1000  # the layout and the notation are judged from these
_ZIP_MAGIC = b"PK\x03\x04"


@dataclass(frozen=True)
class Column:
    index: int
    heading: str  # empty if the log gives none
    notation: Notation
    head: tuple[str, ...] = field(repr=False)  # its first cells, missing ones left out

    @property
    def name(self) -> str:
        return self.heading or f"column{self.index + 1}"

    @property
    def holds_numbers(self) -> bool:
        """An accountant's `(2.5)` counts, so that it is refused and not passed over."""
        numbers = sum(is_number(split_unit(cell)[0].strip("()-")) for cell in self.head)
        return numbers > 0 and 2 * numbers >= len(self.head)


@dataclass(frozen=True)
class Log:
    source: Source
    layout: Layout
    columns: tuple[Column, ...]
    rows: Callable[[], Iterator[Row]] = field(repr=False)  # every line, from the top
    line_count: int
    notes: tuple[Note, ...] = ()

    @property
    def name(self) -> str:
        return self.source.name


def read_log(
    path: str | Path | Source,
    *,
    separator: str | None = None,
    decimal: str | None = None,
    header_line: int | None = None,
    sheet: str | None = None,
) -> Log:
    """Opens a log in any form that docs/logs.md lists; `-` is standard input.

    The keywords overrule what would be detected. A `header_line` of 0 says that there is none.
    """
    source = path if isinstance(path, Source) else read_source(path)
    if source.data.startswith(_ZIP_MAGIC):
        from calfit_host.logs.workbook import read_sheet

        title, cells = read_sheet(source, sheet)
        rows: Callable[[], Iterator[Row]] = cells.__iter__
        layout = _layout_of(rows, source.name, False, header_line)
        line_count, notes = len(cells), [Note(f"Read sheet {title!r}.")]
    elif sheet:
        raise UserError(f"{source.name} is no workbook; leave out --sheet")
    else:
        rows, layout = _split_text(source, separator, header_line)
        line_count, notes = source.line_count, []
    return Log(source, layout, _columns_of(rows, layout, decimal), rows, line_count, tuple(notes))


def _split_text(
    source: Source, separator: str | None, header_line: int | None
) -> tuple[Callable[[], Iterator[Row]], Layout]:
    if separator is None:
        head = list(islice(tidied(source.lines()), _HEAD_LINES))
        scores = {mark: table_score(head, mark) for mark in SEPARATORS.values()}
        separator = max(scores, key=scores.__getitem__)
        names, pair_score = pair_names(head)
        if pair_score > max(scores[separator], 2 * sum(map(is_number, head))):
            layout = Layout(tuple(names), tuple(range(len(names))), 1, has_header=True)
            return lambda: split_pairs(tidied(source.lines()), names), layout
    rows = partial(_split_source, source, separator)
    return rows, _layout_of(rows, source.name, separator == " ", header_line)


def _split_source(source: Source, separator: str) -> Iterator[Row]:
    return split_lines(tidied(source.lines()), separator, source.name)


def _layout_of(
    rows: Callable[[], Iterator[Row]], name: str, spaced: bool, header_line: int | None
) -> Layout:
    head = []
    for line, cells in islice(rows(), (header_line or 0) + _HEAD_LINES):
        require_within(len(cells), MAX_COLUMNS, "columns", f"{name}, line {line},")
        head.append((line, cells))
    return find_layout(head, name, spaced=spaced, header_line=header_line)


def _columns_of(
    rows: Callable[[], Iterator[Row]], layout: Layout, decimal: str | None
) -> tuple[Column, ...]:
    head = [
        cells
        for line, cells in islice(rows(), layout.first_line + _HEAD_LINES)
        if line >= layout.first_line and is_data(cells, layout.numeric)
    ]
    columns = [
        tuple(row[index] for row in head if index < len(row) and not is_missing(row[index]))
        for index in range(len(layout.names))
    ]
    marks = decimal_marks(cell for cells in columns for cell in cells)
    return tuple(
        Column(index, heading, Notation.of_column(cells, marks, decimal), cells)
        for index, (heading, cells) in enumerate(zip(layout.names, columns, strict=True))
    )
