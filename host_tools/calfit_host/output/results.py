"""The production line's record: a CSV file with a row for each board tried.

The file gains a column whenever a row needs one, and keeps the encoding, the separator and the
decimal mark that a spreadsheet gave it.
"""

import csv
import io
import math
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from calfit import saving
from calfit_host.errors import UserError
from calfit_host.logs.numbers import CellError, Notation, decimal_marks, is_number

if TYPE_CHECKING:
    from calfit_host.analysis.assessment import Assessment
    from calfit_host.analysis.yields import Attempt

HEADER = ["time", "board", "name", "result", "worst_error", "tolerance", "log", "reason"]
_FIGURES = ("gain", "zero", "noise", "worst_error", "as_found_error", "coefficient")
_SEPARATORS = ",;\t|"
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
_ROUNDING = 1e-10  # of the largest reference: all that an exact fit misses its points by
_LOCK_S = 5  # after which another session's lock is taken to be left over from a crash


@dataclass
class _Table:
    above: list[list[str]]  # the rows before the header, such as a title
    header: list[str]
    rows: list[list[str]]
    separator: str = ","
    encoding: str = "utf-8"

    @property
    def names(self) -> list[str]:
        """A `Name` beside calfit's `name` is a column of the user's."""
        pairs = zip(self.header, map(_own_name, self.header), strict=True)
        return [heading if own in self.header else own for heading, own in pairs]

    def column(self, at: int) -> list[str]:
        return [row[at].strip() if at < len(row) else "" for row in self.rows]

    def figures(self) -> dict[str, list[str]]:
        places = {name: at for at, name in enumerate(self.names)}
        ordered = [name for kind in _FIGURES for name in places if name.partition(":")[0] == kind]
        return {name: self.column(places[name]) for name in ordered}

    def decimal_mark(self) -> str:
        cells = (cell for column in self.figures().values() for cell in column)
        return max(decimal_marks(cells), default="," if self.separator == ";" else ".")

    def held(self, text: str) -> str:
        """With an escape for any character that the file's encoding lacks."""
        return text.encode(self.encoding, "backslashreplace").decode(self.encoding)

    def text(self, rows: list[list[str]]) -> str:
        out = io.StringIO()
        csv.writer(out, delimiter=self.separator).writerows(rows)
        return out.getvalue()


def _own_name(heading: str) -> str:
    """What calfit calls a column whose heading was tidied, as to `Worst error`."""
    kind, colon, which = heading.strip().partition(":")
    return kind.lower().replace(" ", "_") + colon + which


def _read(path: Path) -> _Table:
    import chardet

    data = path.read_bytes()
    encoding = chardet.detect(data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"
    text = data.decode(encoding, "surrogateescape")  # so that every byte can be written back
    if not text.strip():
        return _Table([], list(HEADER), [])
    for separator in _SEPARATORS:
        lines = io.StringIO(text, newline="")
        try:
            rows = list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            continue
        for at, row in enumerate(rows):
            if {"time", "board", "name", "result"} <= {*map(_own_name, row)}:
                return _Table(rows[:at], row, rows[at + 1 :], separator, encoding)
    raise UserError(
        f"{path} has other columns than calfit's results, or is no CSV file: name another file"
    )


def prepare(path: Path) -> None:
    """Find out before any weight is lifted whether a row can be added."""
    with path.open("ab"), _locked(path):
        _read(path)


def append(path: Path, values: dict[str, object]) -> None:
    values = values | {"time": datetime.now().astimezone().isoformat(timespec="seconds")}
    path.touch()  # the user may have moved it meanwhile
    with _locked(path):
        table = _read(path)
        mark, encoding = table.decimal_mark(), table.encoding
        cells = {table.held(key): table.held(_written(values[key], mark)) for key in values}
        if new := [name for name in cells if name not in table.names]:
            table.header = _padded(table.header, max(map(len, [table.header, *table.rows]))) + new
        header, row = table.header, [cells.get(name, "") for name in table.names]
        if new or not table.rows or not path.read_bytes().endswith(b"\r\n"):
            rows = [_padded(old, len(header)) if old else old for old in table.rows]
            text = table.text([*table.above, header, *rows, row])
            saving.write(str(path), text.encode(encoding, "surrogateescape"))
        else:
            with path.open("a", newline="", encoding=encoding, errors="surrogateescape") as file:
                file.write(table.text([row]))


def attempts(path: Path) -> Iterator["Attempt"]:
    """Oldest first."""
    from calfit_host.analysis.yields import Attempt

    table = _read(path)
    figures, notation = table.figures(), Notation(table.decimal_mark())
    named = (dict(zip(table.names, map(str.strip, row), strict=False)) for row in table.rows)
    # Other rows are empty, or the user's own sums.
    rows = [(at, row) for at, row in enumerate(named) if row.get("board") and row.get("result")]
    with suppress(KeyError, ValueError):  # the rows may have been sorted, or their times rewritten
        rows.sort(key=lambda pair: datetime.fromisoformat(pair[1]["time"]).timestamp())
    for at, cells in rows:
        place = f"{path}, row {len(table.above) + at + 2}"
        if (result := cells["result"].upper()) not in ("PASS", "FAIL", "FORCED"):
            raise UserError(f"{place}: the result {cells['result']!r} is not PASS, FAIL or FORCED")
        values = {}
        for name, column in figures.items():
            try:
                if not math.isnan(value := notation.parse(column[at])):
                    values[name] = value
            except CellError:
                raise UserError(f"{place}: {name} is {column[at]!r}; correct that number") from None
        yield Attempt(_board(cells), cells.get("name", ""), result, cells.get("reason", ""), values)


def _board(cells: dict[str, str]) -> str:
    """A spreadsheet rounds an id that looks like a number, but not the name that its log got."""
    default_log = re.escape(cells.get("name", "")) + r"-([0-9a-f]{8,})-\d+\.log"
    whole = is_number(cells["board"]) and re.fullmatch(default_log, cells.get("log", ""))
    return whole[1] if whole else cells["board"]


def measured(assessment: "Assessment") -> dict[str, object]:
    """The columns that a calibration of one output fills."""
    from calfit_host.analysis.as_found import largest

    model, findings, evidence = assessment.model, assessment.findings, assessment.evidence
    assert findings and evidence
    found = findings.as_found and findings.as_found.largest_found()
    worst = abs(largest(evidence.residuals)[0])
    values: dict[str, object] = {
        "worst_error": worst if worst > _ROUNDING * abs(evidence.points.y).max() else 0.0,
        "as_found_error": found and found[0],
    }
    for response in findings.responses:
        which = f":{response.input}" * (len(findings.responses) > 1)
        values |= {name + which: getattr(response, name) for name in ("gain", "zero", "noise")}
    if assessment.is_regression:
        pairs = zip(model.terms(), model.coefficients()[0], strict=True)
        values |= {f"coefficient:{term}": value for term, value in pairs}
    return values


def as_cell(value: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def _written(value: object, mark: str) -> str:
    if isinstance(value, float):
        return repr(value).replace(".", mark) if math.isfinite(value) else ""
    return "" if value is None else str(as_cell(value))


def _padded(row: list[str], width: int) -> list[str]:
    return row + [""] * (width - len(row))


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Several stations may share a file, and one must not widen it while another adds a row."""
    lock, deadline = Path(f"{path.resolve()}.lock"), time.monotonic() + _LOCK_S
    while time.monotonic() < deadline:
        try:
            lock.touch(exist_ok=False)
            break
        except FileExistsError:
            time.sleep(0.02)
    try:
        yield
    finally:
        lock.unlink(missing_ok=True)
