"""Splits lines of text into cells: at a separator, at an arrow, or as Markdown."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from calfit_host.errors import UserError
from calfit_host.logs.numbers import is_reading
from calfit_host.logs.source import Source
from calfit_host.logs.table import Block, Row

# In order of preference: a comma may be a decimal mark, and a space part of a name.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": " "}
ARROW = "->"

_COMMENT = re.compile(r"\s*(#(?![A-Z/0]+[!?]|N/A)|//|%)+")  # `#DIV/0!` is a spreadsheet's error
_COLOUR = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_MONITOR_STAMP = re.compile(r"\[?\d\d:\d\d:\d\d[.:]\d{3}(\] ?| -?> )")
_BOOT_ROM = re.compile(  # of the ESP32 and ESP8266 families
    r" ?(ets \w{3} |(rst|load|clk_drv|SPIWP|Saved PC):0x|(load|entry|ch?k?sum) 0x|configsip:"
    r"|mode:[DQ](IO|OUT)|ho \d+ tail |tail \d+$|ESP-ROM:|Build:\w{3} )"
)
_PRINTED_TUPLE = re.compile(r"\s*(?:- )?[(\[{] ?([-+.\d].*)[)\]}],?\s*")
_NOISE = re.compile(
    r"""[^\s,;|=:]{0,1024}[\0-\x08\x0e-\x1f\x7f\ufeff\ufffdþÿ][^\0-\x7f]{0,64}(?=[A-Za-z{"#])"""
)
_RULE = re.compile(r"(?=[-=+|: \t]+$).*(--|==|:-|-:|\|-\|).*\n?")
_ARROW = re.compile(r"\s(?:--?>|=>|→)\s|(?<=\d)(?:--?>|=>|→)|(?:--?>|=>|→)(?=\s*[-+]?\d)")
_BULLET = re.compile(r"^\s*[-*]\s")
_PLAIN_CHARACTERS = b"0123456789+-.eE,;|\t \n:/TZ"  # of numbers and dates
_LONGEST_QUOTE = 2**21


def tidied(lines: Iterable[str]) -> Iterator[str]:
    """Without what a serial monitor adds. A boot ROM's numbers must not pass for samples."""
    for line in lines:
        if not (line.isascii() and line[:-1].isprintable()):
            line = _COLOUR.sub("", line)
            if noise := _NOISE.match(line):
                line = line[noise.end() :]
        if stamp := _MONITOR_STAMP.match(line):
            line = line[stamp.end() :]
        if _BOOT_ROM.match(line):
            yield "#\n"
        elif _RULE.fullmatch(line):
            yield "\n"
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


def split_blocks(source: Source, separator: str) -> Iterator[Block]:
    batches, mark = source.batches(), re.escape(separator)
    numbered = re.compile(rf"(?m)(?:^|{mark}) ?[-+]?\d[\d.,]*(?:{mark}.*|$)")
    for lines, text in batches:
        while text.count('"') % 2 and len(text) < _LONGEST_QUOTE and (more := next(batches, None)):
            lines, text = range(lines.start, more[0].stop), text + more[1]  # a cell goes on there
        plain = lines.start > 1 and not text.encode().translate(None, _PLAIN_CHARACTERS)
        headless = plain or (
            lines.start > 1 and (are_alike(text) or len(numbered.findall(text)) == len(lines))
        )
        rows = _split(text, lines.start, separator, source.name)
        yield Block(lines, rows, headless, text if plain else "")


def are_alike(text: str) -> bool:
    """Whether its lines differ only in their numbers, so that none can be a heading."""
    return len(set(text.encode().translate(None, b"0123456789.-").splitlines())) == 1


def _split(text: str, first: int, separator: str, name: str) -> Iterator[Row]:
    lines = tidied(io.StringIO(text))
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    swallowed_row = re.compile(rf"\n *[-+.,\d]+{re.escape(separator)}")
    done = 0
    try:
        for cells in reader:
            if reader.line_num > done + 1 and (
                separator == " " or swallowed_row.search("".join(cells))
            ):
                raise csv.Error("a quotation mark is not closed")
            yield first + done, cells
            done = reader.line_num
    except csv.Error as error:
        raise UserError(f"{name}, line {first + done}: {error}; correct that line") from error


def table_score(lines: Iterable[str], separator: str) -> int:
    """Two points for each line that splits into numbers only, one for numbers among text."""
    score = 0
    for line in lines:
        parts = line.split(None if separator == " " else separator)
        cells = [cell for part in parts if (cell := part.strip().strip('"'))]
        if len(cells) > 1 and not is_comment(cells):
            numeric = [is_reading(cell) for cell in cells]
            score += any(numeric) + all(numeric)
    return score


def is_markdown(lines: Iterable[str]) -> bool:
    return any("|" in line and _RULE.fullmatch(line) for line in lines)


def split_markdown(lines: Iterable[str]) -> Iterator[Row]:
    """A heading is a title here, and no comment."""
    for number, line in enumerate(lines, 1):
        text = re.sub(r"^#+ |^\||\|$|\*+|`", "", line.strip())
        yield number, [cell.strip() for cell in text.split("|")]


def split_arrows(lines: Iterable[str]) -> Iterator[Row]:
    """`- 0.41 -> 0.36`, as in ESPHome's YAML. Any other line is text beyond the last column."""
    for number, line in enumerate(lines, 1):
        item = _BULLET.sub("", line.partition("#")[0].rstrip() or line)  # a comment may be a header
        cells = [cell.strip(" \t\n\"',") for cell in _ARROW.split(item)]
        if len(cells) == 2 and (":" not in item or any(map(is_reading, cells))):
            yield number, cells
        else:
            yield number, ["", "", line] if line.strip() else []


def arrow_score(lines: Sequence[str]) -> int:
    """To set against `table_score`. A list's items outweigh the settings that lie around them."""
    return sum(
        len(lines) * 2 if _BULLET.match(lines[number - 1]) else 3
        for number, cells in split_arrows(lines)
        if len(cells) == 2 and all(map(is_reading, cells))
    )
