"""A board's named calibrations, as seen from the host."""

import argparse
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from calfit import CalibrationError, Model, named, storage
from calfit.saving import curve_of
from calfit_host.board.connection import Board, connect
from calfit_host.errors import UserError

if TYPE_CHECKING:
    from calfit_host.analysis.as_found import Replaced

HELP = "a calibration file, or the name of a calibration on the board"


def name_argument(text: str) -> str:
    try:
        named.path(text)
    except CalibrationError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def maker(model: Model) -> str | None:
    """The id of the board that a calibration was made on, unless it was fitted on the host."""
    return model.notes.get("board")


def _files(board: Board) -> dict[str, str]:
    """Where each path's content is. As `storage.read` has it, a pending file may stand in."""
    paths = sorted(board.call("files.below", named.FOLDER), reverse=True)
    return {path.removesuffix(storage.PENDING): path for path in paths}


def names(board: Board) -> list[str]:
    stems = (PurePosixPath(path).name.removesuffix(named.CURRENT) for path in _files(board))
    return sorted(filter(named.is_name, stems))


def fetch(board: Board, name: str, previous: bool = False) -> Model:
    path = _files(board).get(named.path(name, previous))
    if path is None:
        wanted = "previous calibration" if previous else "calibration"
        held = ", ".join(names(board)) or "none; make one with `calfit session`"
        raise UserError(f"{board} has no {wanted} named {name}; it has {held}")
    try:
        return Model.from_bytes(board.read(path))
    except CalibrationError as error:
        remedy = "" if previous else f"; try `calfit pull {name} --previous`"
        raise UserError(f"{path} on {board}: {error}{remedy}") from None


def replaced_on(board: Board, name: str, result: Model | None) -> "Replaced | None":
    """What saving under this name would displace. `result` is what the log ends with, if any."""
    path = _files(board).get(named.path(name))
    return _replaced(f"{name} on the board", board.read(path) if path else b"", result)


def replaced_in(path: str, result: Model | None) -> "Replaced | None":
    return _replaced(path, Path(path).read_bytes() if Path(path).exists() else b"", result)


def _replaced(place: str, data: bytes, result: Model | None) -> "Replaced | None":
    from calfit_host.analysis.as_found import Replaced

    if not data:
        return None
    try:
        model = Model.from_bytes(data)
    except CalibrationError:  # which must not stand in the way of a new one
        return Replaced(place, None)
    same_log = result is not None and curve_of(result.to_bytes()) == curve_of(model.to_bytes())
    return Replaced(place, model, same_log)


def store(board: Board, name: str, model: Model) -> None:
    """Save on a board that has the library, keeping the previous one, and read it back."""
    data = model.to_bytes()
    if board.call("storing.store", name, data=data) != data:
        raise UserError(f"{name} did not read back from {board} as written: its flash is failing")


def store_as_made(board: Board, name: str, model: Model) -> None:
    """For a calibration of this board's own sensor, which `push` then gives to no other."""
    model.notes["board"] = board.id
    store(board, name, model)


def load_file(path: str | Path) -> Model:
    try:
        return Model.load(str(path))
    except CalibrationError as error:
        raise UserError(f"{path}: {error}") from None


def local(calibration: str, port: str | None) -> Model | None:
    """None for the board's, which a bare name means unless a file has it and no port is given."""
    on_board = named.is_name(calibration) and (port is not None or not Path(calibration).is_file())
    return None if on_board else load_file(calibration)


def load(calibration: str, port: str | None) -> Model:
    if model := local(calibration, port):
        return model
    with connect(port) as board:
        return fetch(board, calibration)
