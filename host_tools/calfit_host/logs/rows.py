"""Splits lines of text into cells: at a separator, or as `name=value` pairs."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from calfit_host.errors import UserError
from calfit_host.logs.numbers import is_number, split_unit

Row = tuple[int, list[str]]  # the line's number, and its cells

# In order of preference: a comma may be a decimal mark, and a space part of a name.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}

_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|//|%)+")  # `#DIV/0!` is a spreadsheet's error
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_MONITOR_STAMP = re.compile(r"\[?\d\d:\d\d:\d\d[.:]\d{3}(\] ?| -?> )")
_BOOT_ROM = re.compile(  # of the ESP32 and ESP8266 families
    r" ?(ets \w{3} |(rst|load|clk_drv|SPIWP|Saved PC):0x|(load|entry|ch?k?sum) 0x|configsip:"
    r"|mode:[DQ](IO|OUT)|ho \d+ tail |tail \d+$|ESP-ROM:|Build:\w{3} )"
)
_PRINTED_TUPLE = re.compile(r"[(\[]([-+.\d].*)[)\]]\s*")
_PAIR = re.compile(
    r"""(?<![\w.])([^\W\d][\w.]{0,63}(?:\ ?[(\[][^\s)\]]{1,16}[)\]])?)["']?\ *[=:]\s*
    (?![^\W\d]\w*=)([^\s,;|}]+(?:,\d[\d.]*)*)""",
    re.VERBOSE,
)


def tidied(lines: Iterable[str]) -> Iterator[str]:
    """Without what a serial monitor adds. A boot ROM's numbers must not pass for samples."""
    for line in lines:
        if "\x1b" in line:
            line = _COLOUR.sub("", line)
        if stamp := _MONITOR_STAMP.match(line):
            line = line[stamp.end() :]
        if _BOOT_ROM.match(line):
            yield "#\n"
        elif printed := _PRINTED_TUPLE.fullmatch(line):
            yield printed[1] + "\n"
        else:
            yield line


def is_comment(cells: Sequence[str]) -> bool:
    return bool(cells and _COMMENT.match(cells[0]))


def uncommented(cells: Sequence[str]) -> list[str]:
    if not is_comment(cells):
        return list(cells)
    first = _COMMENT.sub("", cells[0], count=1)
    return [first, *cells[1:]] if first.strip() else list(cells[1:])


def split_lines(lines: Iterable[str], separator: str, name: str) -> Iterator[Row]:
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    swallowed_row = re.compile(rf"\n *[-+.,\d]+{re.escape(separator)}")
    number = 1
    try:
        for cells in reader:
            if reader.line_num > number and (
                separator == " " or swallowed_row.search("".join(cells))
            ):
                raise csv.Error("a quotation mark is not closed")
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, line {number}: {error}; correct that line") from error


def table_score(lines: Iterable[str], separator: str) -> int:
    """Two points for each line that splits into numbers only, one for numbers among text."""
    score = 0
    for line in lines:
        parts = line.split(None if separator == " " else separator)
        cells = [cell for part in parts if (cell := part.strip().strip('"'))]
        if len(cells) > 1 and not is_comment(cells):
            numeric = [is_number(cell) for cell in cells]
            score += any(numeric) + all(numeric)
    return score


def pair_names(lines: Iterable[str]) -> tuple[list[str], int]:
    """The names that a serial capture repeats, and a score to set against `table_score`."""
    shapes: Counter[tuple[str, ...]] = Counter()
    for line in lines:
        pairs = [] if is_comment([line]) else _PAIR.findall(line)
        if any(is_number(split_unit(value)[0]) for _, value in pairs):
            shapes[tuple(name for name, _ in pairs)] += 1
    if not shapes:
        return [], 0
    usual = max(shapes, key=lambda shape: (shapes[shape], len(shape)))
    return list(dict.fromkeys(usual)), 2 * shapes[usual]


def split_pairs(lines: Iterable[str], names: Sequence[str]) -> Iterator[Row]:
    """A line with none of the names, or two lines run together, comes out as one cell of text."""
    for number, line in enumerate(lines, 1):
        pairs = [pair for pair in _PAIR.findall(line) if pair[0] in names]
        values = dict(pairs)
        if pairs and len(values) == len(pairs) and not is_comment([line]):
            yield number, [values.get(name, "") for name in names]
        else:
            yield number, ["text"] if line.strip() else []
