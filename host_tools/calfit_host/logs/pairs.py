"""Reads a capture of `name=value` pairs, with a sample on each line or spread over several."""

import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from calfit_host.errors import UserError
from calfit_host.logs.numbers import is_reading
from calfit_host.logs.rows import are_alike, is_comment, tidied
from calfit_host.logs.source import Source
from calfit_host.logs.table import HEAD_LINES, Block, Row
from calfit_host.logs.units import SPELLING

_PAIR = re.compile(
    rf"""(?<![\w.])([^\W\d][\w.]{{0,63}}(?:\ ?[(\[][^\s)\]]{{1,16}}[)\]])?)["']?\ *[=:]\s*["']?
    (?![^\W\d]\w*=)([^\s,;|}}"']+(?:,\d[\d.]*)*(?:(?<=\d)\ ?(?-x:{SPELLING})(?!\w|\ *[=:(\[]))?)""",
    re.VERBOSE,
)
_LEADING_WORDS = re.compile(r"[-\s\"']*((?:[^\W\d][\w.]* ){0,3})")


def pair_names(lines: Iterable[str]) -> tuple[list[str], int]:
    """The names that a capture repeats, and a score to set against `table_score`."""
    shapes: Counter[tuple[str, ...]] = Counter()
    for line in lines:
        pairs = _pairs(line)
        if any(is_reading(value) for _, value in pairs):
            shapes[tuple(name for name, _ in pairs)] += 1
    if not shapes:
        return [], 0
    usual = max(shapes, key=lambda shape: (shapes[shape], len(shape)))
    return list(dict.fromkeys(usual)), 2 * shapes[usual]


def split_blocks(source: Source, names: Sequence[str]) -> Iterator[Block]:
    for lines, text in source.batches():
        rows = _split(tidied(io.StringIO(text)), lines.start, names)
        yield Block(lines, rows, headless=lines.start > 1 and are_alike(text))


def _split(lines: Iterable[str], first: int, names: Sequence[str]) -> Iterator[Row]:
    """A line with none of the names, or two lines run together, is text beyond the last column."""
    for number, line in enumerate(lines, first):
        pairs = [pair for pair in _pairs(line) if pair[0] in names]
        values = dict(pairs)
        if pairs and len(values) == len(pairs):
            yield number, [values.get(name, "") for name in names]
        else:
            yield number, _text(line, names)


def cycle_of(lines: Iterator[str], place: str) -> list[str]:
    """The names that take turns, one a line, from the one that begins a sample."""
    head = map(_lone_pair, islice(lines, HEAD_LINES))
    names = [name if is_reading(value) else "" for name, value in head]
    counts = Counter(filter(None, names))
    most = max(counts.values(), default=0)
    cycle = [name for name, count in counts.items() if count > 1 and 2 * count >= most]
    if len(cycle) < 2:
        return []
    # A sample begins after a line of something else, if those come between most samples.
    after = Counter(name for before, name in pairwise(names) if before not in cycle)
    first = max(cycle, key=after.__getitem__)
    if 2 * after[first] < most or after[first] == after[cycle[0]]:
        first = cycle[0]
        tail = [_lone_pair(line)[0] for line in deque(lines, HEAD_LINES)]
        last = next(name for name in reversed(names + tail) if name in cycle)
        if names[0] == first and last != cycle[-1]:
            raise UserError(
                f"{place} begins or ends in the middle of a sample, so {cycle[0]} may belong with "
                f"the {cycle[-1]} before it or after it; give --lines A-B to take whole samples"
            )
    at = cycle.index(first)
    return cycle[at:] + cycle[:at]


def split_cycles(lines: Iterable[str], names: Sequence[str], wanted: range) -> Iterator[Row]:
    """A sample ends where the names start again. It has the number of its first line."""
    rows: list[Row] = []  # the sample so far, and any text since it began
    last = len(names)
    for number, line in enumerate(lines, 1):
        name, value = _lone_pair(line)
        if name not in names or number not in wanted:
            rows.append((number, _text(line, names)))
            continue
        if names.index(name) <= last:
            yield from rows
            rows = [(number, [""] * len(names))]
        last = names.index(name)
        rows[0][1][last] = value
    yield from rows


def _pairs(line: str) -> list[tuple[str, str]]:
    return [] if is_comment([line]) else _PAIR.findall(line)


def _lone_pair(line: str) -> tuple[str, str]:
    """Alone on its line, a name may have several words."""
    if len(pairs := _pairs(line)) != 1:
        return "", ""
    (name, value), words = pairs[0], _LEADING_WORDS.fullmatch(line[: line.rfind(pairs[0][0])])
    return (words[1] + name if words else name), value


def _text(line: str, names: Sequence[str]) -> list[str]:
    return [*[""] * len(names), line] if line.strip() else []
