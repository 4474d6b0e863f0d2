"""Keeping a board's files on the host while MicroPython is replaced.

Writing an image erases no file, but an image that lays flash out differently formats it on
first boot. The copy stays until it has been compared with the board, so that an interrupted
flash is repaired by the next one.
"""

from pathlib import Path
from zipfile import ZipFile

import platformdirs

from calfit_host.board.connection import Board
from calfit_host.progress import progress_bar

BOOT = "/boot.py"
STAGING = "/calfit.restoring"


def location(board: Board) -> Path:
    return platformdirs.user_data_path("calfit") / "backups" / f"{board.id}.zip"


def unclaimed(board: Board) -> Path | None:
    """A copy that 0.1.0 left under an id which this board shares, so that it may be another's."""
    path = location(board).with_stem(board.former_id)
    return path if board.former_id != board.id and path.exists() else None


def take(board: Board) -> None:
    restore(board)
    paths = [p for p in board.call("files.below", "/") if not p.startswith("/lib/calfit/")]
    partial = location(board).with_suffix(".partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(partial, "w") as archive, progress_bar("Backing up") as report:
        for done, path in enumerate(paths, 1):
            archive.writestr(path.removeprefix("/"), board.read(path))
            report(done, len(paths))
    partial.replace(location(board))


def restore(board: Board) -> int:
    """Put back the files that the board has lost, and return how many there were."""
    if not location(board).exists():
        return 0
    with ZipFile(location(board)) as archive:
        saved = {f"/{name}": archive.read(name) for name in archive.namelist()}
    present = set(board.call("files.below", "/"))
    if present == {BOOT} and board.read(BOOT) != saved.get(BOOT):
        present.clear()  # an ESP32 writes a boot.py of its own when it formats
    lost = sorted(saved.keys() - present, key=lambda path: path != BOOT)
    for path in lost:
        board.write(STAGING, saved[path])
        board.call("files.move", STAGING, path)
    location(board).unlink()
    return len(lost)
