"""The ways that people spell units of resistance and temperature, in cells and in headings."""

import re
import unicodedata

OHMS = {"ohm": 1.0, "kohm": 1e3, "megohm": 1e6}
MIXED = "Ω and its multiples"  # the unit of a column that has several, and is read in ohms

_OHM = r"(?:[ΩΩω]|[oO]hms?|OHMS?)"
_DEGREE = r"(?:(?:[°º˚*]|(?i:deg(?:rees?|\.)?))[ _]?)?"
_RESISTANCES = {
    "kohm": rf"(?:[kK]|(?i:kilo?))[ _-]?{_OHM}|[kK]",
    "megohm": rf"(?:M|(?i:mega?))[ _-]?{_OHM}|M|(?i:meg)",
    "ohm": rf"{_OHM}|R",
}
_TEMPERATURES = {
    "celsius": rf"{_DEGREE}(?i:celsius|centigrade|C)|oC|℃",
    "fahrenheit": rf"{_DEGREE}(?i:fahrenheit|fahr|F)|oF|℉",
    "kelvin": rf"{_DEGREE}(?i:kelvins?|K)",
}
SPELLING = "|".join((*_RESISTANCES.values(), *_TEMPERATURES.values()))

_HUMP = re.compile(r"(?<=[a-z])(?<!\bo)(?=[A-Z])|(?<=^[RT])(?=[a-zA-Z]$|[kK])")
_THERMOCOUPLE = re.compile(r"(?i)(type|tc|thermocouple)[ _(-]*k\b|\bk[ _-]*type")
_BEFORE_A_LETTER = re.compile(r"(?i)(^|[(\[/_,-]|\b(in|[rt]|(temp|res|ref|ntc)\w*)) *$")


def resistance(unit: str) -> str:
    """A key of `OHMS`, or nothing."""
    return _meaning(unit, _RESISTANCES)


def temperature(unit: str) -> str:
    """`celsius`, `fahrenheit`, `kelvin` or nothing."""
    return _meaning(unit, _TEMPERATURES)


def same_scale(unit: str, other: str) -> bool:
    return bool(temperature(unit)) and temperature(unit) == temperature(other)


def are_units(cells: set[str]) -> bool:
    """Whether a column of these gives the units of another. Mere letters may be labels."""
    known = all(resistance(cell) or temperature(cell) for cell in cells)
    return known and (len(cells) == 1 or not all(re.fullmatch("[A-Z]", cell) for cell in cells))


def resistance_in(heading: str) -> str:
    """No thermistor has milliohms, so `r_mohm` means megohms."""
    return _stated(re.sub(r"(?i)(?<![a-z])m(?= ?(ohm|Ω))", "M", heading), _RESISTANCES)


def temperature_in(heading: str) -> str:
    return _stated(_THERMOCOUPLE.sub("", heading), _TEMPERATURES)


def _meaning(unit: str, spellings: dict[str, str]) -> str:
    return next((name for name, pattern in spellings.items() if re.fullmatch(pattern, unit)), "")


def _stated(heading: str, spellings: dict[str, str]) -> str:
    """The longest spelling that stands as a word. In `probe F` or `10 kΩ NTC` it is a name."""
    heading = _HUMP.sub(" ", unicodedata.normalize("NFC", heading))
    found = [
        (len(match[0]), match.start(), name)
        for name, pattern in spellings.items()
        for match in re.finditer(rf"(?<![A-Za-z\d])(?<!\d )(?:{pattern})(?![A-Za-z\d])", heading)
        if not re.fullmatch("[A-Za-z]", match[0])
        or (match[0] != "R" and _BEFORE_A_LETTER.search(heading[: match.start()]))
    ]
    return max(found)[-1] if found else ""
