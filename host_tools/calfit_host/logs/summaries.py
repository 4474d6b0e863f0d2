"""Tells the rows that sum a table up, such as `Total` and `Mean`, from its samples."""

import re
from collections.abc import Sequence
from functools import lru_cache

from calfit_host.logs.numbers import is_reading

_STATISTIC = (
    r"(?:sub-?)?totals?|sums?|means?|averages?|avg|ave|medians?|variance|σ|Σ|sigma|r?sd"
    r"|(?:std?|standard)[. _]*(?:dev(?:iation)?|err(?:or)?)(?:\.?[ps])?|std"
    r"|summe|gesamt|mittelwert|moyenne|somme|suma|promedio|totale|totaal|gemiddelde"
)
_ALONE = re.compile(rf"(?i)\W*(?:{_STATISTIC})\W*")
_QUALIFIED = re.compile(
    rf"(?i)\W*(?:[^\W\d_]+[ _])?({_STATISTIC})(?:[ _][^\W\d_]+){{0,3}}(?: of \d+\D*| ?[(±:].*)?\W*"
)
# These may also name the poses or the modes of a log.
_EXTREME = re.compile(
    r"(?i)\W*(min|max|range|count|spread|rms|cv|sem)(?:imum)?(?: value| ?\(.*\))?\W*"
)
_RESULT = re.compile(r"(?i)\W*(n|slope|intercept|gain|offset|r\^?[2²]|rsq|r[ -]squared)\W*")


def is_result(cells: Sequence[str], first_numeric: int) -> bool:
    """A spreadsheet's own fit, with its label where a sample has a number."""
    return first_numeric < len(cells) and bool(_RESULT.fullmatch(cells[first_numeric]))


def summary_word(cells: Sequence[str]) -> str:
    """The word that marks a summary: in the label before the numbers, or alone after them."""
    for at, cell in enumerate(cells):
        if not cell.lstrip(" -")[:1].isdigit() and (word := _word_in(cell)):
            leading = not any(map(is_reading, cells[:at]))
            if leading or _ALONE.fullmatch(cell):
                return word
    return ""


@lru_cache(256)  # a column's labels recur
def _word_in(cell: str) -> str:
    found = _QUALIFIED.fullmatch(cell) or _EXTREME.fullmatch(cell)
    return found[1].casefold() if found else ""


def labels_among(rows: Sequence[Sequence[str]]) -> frozenset[str]:
    """The summary words that label samples here, as `min` and `max` do in a two-point log."""
    words = list(map(summary_word, rows))
    extremes = set(filter(_EXTREME.fullmatch, words))
    labels = set(words[:2]) if all(words) else set()
    recurring = len(extremes) < sum(map(bool, words)) and set(words) <= extremes | {""}
    names = {cells[0] for cells in rows if cells[0].replace(" ", "").isalpha()}
    named = len(extremes) == 1 and extremes <= {"min", "max"} and len(names) == len(rows)
    posed = recurring or named or extremes & set(words[:2])  # named as in `zero`, `half`, `max`
    return frozenset(labels | extremes if posed else labels)
