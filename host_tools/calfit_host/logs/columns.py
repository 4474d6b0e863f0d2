"""Which columns to use: those that the user names, or a choice made for them."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from calfit_host.errors import UserError
from calfit_host.logs.log import Column, Log
from calfit_host.logs.numbers import CellError, is_number, split_unit

Wanted = str | int | Sequence[str | int]

_ID_NAME = re.compile(r"(.*[ _])?(id|idx|index)|unnamed: 0|#")
_REMARK_NAME = re.compile(r"note|comment|remark|unnamed")
_COUNTER_NAME = re.compile(
    r"i|n|no\.?|nr\.?|num|number|row|line|seq|samples?|point|run|trial|t?_?[mu]s|t_s"
    r"|(sample|row|reading|measurement)[ _]?(no|nr|num|number|#)\.?|secs?|seconds|minutes"
    r"|(time|timestamp|millis|micros|ticks|uptime|elapsed|epoch|date)([ _(\[].*)?"
)


def find_columns(log: Log, wanted: Wanted) -> list[Column]:
    """Names in any letter case or 1-based positions, as a list or separated by commas."""
    if isinstance(wanted, str):
        wanted = [wanted] if _named(log, wanted) else wanted.split(",")
    elif isinstance(wanted, int):
        wanted = [wanted]
    return [_find_column(log, str(word).strip()) for word in wanted]


def _find_column(log: Log, word: str) -> Column:
    if word.isdecimal() and len(word) < 6 and 1 <= int(word) <= len(log.columns):
        return log.columns[int(word) - 1]
    matches = _named(log, word)
    if len(matches) == 1:
        return matches[0]
    if matches:
        log.require_one_table()
        positions = " and ".join(str(column.index + 1) for column in matches)
        raise UserError(f"{log.name}: columns {positions} are each {word!r}; give a position")
    if not log.layout.has_header:
        known = f"it has no header, so give a position from 1 to {len(log.columns)}"
    else:
        listed = (f"{c.index + 1} {c.heading!r}" for c in log.columns if c.heading)
        known = f"its columns are {', '.join(listed)}"
    raise UserError(f"{log.name} has no column {word!r}; {known}")


def _named(log: Log, word: str) -> list[Column]:
    exact = [column for column in log.columns if column.name == word]
    return exact or [column for column in log.columns if _folded(column.name) == _folded(word)]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def usable_columns(log: Log, taken: Sequence[Column], needed: int) -> tuple[list[Column], str]:
    """The numeric columns that are not taken, and a sentence on those left out."""
    log.require_one_table()
    free = [column for column in log.columns if column not in taken]
    numeric = [column for column in free if column.holds_numbers]
    measured = [column for column in numeric if not _is_id(column, log.layout.has_header)]
    if len(measured) < needed:  # then a counter or a time must be the input
        measured = [c for c in numeric if not _ID_NAME.fullmatch(_folded(c.heading))]
    if len(measured) < needed:
        names = ", ".join(column.name for column in measured) or "none"
        raise UserError(
            f"{log.name} has too few columns of numbers to choose from ({names}); "
            "name the columns with -x and -y"
        )
    left_out = [
        f"{column.name} ({'an id or a time' if column in numeric else 'no numbers'})"
        for column in free
        if column not in measured and (column.heading or column.head)
    ]
    return measured, f" Left out {', '.join(left_out)}." if left_out else ""


def require_last(log: Log, output: Column) -> None:
    """An empty column after the last one of numbers may be references that were never filled in."""
    for column in log.columns[output.index + 1 :]:
        empty = column.heading and not column.head
        if empty and not _REMARK_NAME.search(_folded(column.heading)):
            raise UserError(
                f"{log.name}: column {column.name} is empty; fill it in, or name the output with -y"
            )


def _is_id(column: Column, has_header: bool) -> bool:
    name = _folded(column.heading)
    if _ID_NAME.fullmatch(name):
        return True
    try:
        values = [column.notation.parse(cell) for cell in column.head]
    except CellError:
        return False
    steps = {later - earlier for earlier, later in pairwise(values)}
    if name:
        return bool(_COUNTER_NAME.fullmatch(name)) and min(steps, default=0) >= 0
    return column.index == 0 and steps == {1} and (has_header or values[0] in (0, 1))


def reference_columns(log: Log, wanted: Wanted | None) -> dict[Column, float]:
    """For a wide log: the columns headed by a reference such as `100g`, with its value."""
    headed: dict[str, Column] = {}
    for column in log.columns:
        if is_number(split_unit(column.heading)[0]):
            headed.setdefault(column.heading, column)
    columns = list(headed.values()) if wanted is None else find_columns(log, wanted)
    units = {split_unit(column.heading)[1] for column in columns} - {""}
    if not columns or len(units) > 1 or any(column.heading not in headed for column in columns):
        raise UserError(
            f"{log.name}: --wide needs columns headed by references in one unit, such as 0g and "
            "100g; name them with -x, and their line with --header"
        )
    try:
        return {c: c.notation.parse(split_unit(c.heading)[0]) for c in columns}
    except CellError as error:
        raise UserError(f"{log.name}: a reference in the header {error}") from error
