"""Settles which of a file's tables to read, and refuses to guess between several."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from calfit_host.errors import UserError
from calfit_host.logs.beside import beside, every_table
from calfit_host.logs.notes import Note
from calfit_host.logs.table import Table
from calfit_host.logs.tables import Found, folded, stacked
from calfit_host.wording import count_of

JOINED = "all"

_LISTED = 8


def first_sheet(sheets: Iterator[Table]) -> tuple[Table, Note]:
    first = next(sheets)
    others = ", ".join(repr(sheet.title) for sheet in sheets)
    return first, Note(f"Read sheet {first.title!r}{others and f'; --sheet picks {others}'}.")


def only_table(sheets: Sequence[Table], name: str, lines: range, header_line: int | None) -> Found:
    """The `lines` to read, or the header's, may single one out."""
    tables = [found for sheet in sheets for found in stacked(sheet, name)]
    within = [t for t in tables if t.first_line < lines.stop and lines.start < t.table.lines.stop]
    if header_line and len(sheets) == 1:
        within = [t for t in tables if header_line + 1 < t.table.lines.stop][:1]
    if len(within) > 1:
        raise _refusal(name, _every(sheets, name), joinable=len(sheets) == 1)
    return (within or tables)[0]


def require_alone(found: Found, name: str) -> None:
    """Tables side by side do no harm until columns have to be guessed."""
    if len(tables := beside(found, name)) > 1:
        alike = len({tuple(folded(table.names)) for table in tables}) == 1
        raise _refusal(name, tables, " side by side", joinable=alike)


def picked_table(sheets: Iterator[Table], name: str, wanted: str) -> tuple[Found, Note]:
    """By number, or by a title or a heading that only one has: in full, or else in part."""
    tables = _every(sheets, name)
    word = " ".join(wanted.casefold().split())
    texts = [folded((t.table.title, *t.names, ",".join(t.names))) for t in tables]
    matches = [at for at in range(len(tables)) if word == str(at + 1)]
    matches = matches or [at for at, own in enumerate(texts) if word in own]
    if not (matches or word.isdecimal()):
        matches = [at for at, own in enumerate(texts) if any(word in text for text in own)]
    if len(matches) != 1:
        raise _refusal(name, tables, f", and {wanted!r} names {'several' if matches else 'none'}")
    found = tables[matches[0]]
    return found, Note(f"Read table {matches[0] + 1} of {len(tables)}, {found}.")


def from_header(table: Table, header_line: int | None) -> Table:
    """The user's header may lie above what was taken for the table."""
    start = min(table.lines.start, header_line or table.lines.start)
    return replace(table, lines=range(start, table.lines.stop))


def _every(sheets: Iterable[Table], name: str) -> list[Found]:
    return [found for sheet in sheets for found in every_table(sheet, name)]


def _refusal(
    name: str, tables: Sequence[Found], how: str = "", joinable: bool = False
) -> UserError:
    listed = ", ".join(f"{number} {found}" for number, found in enumerate(tables[:_LISTED], 1))
    return UserError(
        f"{name} holds {count_of(len(tables), 'table')}{how}: {listed}"
        f"{' and more' * (len(tables) > _LISTED)}; pick one with --table and its number, title or "
        f"heading{f', or if they are one, give --table {JOINED}' * joinable}"
    )
