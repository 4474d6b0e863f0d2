"""When a calibration was made, and what its maker noted. Both are kept in `model.notes`."""

import unicodedata
from collections.abc import Iterable
from datetime import date, datetime, timezone

from calfit import Model
from calfit_host.errors import UserError

_OF_THE_VERDICT = ("verdict", "reason", "dropped", "rails", "widening", "coverage", "spread")
_OF_THE_MAKING = ("made", "board", "log_sha256", "settings", "log_options", "solved")
_OWN = {*_OF_THE_VERDICT, *_OF_THE_MAKING, "as_found", "as_left"}
_MOST_BYTES = 2000  # a board holds the notes in RAM for as long as it holds the model


def checked(pairs: Iterable[tuple[str, object]]) -> dict[str, str]:
    """A user's notes as they will be saved, so that none can fail once the work is done."""
    notes: dict[str, str] = {}
    for name, value in pairs:
        key, text = name.strip(), str(value).strip()
        if not key or "=" in key or {"Cc", "Cs"} & set(map(unicodedata.category, key + text)):
            raise UserError(f"the note {name!r} must be one line of text, under a name with no '='")
        if key.lower() in _OWN:
            raise UserError(f"calfit writes the note {key!r} itself; choose another name")
        if key.lower() == "due":
            if not (due := _date(text)):
                raise UserError(f"the note due={text!r} is no date; write it as YYYY-MM-DD")
            key, text = "due", due.isoformat()
        if key in notes:
            raise UserError(f"the note {key!r} is given twice; give it once")
        notes[key] = text
    if len("".join([*notes, *notes.values()]).encode()) > _MOST_BYTES:
        raise UserError(f"notes may take {_MOST_BYTES} bytes in all; shorten them")
    return notes


def stamp(model: Model, notes: dict[str, str]) -> None:
    made = f"{datetime.now(timezone.utc):%Y-%m-%dT%H:%M:%SZ}"
    model.notes = notes | model.notes | {"made": made}


def users_notes(model: Model) -> dict[str, str]:
    return {key: text for key, text in sorted(model.notes.items()) if key not in _OWN}


def when_made(model: Model) -> str | None:
    """In words. A board's clock knows no zone."""
    made = model.notes.get("made")
    if not made:
        return None
    clock = " UTC" if made.endswith("Z") else " by the board's clock"
    return made.removesuffix("Z").replace("T", " ") + clock


def days_overdue(model: Model) -> int:
    """0 up to and on the day that it is due, and if it has no such day."""
    due = _date(model.notes.get("due", ""))
    return max((date.today() - due).days, 0) if due else 0


def _date(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
