"""Tells apart the tables that share a sheet, one above the other."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, pairwise

from calfit_host.logs.layout import (
    Layout,
    find_header,
    layout_of,
    readings_in,
    units_below,
    width_of,
)
from calfit_host.logs.numbers import is_number, split_unit
from calfit_host.logs.rows import ARROW, is_comment, uncommented
from calfit_host.logs.summaries import summary_word
from calfit_host.logs.table import Row, Table
from calfit_host.logs.trends import Stretch, contradict, restarts, varies
from calfit_host.wording import printable

_KEPT_ROWS = 30  # of each part, and of the text above it
_SWEEP_ROWS = 3  # the fewest that may be a table with nothing but a gap to mark it
_TITLE_CHARACTERS = 120
_LETTER = re.compile(r"[^\W\d]")
_MESSAGE = re.compile(r".*(!|\D\.)")
_NAME = re.compile(r"\s*[^\W\d][^\s,]*( ?[(\[].*[)\]])?\s*")
_KEY = re.compile(r"(?:- )?(?:(?:name|id): *[\"']?([^\"'#]+).*|([^:#]+): *(?:#.*)?|\[(.+)\])")
_PLUMBING_KEY = re.compile(r"filters|calibrate_\w+|datapoints")  # of ESPHome
_ROUND = r"(run|trial|page|pass|cycle|part|day|boot|sweep|round|repeat)"
_ORDINAL = r"(first|second|third|\d+(st|nd|rd|th))"
_REPEAT = re.compile(rf"(?i)\b{_ROUND}\W*\d+|\b{_ORDINAL} {_ROUND}|\d+[-:/][-\d:/.]+")
_FAULT = re.compile(r"(?i)\W*(err(or)?|warn(ing)?|fail(ed)?|info|debug)\b")


@dataclass(frozen=True)
class Found:
    table: Table
    names: tuple[str, ...]
    first_line: int
    first_column: int = 0  # from 1, if it has others beside it

    def __str__(self) -> str:
        title = f"{self.table.title!r} " if self.table.title else ""
        names = ", ".join(filter(None, self.names))
        column = f", column {self.first_column}" if self.first_column else ""
        return printable(f"{title}({names and names + '; '}from line {self.first_line}{column})")


@dataclass
class _Part:
    """Rows of numbers that follow one another, with the text above them."""

    start: int
    above: list[Row]
    rows: list[Row] = field(default_factory=list)
    last: list[str] = field(default_factory=list)
    header: Row | None = None
    title: str = ""
    remark: str = ""  # the last comment above it

    @property
    def cells(self) -> Stretch:
        """Of its first rows and its last."""
        return [cells for _, cells in self.rows if cells is not self.last] + [self.last]


def stacked(sheet: Table, name: str) -> list[Found]:
    layout = layout_of(sheet, name, None)
    groups: list[_Part] = []
    for part in _parts(sheet, layout):
        if not sheet.names:
            part.header = find_header(part.above, part.rows[0][1], sheet.spaced)
        end, _ = part.header or part.rows[0]
        part.title = title_of(row for row in part.above if row[0] < end)
        part.remark = _remark(part)
        if not groups or _begins_anew(groups[-1], part, sheet, layout):
            groups.append(part)
        else:
            group = groups[-1]
            group.rows += part.rows[: _KEPT_ROWS - len(group.rows)]
            group.last = part.last
            if not group.header and part.header and not sheet.spaced:
                group.header = part.header
    # What comes before the first table is an export's details, or prose with numbers in it.
    first = next((at for at, group in enumerate(groups) if _is_table(group, sheet, layout)), None)
    if first is None:
        return [Found(sheet, layout.names, layout.first_line)]
    groups = groups[first:]
    starts = [group.start for group in groups]
    if not (first and groups[0].header):
        starts[0] = sheet.lines.start
    return [
        Found(
            replace(
                sheet.within(range(start, stop)),
                title=_joined(sheet.title, group.title or group.remark),
            ),
            sheet.names or _names(group),
            group.rows[0][0],
        )
        for group, (start, stop) in zip(groups, pairwise([*starts, sheet.lines.stop]), strict=True)
    ]


def _parts(sheet: Table, layout: Layout) -> Iterator[_Part]:
    least = min(2, len(layout.numeric))
    part, start, unbroken = None, sheet.lines.start, 0
    above: deque[Row] = deque(maxlen=_KEPT_ROWS)
    for row, (_, following) in pairwise(chain(sheet.rows(skim=True), [(0, [])])):
        line, cells = row
        if not _is_numbers(cells, following, least):
            if part and not above:
                start = line
            above.append(row)
            continue
        if (
            part
            and above
            and ((unbroken >= _SWEEP_ROWS and _is_a_gap(above)) or _interrupts(above, part, sheet))
        ):
            yield part
            part = None
        part = part or _Part(start, list(above))
        unbroken = 1 if above else unbroken + 1
        above.clear()
        if len(part.rows) < _KEPT_ROWS:
            part.rows.append(row)
        part.last = cells
    if part:
        yield part


def _is_a_gap(between: Iterable[Row]) -> bool:
    return not any(width_of(cells) for _, cells in between)


def _interrupts(between: Iterable[Row], part: _Part, sheet: Table) -> bool:
    """Not so empty lines and totals, nor the very text that the part began with."""
    text = [cells for _, cells in between if width_of(cells) and not summary_word(cells)]
    again = text == [cells for _, cells in part.above if width_of(cells)]
    return bool(text) and (sheet.separator == ARROW or not again)


def _is_numbers(cells: Sequence[str], following: Sequence[str], least: int) -> bool:
    """Not so a title with a number in it, or the `0g, 50g` that heads a wide table."""
    if cells and is_number(cells[0]):
        return True
    if is_comment(cells) or len(columns := readings_in(cells)) < least:
        return False
    units = {split_unit(cells[column])[1] for column in columns}
    if len(columns) < 2 or len(units) > 1 or units == {""}:
        return True
    below = {split_unit(following[column])[1] for column in readings_in(following)}
    return not below or units <= below


def _is_table(part: _Part, sheet: Table, layout: Layout) -> bool:
    cells = part.rows[0][1]
    numeric = readings_in(cells)
    dense = numeric[:1] == (0,) and len(numeric) > 1 and 2 * len(numeric) >= width_of(cells)
    details = 0 in layout.numeric and cells[0][:1].isalpha()  # such as `Gain, 1, 2`
    headed = bool(part.header) and not (sheet.spaced or details)
    return len(part.rows) > 1 and (dense or headed or numeric == layout.numeric)


def _begins_anew(before: _Part, part: _Part, sheet: Table, layout: Layout) -> bool:
    """A message in a capture can look like a header or a title, so that alone is not enough."""
    if _is_a_gap(part.above):
        return _is_table(before, sheet, layout) and _is_plainly_another(before, part, sheet)
    if not before.header and not _is_table(before, sheet, layout):
        return bool(part.header) or len(before.rows) > 1 or _is_table(part, sheet, layout)
    if _is_new_header(before, part):
        return _header_begins_anew(before, part, sheet)
    return _title_begins_anew(before, part, sheet)


def _is_plainly_another(before: _Part, part: _Part, sheet: Table) -> bool:
    """By its numbers alone. Under a header, a row with fewer of them only lacks some values."""
    if len(part.rows) < _SWEEP_ROWS:
        return False
    if not (before.header or sheet.names):
        old, new = ({len(readings_in(cells)) for cells in each.cells} for each in (before, part))
        if old.isdisjoint(new):
            return True
    return contradict(before.cells, part.cells)


def _header_begins_anew(before: _Part, part: _Part, sheet: Table) -> bool:
    old, new = _names(before), _names(part)
    if sheet.spaced and len(part.rows) < 2:
        return False
    if _FAULT.match(new[0]) and set(folded(old)).isdisjoint(folded(new)):
        return False
    if width_of(before.rows[0][1]) != width_of(part.rows[0][1]) or restarts(
        before.cells, part.cells
    ):
        return True
    if not old:  # as in a capture that began late, and shows its header after a reset
        alone = sum(bool(width_of(cells)) for _, cells in part.above) == 1
        return _is_set_off(part) and (alone or bool(before.title))
    prose = sheet.spaced or (sheet.separator == "," and _is_a_sentence(new, old))
    return not prose or _is_set_off(part) or not set(folded(old)).isdisjoint(folded(new))


def _title_begins_anew(before: _Part, part: _Part, sheet: Table) -> bool:
    keyed = any(_KEY.fullmatch(_text(cells)) for _, cells in part.above)
    if sheet.separator == ARROW and (keyed or restarts(before.cells, part.cells)):
        return True
    # A title over the header is the file's, and a line of text further down is no match for it.
    paired = bool(part.header) or not before.header
    if paired and _differ(before.title, part.title):
        marked = keyed or _is_set_off(part) or restarts(before.cells, part.cells)
        return marked and varies(before.cells) and varies(part.cells)
    lone_title = not (paired and before.title) and bool(_kind(part.title)) and _is_set_off(part)
    titled = lone_title or _differ(before.title, part.title) or _differ(before.remark, part.remark)
    return titled and not part.header and restarts(before.cells, part.cells)


def _differ(title: str, other: str) -> bool:
    return bool(title and other) and _kind(title) != _kind(other)


def _kind(title: str) -> str:
    """`Run 1` and `Run 2` are of one thing, and so are two times of day."""
    return _REPEAT.sub("", title).casefold()


def _is_set_off(part: _Part) -> bool:
    return any(not width_of(cells) for _, cells in part.above)


def _is_a_sentence(cells: Sequence[str], names: Sequence[str]) -> bool:
    """Such as `WiFi lost, trying again`, where the real `names` are single words."""
    terse = [all(map(_NAME.fullmatch, filter(None, words))) for words in (names, cells)]
    return terse == [True, False] and not cells[-1][:1].isupper()


def _is_new_header(before: _Part, part: _Part) -> bool:
    if not part.header:
        return False
    old, new = folded(_names(before)), folded(_names(part))
    if _is_commented(part) and not _is_commented(before) and set(old).isdisjoint(new):
        return False
    if len(set(new)) < min(2, len(part.rows[0][1])) or not all(map(_LETTER.search, new)):
        return False
    # A reset may cut the first name short, or put noise before it.
    same = old[1:] == new[1:] and old and (old[0].endswith(new[0]) or new[0].endswith(old[0]))
    return not same or (bool(_units(part)) and _units(part) != _units(before))


def _names(part: _Part) -> tuple[str, ...]:
    return tuple(" ".join(cell.split()) for cell in part.header[1]) if part.header else ()


def folded(names: Iterable[str]) -> list[str]:
    return [name.casefold() for name in names if name]


def _units(part: _Part) -> list[str]:
    return list(units_below(part.header, part.above)) if part.header else []


def _is_commented(part: _Part) -> bool:
    return any(part.header and line == part.header[0] and is_comment(c) for line, c in part.above)


def title_of(above: Iterable[Row]) -> str:
    """The keys that lead to a list in YAML, or else the last line of text above the header."""
    lines = [text for _, cells in above if (text := _text(cells)) and not is_comment([text])]
    if keys := [match[1] or match[2] or match[3] for match in map(_KEY.fullmatch, lines) if match]:
        return _joined(*[key.strip() for key in keys if not _PLUMBING_KEY.fullmatch(key)][-2:])
    return lines[-1] if lines and not _MESSAGE.fullmatch(lines[-1]) else ""


def _remark(part: _Part) -> str:
    comments = [line for _, cells in part.above if is_comment([line := _text(cells)])]
    return _text(uncommented(comments[-1:])) if not _is_commented(part) else ""


def _text(cells: Sequence[str]) -> str:
    return _joined(*map(str.strip, cells))[:_TITLE_CHARACTERS]


def _joined(*words: str) -> str:
    return " ".join(filter(None, words))
