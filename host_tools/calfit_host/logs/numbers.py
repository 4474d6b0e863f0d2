"""How the cells of a column spell their numbers: decimal mark, thousands mark and unit."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from calfit_host.logs import units

MISSING_WORDS = frozenset({"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"})

_SPACING = "'’\u00a0\u2009\u202f"  # marks that can only separate thousands
_NUMBER = re.compile(
    rf"""(?P<sign>[-+\u2212]?)(?=[.,]?\d)
    (?P<whole>[1-9]\d{{0,2}}(?P<group>[.,{_SPACING}])\d{{3}}(?:(?P=group)\d{{3}})*|\d*)
    (?:(?!(?P=group))(?P<mark>\.|,(?=\d))(?P<fraction>\d*))?
    (?P<exponent>[eE][-+]?\d+)?""",
    re.VERBOSE,
)
_AMBIGUOUS = re.compile(r"[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}([eE][-+]?\d+)?")
_HEX = re.compile(r"0[xX][0-9a-fA-F]{1,13}")
_SYMBOL = r"(?:[^\W\d_]|[°%/])"
_WITHIN_A_UNIT = r"·|\^-?\d|(?<=/s)2|(?<=H)2(?=O)|(?<=%) "  # N·m, m/s^2, m/s2, cmH2O, % RH
_UNIT = re.compile(rf"(?<=\d)\s*({_SYMBOL}(?:{_SYMBOL}|{_WITHIN_A_UNIT})*|{units.SPELLING})$")
_OTHER_MARK = {".": ",", ",": "."}


class CellError(ValueError):
    """Says what is wrong with a cell; the caller knows where it is."""


def is_number(cell: str) -> bool:
    cell = cell.strip()
    plain = cell.removeprefix("-").replace(".", "", 1).isdecimal()  # far quicker, and most are
    return plain or bool(_NUMBER.fullmatch(cell) or _HEX.fullmatch(cell))


def is_reading(cell: str) -> bool:
    """A number, with a unit or without."""
    return is_number(cell) or is_number(split_unit(cell)[0])


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in MISSING_WORDS


def split_unit(cell: str) -> tuple[str, str]:
    """`21.5 °C` gives `21.5` and `°C`."""
    cell = cell.strip()
    unit = None if is_number(cell) else _UNIT.search(cell[-32:])
    return (cell[: -len(unit[0])], unit[1]) if unit else (cell, "")


def unmistakable(number: str) -> str:
    """For the number that a workbook or JSON holds, whose point never marks thousands."""
    found = _AMBIGUOUS.fullmatch(number)
    return number[: found.end(1) + 3] + "0" + (found[2] or "") if found else number


def _telling(cells: Iterable[str]) -> list[re.Match[str]]:
    """The numbers that can be read in only one way."""
    texts = (split_unit(cell)[0] for cell in set(cells))
    matches = (_NUMBER.fullmatch(text) for text in texts if not _AMBIGUOUS.fullmatch(text))
    return [match for match in matches if match]


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that these cells prove to be in use."""
    marks = {number["mark"] or _OTHER_MARK.get(number["group"]) for number in _telling(cells)}
    return {mark for mark in marks if mark}


def _unit_of(written: Counter[str], heading: str) -> tuple[str, str]:
    """A column's unit, and if that is mixed, what a bare number means: `680` beside `4.7k` is in
    ohms, and beside `4.7K` or `4.7kΩ` there is no telling.
    """
    spelt = set(written) - {""}
    prefixes = spelt & {"k", "M", "K"}
    several = len(spelt) > 1 or (prefixes and "" in written and not units.temperature_in(heading))
    if several and all(map(units.resistance, spelt)):
        return units.MIXED, units.resistance_in(heading) or ("ohm" if prefixes - {"K"} else "")
    return max(sorted(written), key=written.__getitem__, default=""), ""


@dataclass(frozen=True)
class Notation:
    """Settles what `1,234` and `1.234` mean in one column, or leaves them refused."""

    decimal: str | None = "."
    grouped: bool = False
    unit: str = ""  # that of its cells
    bare: str = ""  # in a column of mixed resistances, the unit of a cell that has none

    @classmethod
    def of_column(
        cls, cells: Sequence[str], heading: str, log_marks: set[str], stated: str | None
    ) -> "Notation":
        unit, bare = _unit_of(Counter(split_unit(cell)[1] for cell in cells), heading)
        if stated:
            return cls(stated, True, unit, bare)
        marks = decimal_marks(cells) or log_marks or {"."}
        grouped = any(number["group"] in _OTHER_MARK for number in _telling(cells))
        return cls(min(marks) if len(marks) == 1 else None, grouped, unit, bare)

    @property
    def is_plain(self) -> bool:
        """Whether a number with a decimal point and no unit means just what it says."""
        return self.decimal == "." and self.unit != units.MIXED

    def parse(self, cell: str) -> float:
        """The cell's value, or NaN if it is marked as missing."""
        if is_missing(cell):
            return math.nan
        text, unit = split_unit(cell)
        if _HEX.fullmatch(text):
            return float(int(text, 16))
        if not (number := _NUMBER.fullmatch(text)):
            raise CellError("is not a number; correct it, or name it with --missing")
        value = float(self._plain(number).replace("\u2212", "-")) * self._factor(unit)
        if math.isinf(value):
            raise CellError("is too large a number; correct it, or name it with --missing")
        return value

    def _factor(self, unit: str) -> float:
        if self.unit == units.MIXED:
            if meant := units.resistance(unit) if unit else self.bare:
                return units.OHMS[meant]
        elif unit in ("", self.unit) or units.same_scale(unit, self.unit):
            return 1
        raise CellError(
            f"has {'another' if unit else 'no'} unit, unlike the rest of its column; "
            "correct it, or name it with --missing"
        )

    def parse_plain(self, cells: Sequence[str]) -> list[float] | None:
        """The quick way through plain numbers in the column's unit; None if any needs `parse`."""
        if self.unit:
            cells = [cell.removesuffix(self.unit) for cell in cells]
        joined = "".join(cells)
        if self.decimal is None or self.unit == units.MIXED:
            return None
        if "_" in joined or _OTHER_MARK[self.decimal] in joined:
            return None
        if self.decimal == ",":
            cells = [cell.replace(",", ".") for cell in cells]
        try:
            values = list(map(float, cells))
        except ValueError:
            return None
        return values if math.isfinite(sum(values)) else None

    def _plain(self, number: re.Match[str]) -> str:
        if ambiguous := _AMBIGUOUS.fullmatch(number[0]):
            mark = ambiguous[1]
            if mark == self.decimal:
                return number[0].replace(mark, ".")
            if self.decimal is None or not self.grouped:
                raise CellError(
                    f"is ambiguous: '{mark}' may mark decimals or thousands; "
                    "give --decimal point or --decimal comma"
                )
        whole = re.sub(r"\D", "", number["whole"])
        return f"{number['sign']}{whole}.{number['fraction'] or ''}{number['exponent'] or ''}"
