"""The production line's record: a CSV file with a row for each board tried."""

import csv
from datetime import datetime
from pathlib import Path

from calfit_host.errors import UserError

HEADER = ["time", "board", "name", "result", "worst_error", "tolerance", "log", "reason"]


def prepare(path: Path) -> None:
    """Find out before any weight is lifted whether a row can be added."""
    with path.open("a+", newline="", encoding="utf-8", errors="replace") as file:
        file.seek(0)
        text = file.read().removeprefix("\ufeff")  # as Excel saves it
        if not text:
            csv.writer(file).writerow(HEADER)
        elif next(csv.reader(text.splitlines())) != HEADER:
            raise UserError(f"{path} has other columns than calfit's: name another with --results")
        elif not text.endswith("\n"):
            file.write("\r\n")


def append(path: Path, **row: object) -> None:
    row["time"] = datetime.now().astimezone().isoformat(timespec="seconds")
    with path.open("a", newline="", encoding="utf-8") as file:
        csv.DictWriter(file, HEADER).writerow({key: as_cell(row[key]) for key in row})


def as_cell(value: object) -> object:
    """Keeps a spreadsheet from running text as a formula."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value
