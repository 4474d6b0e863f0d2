"""Tells apart tables that lie side by side, and joins those that carry on from each other."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise

from calfit_host.errors import UserError
from calfit_host.logs.layout import layout_of, readings_in
from calfit_host.logs.table import Row, Table
from calfit_host.logs.tables import Found, folded, stacked, title_of

_JUDGED_ROWS = 120


def every_table(sheet: Table, name: str) -> Iterator[Found]:
    """From left to right and then down, in one pass however many there are."""
    tables = stacked(sheet, name)
    starts = [found.table.lines.start for found in tables]
    for number, rows in groupby(sheet.rows(), lambda row: bisect(starts, row[0])):
        if number:
            yield from _parted(tables[number - 1], list(islice(rows, _JUDGED_ROWS)), name)
        if number == len(tables):
            return


def beside(found: Found, name: str) -> list[Found]:
    return _parted(found, list(islice(found.table.rows(), _JUDGED_ROWS)), name)


def joined(sheet: Table, name: str) -> Table:
    """As one table. A data sheet saves paper by going on in a second pair of columns."""
    layout = layout_of(sheet, name, None)
    strips = beside(Found(sheet, layout.names, layout.first_line), name)
    if len(strips) == 1:
        return sheet
    if len({tuple(folded(strip.names)) for strip in strips}) > 1:
        raise UserError(
            f"{name}: the tables side by side have different headings, so they cannot be read as "
            "one; pick one with --table and its number"
        )

    def rows() -> Iterator[Row]:
        for abreast in zip(*(strip.table.rows() for strip in strips), strict=True):
            yield from abreast[: 1 if abreast[0][0] < layout.first_line else None]

    return replace(strips[0].table, read=Table.of(rows).read)


def _parted(found: Found, head: Sequence[Row], name: str) -> list[Found]:
    """By empty columns, or where the first heading comes again."""
    if found.table.names:
        return [found]
    numeric = {at for _, cells in head if len(columns := readings_in(cells)) > 1 for at in columns}
    filled = {column for _, cells in head for column, cell in enumerate(cells) if cell.strip()}
    starts: list[int] = []
    names = dict(enumerate(found.names))
    for column in sorted(filled):
        again = bool(starts and names.get(column)) and names[column] == names.get(starts[-1])
        if column - 1 not in filled or again:
            starts.append(column)
    strips = [
        slice(start, stop)
        for start, stop in pairwise([*starts, max(filled, default=0) + 1])
        if len(numeric & set(range(start, stop))) > 1
    ]
    if len(strips) < 2:
        return [found]
    return [_strip(found, head, columns, name) for columns in strips]


def _strip(found: Found, head: Sequence[Row], columns: slice, name: str) -> Found:
    strip, names, first_line = found.table.strip(columns), found.names[columns], found.first_line
    if strip.spaced:  # then the words above the numbers do not line up with them
        strip = replace(strip.within(range(first_line, strip.lines.stop)), names=names)
    else:
        top = Table.of(lambda: head).strip(columns)
        layout = layout_of(top, name, None)
        names, first_line = layout.names, layout.first_line
        title = title_of(row for row in top.rows() if row[0] < first_line - 1)
        strip = replace(strip, title=title or strip.title)
    return Found(strip, names, first_line, columns.start + 1)
