"""Replacing MicroPython itself."""

import threading
import time
from contextlib import suppress
from os.path import realpath

from calfit_host.board import backup, catalog, loaders, simulator
from calfit_host.board.connection import Board, connect
from calfit_host.board.images import Image
from calfit_host.board.repl import SilentBoardError
from calfit_host.errors import UserError

# A boot loader's drive does not say which port it came from.
_ONE_AT_A_TIME = threading.Lock()
ABSENCE_S = 3.0  # for a port that comes and goes, as a blank chip's own USB does
ESPTOOL_TRIES = 4


class _Trail:
    """Follows a board whose port goes away, and may come back with another name and other ids."""

    def __init__(self, device: str | None) -> None:
        """A board in its UF2 boot loader has no port, so that any new one may be its own."""
        self._device = device
        self._others = catalog.usb_sockets()
        own = [port for port in self._others if device and realpath(port) == realpath(device)]
        self._socket = self._others.pop(own[0]) if own else None

    def ports(self) -> list[str]:
        """Where it may be now. A port that is not known to be USB stays where it is."""
        listed = [
            port
            for port, socket in catalog.usb_sockets().items()
            if port not in self._others and (socket == self._socket or not self._device)
        ]
        return [self._device] if self._device and self._socket is None else listed


def replace(image: Image, port: str | None, erase: bool) -> str:
    """Write the image, and return the port on which the board came back."""
    if port and simulator.is_simulated(port):
        raise UserError("the simulator has no chip to write an image to: leave out --runtime")
    write = _write_uf2 if "family" in image.kind.runtime else _write_esp
    with _ONE_AT_A_TIME:
        trail = write(image, port, erase)
        return loaders.wait_for(
            lambda: next(filter(_answers, trail.ports()), None),
            "the image was written but the board is not back: reset it and run `calfit flash`",
        )


def _write_uf2(image: Image, port: str | None, erase: bool) -> _Trail:
    waiting = loaders.uf2_drives()
    if port is None and waiting:
        if len(waiting) > 1:
            raise UserError("several boards are in their boot loader: leave only one attached")
        trail = _Trail(None)
        loaders.copy_uf2(image, *waiting)
        return trail
    if port is None and not catalog.attached():
        raise UserError("no board found: hold BOOTSEL while plugging it in, and mount its drive")
    with connect(port) as board:
        trail = _Trail(board.port)
        _prepare(board, image, erase)
        with suppress(UserError):  # it drops off the bus before it can reply
            board.call("identity.enter_boot_loader")
    drive = loaders.wait_for(
        lambda: next(iter(loaders.uf2_drives().keys() - waiting.keys()), None),
        "the boot loader's drive did not appear: mount it, and run this again without --port",
    )
    loaders.copy_uf2(image, drive)
    return trail


def _write_esp(image: Image, port: str | None, erase: bool) -> _Trail:
    loaders.require_esptool()
    device = _once_present(port)
    trail = _Trail(device)
    with suppress(SilentBoardError), connect(device) as board:  # a blank board is silent
        _prepare(board, image, erase)
    # esptool loses a port that drops, as an S3's does when esptool itself resets it.
    for _ in range(ESPTOOL_TRIES):
        device = loaders.wait_for(trail.ports, f"{device} has gone: {loaders.HOLD_BOOT}")[0]
        if not (failure := loaders.run_esptool(image, device, erase)):
            return trail
    raise UserError(f"esptool failed ({failure}): {loaders.HOLD_BOOT}")


def _once_present(port: str | None) -> str:
    deadline = time.monotonic() + ABSENCE_S
    while time.monotonic() < deadline:
        with suppress(UserError):
            return catalog.device_of(port)
        time.sleep(0.1)
    return catalog.device_of(port)


def _prepare(board: Board, image: Image, erase: bool) -> None:
    if board.kind is None or board.kind.chip != image.kind.chip:
        raise UserError(
            f"{image.path} is for the {image.kind.chip}, but the board is a {board.name}: "
            "get its image from micropython.org/download"
        )
    if not erase:
        backup.take(board)


def _answers(device: str) -> bool:
    with suppress(UserError), connect(device):
        return True
    return False
