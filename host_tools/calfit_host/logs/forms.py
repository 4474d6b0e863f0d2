"""Judges which form a log has, and gives its cells."""

from collections.abc import Iterator
from functools import partial
from itertools import islice

from calfit_host.errors import UserError
from calfit_host.logs import pairs, rows
from calfit_host.logs.json_tables import json_tables
from calfit_host.logs.numbers import is_number
from calfit_host.logs.source import Source
from calfit_host.logs.table import HEAD_LINES, Table

_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # a zip archive, and the container of xls


def is_workbook(source: Source) -> bool:
    return source.data.startswith(_WORKBOOK_MAGIC)


def sheets_of(
    source: Source, separator: str | None, sheet: str | None, lines: range
) -> Iterator[Table]:
    """Each worksheet with numbers in it, each array of a JSON document, or the text as a whole."""
    if is_workbook(source):
        from calfit_host.logs.workbook import worksheets

        return worksheets(source, sheet)
    if sheet:
        raise UserError(f"{source.name} is no workbook; leave out --sheet")
    return iter((not separator and json_tables(source)) or [_text(source, separator, lines)])


def _text(source: Source, separator: str | None, lines: range) -> Table:
    def tidy() -> Iterator[str]:
        return rows.tidied(source.lines())

    head = list(islice(tidy(), HEAD_LINES))
    if separator in (None, "|") and rows.is_markdown(islice(source.lines(), HEAD_LINES)):
        return Table.of(lambda: rows.split_markdown(tidy()), separator="|")
    if separator is None:
        scores = {mark: rows.table_score(head, mark) for mark in rows.SEPARATORS.values()}
        separator = max(scores, key=scores.__getitem__)
        if not scores[separator]:  # one column, perhaps beside another that was left empty
            ends = [line.rstrip()[-1:] for line in head]
            separator = max(scores, key=ends.count)
        names, pair_score = pairs.pair_names(head)
        if rows.arrow_score(head) > max(scores[separator], pair_score):
            return Table.of(lambda: rows.split_arrows(tidy()), separator=rows.ARROW)
        if len(names) == 1:
            wanted = islice(tidy(), lines.start - 1, lines.stop - 1)
            cycle = pairs.cycle_of(wanted, source.name)
            if pair_score * len(cycle) > scores[separator]:
                return Table.of(lambda: pairs.split_cycles(tidy(), cycle, lines), names=cycle)
        if pair_score > max(scores[separator], 2 * sum(map(is_number, head))):
            return Table(partial(pairs.split_blocks, source, names), names=tuple(names))
    return Table(partial(rows.split_blocks, source, separator), separator=separator)
