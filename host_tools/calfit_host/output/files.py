"""Guards the user's other files against an output that is given the wrong name."""

from collections.abc import Iterable
from pathlib import Path

from calfit_host.errors import UserError

_MARKED_WITHIN = 400  # bytes from the start


def require_replaceable(path: str, mark: bytes, others: Iterable[str | None] = ()) -> None:
    """An existing file is replaced only if it starts with the `mark` of calfit's own output.

    `others` are the files that the same command reads or writes.
    """
    target = Path(path)
    if any(other and Path(other).resolve() == target.resolve() for other in others):
        raise UserError(f"{path} is given twice, and would be overwritten; choose another name")
    if not target.parent.is_dir():
        raise UserError(f"there is no folder {target.parent} to write {target.name} in; create it")
    if not target.exists():
        return
    if not target.is_file():
        raise UserError(f"{path} is not a file; give a file's name")
    with target.open("rb") as file:
        start = file.read(_MARKED_WITHIN)
    if start and mark not in start:
        raise UserError(
            f"{path} exists and holds something else; choose another name, or delete it"
        )
