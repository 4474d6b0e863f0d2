"""Small phrases that messages share."""

from collections.abc import Collection
from itertools import islice

_LISTED_LINES = 5


def count_of(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """Text from a file, with nothing in it that a terminal would act on."""
    return "".join(character if character.isprintable() else "?" for character in text)


def on_lines(lines: Collection[int]) -> str:
    """`line 9`, or `lines 2, 3, 5, 7, 11 and 20 more`."""
    listed = ", ".join(str(line) for line in islice(lines, _LISTED_LINES))
    more = f" and {len(lines) - _LISTED_LINES} more" if len(lines) > _LISTED_LINES else ""
    return f"line{'' if len(lines) == 1 else 's'} {listed}{more}"
