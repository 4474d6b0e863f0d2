"""Guards the user's other files against an output that is given the wrong name."""

import re
from collections.abc import Iterable
from os.path import realpath
from pathlib import Path

from calfit_host.errors import UserError

# How each kind of calfit's own output begins.
MODEL = rb"CALFIT[\x01\x02]M"
EXPORT = rb'(// |# |\{\s*"generator": ")Written by calfit export'
REPORT = rb'<!DOCTYPE html>(\s*<[^<>]*>){3}\s*<meta name="generator" content="calfit'
_LONGEST_BEGINNING = 400


def require_replaceable(path: str, kind: bytes, others: Iterable[str | None] = ()) -> None:
    """An existing file is replaced only if it is empty, or calfit's own output of this `kind`.

    `others` are the files that the same command reads or writes.
    """
    target = Path(realpath(path))
    if any(other and Path(realpath(other)) == target for other in others):
        raise UserError(f"{path} is given twice, and would be overwritten; choose another name")
    if not target.parent.is_dir():
        folder = target.parent if Path(path).is_symlink() else Path(path).parent
        raise UserError(f"there is no folder {folder} to write {target.name} in; create it")
    if not Path(path).exists():
        return
    if not target.is_file():
        raise UserError(f"{path} is not a file; give a file's name")
    with target.open("r+b") as file:  # which a write-protected file refuses
        start = file.read(_LONGEST_BEGINNING)
    if start and not re.match(kind, start):
        raise UserError(
            f"{path} exists and holds something else; choose another name, or delete it"
        )
