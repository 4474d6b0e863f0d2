"""Writing an image through a chip's own boot loader: a UF2 drive, or esptool."""

import getpass
import importlib.util
import os
import string
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from calfit_host.board.images import Image
from calfit_host.errors import UserError

PATIENCE_S = 30.0
HOLD_BOOT = "hold BOOT while plugging the board in, and try again"
T = TypeVar("T")


def wait_for(look: Callable[[], T | None], failure: str) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (found := look()):
        if time.monotonic() > deadline:
            raise UserError(failure)
        time.sleep(0.2)
    return found


def mount_points() -> list[Path]:
    if sys.platform == "win32":
        return [Path(f"{letter}:\\") for letter in string.ascii_uppercase[2:]]
    user = getpass.getuser()
    parents = ["/Volumes", f"/media/{user}", f"/run/media/{user}", "/media", "/mnt"]
    return [Path("/mnt"), *(place for parent in parents for place in Path(parent).glob("*"))]


def uf2_drives() -> dict[Path, str]:
    """Each mounted boot loader's drive, with its Board-ID."""
    drives = {}
    for place in mount_points():
        with suppress(OSError):
            lines = (place / "INFO_UF2.TXT").read_text(errors="replace").splitlines()
            fields = dict(line.split(": ", 1) for line in lines if ": " in line)
            drives[place] = fields.get("Board-ID", "unknown")
    return drives


def copy_uf2(image: Image, drive: Path) -> None:
    board_id = uf2_drives()[drive]
    if board_id != image.kind.runtime["board_id"]:
        raise UserError(
            f"{image.path} is for the {image.kind.chip}, but {drive} is a {board_id} boot loader: "
            "get the image for this board"
        )
    data = image.path.read_bytes()
    target = (drive / "firmware.uf2").open("wb")
    # The chip reboots on the last block, which can fail the write that carried it.
    # So success is the drive going away.
    with suppress(OSError), target:
        target.write(data)
        target.flush()
        os.fsync(target.fileno())
    wait_for(
        lambda: drive not in uf2_drives(),
        f"the boot loader at {drive} did not take the image: replug the board and try again",
    )


def require_esptool() -> None:
    if importlib.util.find_spec("esptool") is None:
        raise UserError("writing an ESP32 image needs esptool: run `pip install 'esptool>=5'`")


def esptool_command(image: Image, device: str, erase: bool) -> list[str]:
    """esptool itself refuses a chip other than the one named."""
    chip = image.kind.chip.lower().replace("-", "")
    write = ["write-flash", *["--erase-all"] * erase, image.kind.runtime["offset"]]
    tool = [sys.executable, "-m", "esptool"]
    return [*tool, "--chip", chip, "--port", device, *write, str(image.path.resolve())]


def run_esptool(image: Image, device: str, erase: bool) -> str | None:
    """Returns why it failed, if it did."""
    done = subprocess.run(
        esptool_command(image, device, erase), capture_output=True, text=True, errors="replace"
    )
    said = " ".join((done.stderr or done.stdout).split())[-300:]
    return (said or f"exit code {done.returncode}") if done.returncode else None
