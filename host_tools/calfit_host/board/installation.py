"""Which library a board would import, whether it is the host's, and making it so."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from calfit_host.board import library
from calfit_host.board.connection import Board, connect
from calfit_host.board.link import BoardError
from calfit_host.errors import UserError
from calfit_host.progress import Progress

FROZEN = ".frozen"
MPY_VERSION = (6, 3)  # what mpy-cross writes, and MicroPython 1.23 to 1.29 read


@dataclass(frozen=True)
class Installed:
    place: str  # the entry of sys.path that holds it
    checksums: dict[str, int]  # by path below that


def find(board: Board) -> Installed | None:
    """The first calfit on the board's search path, which hides any other."""
    for place in board.search_path:
        if place == FROZEN:
            found = board.call("identity.frozen_checksums")
        else:
            found = board.call("identity.checksums", f"{place}/calfit")
        if found is not None:
            return Installed(place, {p.removeprefix(f"{place}/"): n for p, n in found.items()})
    return None


def differences(board: Board, installed: Installed) -> list[str]:
    """The modules that are not the host's, whether installed as source or compiled."""
    differing = []
    for name, source in library.sources().items():
        compiled_name = name.removesuffix(".py") + ".mpy"
        if name in installed.checksums:  # a source file hides a compiled one
            same = installed.checksums[name] == zlib.crc32(source)
        else:
            built = _files_for(board)
            # A module that this chip cannot use is not built for it.
            expected = built.get(compiled_name, built.get(name))
            same = expected is None or installed.checksums.get(compiled_name) == zlib.crc32(
                expected
            )
        if not same:
            differing.append(name)
    return differing


def require_same(board: Board) -> None:
    board.require_recent()
    installed = find(board)
    if installed is None:
        raise UserError(f"the board has no calfit library: run `{board.flash_command}`")
    if differing := differences(board, installed):
        frozen = installed.place == FROZEN
        remedy = "rebuild the image it is frozen in" if frozen else f"run `{board.flash_command}`"
        raise UserError(f"the board's library differs from the host's in {differing[0]}: {remedy}")


@contextmanager
def connect_to_library(port: str | None) -> Iterator[Board]:
    """Connect to a board that has the host's own library."""
    with connect(port) as board:
        require_same(board)
        yield board


def install(board: Board, report: Progress) -> int:
    """Make the board's library the host's, and return how many files that took.

    What differs is first copied beside the library, so a full flash or a pulled cable during
    the copy leaves the old library working.
    """
    board.require_recent()
    lib = _lib_folder(board)
    installed = find(board) or Installed(lib, {})
    if installed.place != lib:
        return _accept_hiding_copy(board, installed)
    files = _files_for(board)
    changed = [n for n, data in files.items() if installed.checksums.get(n) != zlib.crc32(data)]
    staging = f"{lib}/calfit.new"
    board.call("files.remove", staging)
    try:
        for number, name in enumerate(changed):
            board.write(f"{staging}/{number}", files[name])
            report(number + 1, len(changed))
    except BoardError:
        with suppress(BoardError):
            board.call("files.remove", staging)
        raise
    for number, name in enumerate(changed):
        board.call("files.move", f"{staging}/{number}", f"{lib}/{name}")
    for name in installed.checksums.keys() - files.keys():
        board.call("files.remove", f"{lib}/{name}")
    board.call("files.remove", staging)
    board.call("files.prune", f"{lib}/calfit")
    return len(changed)


def _files_for(board: Board) -> dict[str, bytes]:
    if board.arch and board.mpy_version == MPY_VERSION:
        return library.with_only(board.back_end, library.compiled(board.arch))
    return library.sources()


def _lib_folder(board: Board) -> str:
    for place in board.search_path:
        if PurePosixPath(place).name == "lib" and not place.startswith("/rom"):
            return place
    raise UserError("the board has no lib folder on sys.path: see whether boot.py removes it")


def _accept_hiding_copy(board: Board, installed: Installed) -> int:
    """A copy outside lib is the user's own: leave it, and go on only if it is the right one."""
    if not differences(board, installed):
        return 0
    if installed.place == FROZEN:
        raise UserError("another calfit is frozen into this MicroPython: rebuild that image")
    raise UserError(
        f"{installed.place}/calfit on the board would hide the library: rename or remove it"
    )
