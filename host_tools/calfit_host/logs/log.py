"""A log as a table: its columns, and its rows on demand."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from calfit_host.logs import picking, units
from calfit_host.logs.beside import joined
from calfit_host.logs.forms import is_workbook, sheets_of
from calfit_host.logs.layout import Layout, is_data, layout_of
from calfit_host.logs.notes import Note
from calfit_host.logs.numbers import Notation, decimal_marks, is_missing, is_number, split_unit
from calfit_host.logs.source import Source, read_source
from calfit_host.logs.summaries import labels_among, summary_word
from calfit_host.logs.table import EVERY_LINE, HEAD_LINES, Table


@dataclass(frozen=True)
class Column:
    index: int
    heading: str  # empty if the log gives none
    notation: Notation
    head: tuple[str, ...] = field(repr=False)  # its first cells, missing ones left out
    unit: str = ""  # from a row of units
    unit_follows: bool = False  # whether each cell's unit is in the next column

    @property
    def name(self) -> str:
        return self.heading or f"column{self.index + 1}"

    def cell(self, row: Sequence[str]) -> str:
        return _cell(row, self.index, self.unit_follows)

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
    table: Table
    lines: range  # those that the user wants
    labels: frozenset[str]  # words such as `min` that mark samples here, and not summaries
    notes: tuple[Note, ...]
    # Raises an error if tables lie side by side, where columns must not be guessed.
    require_one_table: Callable[[], None] = field(repr=False)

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
    table: str | int | None = None,
    lines: range | None = None,
) -> Log:
    """Opens a log in any form that docs/logs.md lists; `-` is standard input.

    The keywords overrule what would be detected. A `header_line` of 0 says that there is none.
    """
    source = path if isinstance(path, Source) else read_source(path)
    name, lines = source.name, EVERY_LINE if lines is None else lines
    sheets = sheets_of(source, separator, sheet, lines)
    notes, require_alone = [], lambda: None
    if table not in (None, picking.JOINED):
        found, note = picking.picked_table(sheets, name, str(table))
        sheets, notes = iter([found.table]), [note]
    elif is_workbook(source):
        first, note = picking.first_sheet(sheets)
        sheets, notes = iter([first]), [note]
    candidates = list(sheets)
    if table == picking.JOINED and len(candidates) == 1:
        chosen = candidates[0] if header_line is not None else joined(candidates[0], name)
    else:
        found = picking.only_table(candidates, name, lines, header_line)
        chosen = picking.from_header(found.table, header_line)
        require_alone = partial(picking.require_alone, found, name)
    layout = layout_of(chosen, name, header_line)
    rows = islice((row for row in chosen.rows() if row[0] >= layout.first_line), HEAD_LINES)
    head = [cells for _, cells in rows if is_data(cells, layout.numeric)]
    labels = labels_among(head)
    head = [cells for cells in head if summary_word(cells) in ("", *labels)]
    columns = _columns_of(head, layout, decimal)
    notes += [Note(f"Read {c.name} in ohms.") for c in columns if c.notation.unit == units.MIXED]
    return Log(source, layout, columns, chosen, lines, labels, tuple(notes), require_alone)


def _columns_of(
    head: Sequence[Sequence[str]], layout: Layout, decimal: str | None
) -> tuple[Column, ...]:
    def cells_of(index: int, unit_follows: bool = False) -> tuple[str, ...]:
        present = (row for row in head if index < len(row) and not is_missing(row[index]))
        return tuple(_cell(row, index, unit_follows) for row in present)

    marks = decimal_marks(cell for row in head for cell in row)
    columns = []
    for index, heading in enumerate(layout.names):
        follows = units.are_units(set(map(str.strip, cells_of(index + 1))))
        cells = cells_of(index, follows)
        unit = layout.units[index] if index < len(layout.units) else ""
        notation = Notation.of_column(cells, f"{heading} ({unit})", marks, decimal)
        columns.append(Column(index, heading, notation, cells, unit, follows))
    return tuple(columns)


def _cell(row: Sequence[str], index: int, unit_follows: bool) -> str:
    if unit_follows and index + 1 < len(row) and is_number(row[index]):
        return f"{row[index]} {row[index + 1]}"
    return row[index]
