"""Replacing MicroPython itself."""

import threading
from contextlib import suppress

from calfit_host.board import backup, catalog, loaders, simulator
from calfit_host.board.connection import Board, connect
from calfit_host.board.images import Image
from calfit_host.board.repl import SilentBoardError
from calfit_host.errors import UserError

# A boot loader's drive does not say which port it came from.
_ONE_AT_A_TIME = threading.Lock()


def replace(image: Image, port: str | None, erase: bool) -> str:
    """Write the image, and return the port on which the board came back."""
    if port and simulator.is_simulated(port):
        raise UserError("the simulator has no chip to write an image to: leave out --runtime")
    write = _write_uf2 if "family" in image.kind.runtime else _write_esp
    with _ONE_AT_A_TIME:
        before = set(catalog.attached())
        device = write(image, port, erase)
        return loaders.wait_for(
            lambda: _answering(device, *(set(catalog.attached()) - before)),
            "the image was written but the board is not back: reset it and run `calfit flash`",
        )


def _write_uf2(image: Image, port: str | None, erase: bool) -> str:
    waiting = loaders.uf2_drives()
    if port is None and waiting:
        if len(waiting) > 1:
            raise UserError("several boards are in their boot loader: leave only one attached")
        loaders.copy_uf2(image, *waiting)
        return ""
    if port is None and not catalog.attached():
        raise UserError("no board found: hold BOOTSEL while plugging it in, and mount its drive")
    with connect(port) as board:
        _prepare(board, image, erase)
        with suppress(UserError):  # it drops off the bus before it can reply
            board.call("identity.enter_boot_loader")
    drive = loaders.wait_for(
        lambda: next(iter(loaders.uf2_drives().keys() - waiting.keys()), None),
        "the boot loader's drive did not appear: mount it, and run this again without --port",
    )
    loaders.copy_uf2(image, drive)
    return board.port


def _write_esp(image: Image, port: str | None, erase: bool) -> str:
    loaders.require_esptool()
    device = catalog.device_of(port)
    with suppress(SilentBoardError), connect(device) as board:  # a blank board is silent
        _prepare(board, image, erase)
    loaders.run_esptool(image, device, erase)
    return device


def _prepare(board: Board, image: Image, erase: bool) -> None:
    if board.kind is None or board.kind.chip != image.kind.chip:
        raise UserError(
            f"{image.path} is for the {image.kind.chip}, but the board is a {board.name}: "
            "get its image from micropython.org/download"
        )
    if not erase:
        backup.take(board)


def _answering(*devices: str) -> str | None:
    for device in filter(None, devices):
        with suppress(UserError), connect(device):
            return device
    return None
