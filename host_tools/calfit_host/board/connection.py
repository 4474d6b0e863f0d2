"""One connection to one board, which lasts for a whole job."""

import argparse
import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from calfit_host.board import catalog, simulator
from calfit_host.board.link import Link
from calfit_host.board.repl import Repl
from calfit_host.errors import UserError

OLDEST = (1, 24)
BLOCK = 2048  # bytes in one call, which the board must hold in memory a few times over
PORT_HELP = "a serial port or anything else that mpremote takes, or `sim` for a simulated board"

# By the code in `sys.implementation._mpy`.
ARCHITECTURES = [None, "x86", "x64", "armv6", "armv6m", "armv7m", "armv7em", "armv7emsp"]
ARCHITECTURES += ["armv7emdp", "xtensa", "xtensawin", "rv32imc", "rv64imc"]


class Board:
    def __init__(self, port: str, link: Link) -> None:
        self.port = port
        self.call, self.restart = link.call, link.restart
        facts = self.call("identity.describe")
        self.id = bytes.fromhex(facts["id"]).hex()
        # What 0.1.0 knew it by. On a C6 this differs, and many boards have the same.
        self.former_id = bytes.fromhex(facts["unique_id"]).hex()
        self.version = tuple(facts["version"])
        self.search_path: list[str] = facts["path"]
        self.kind = catalog.kind_of(facts["machine"])
        self.simulated = facts["machine"].startswith(("linux", "darwin"))
        self.name: str = "Simulator" if self.simulated else facts["machine"]
        self.arch = dict(enumerate(ARCHITECTURES)).get(facts["mpy"] >> 10 & 15)
        self.mpy_version = facts["mpy"] & 255, facts["mpy"] >> 8 & 3
        # The one that the library chooses there. The first boot ROM has no doubles.
        self.back_end = "rp2040" if facts["boot_rom"] >= 2 else "viper" if self.arch else "plain"
        if self.kind:
            self.name = self.kind.name
            self.arch = self.arch and self.kind.arch

    def __str__(self) -> str:
        return f"{self.name} {self.id}"

    @property
    def title(self) -> str:
        """For a record."""
        return f"{self.name} (id {self.id})"

    @property
    def release(self) -> str:
        return ".".join(map(str, self.version))

    @property
    def flash_command(self) -> str:
        return f"calfit flash --port {shlex.quote(self.port)}"

    def require_recent(self) -> None:
        if self.version < OLDEST:
            raise UserError(
                f"the board has MicroPython {self.release} and calfit needs 1.24 or later: get an "
                f"image from micropython.org/download and run `{self.flash_command} --runtime FILE`"
            )

    def read(self, path: str) -> bytes:
        data = b""
        while len(block := self.call("files.read", path, len(data), BLOCK)) == BLOCK:
            data += block
        return data + bytes(block)

    def write(self, path: str, data: bytes) -> None:
        for start in range(0, len(data) or 1, BLOCK):
            self.call("files.write", path, start > 0, data=data[start : start + BLOCK])


@contextmanager
def connect(port: str | None) -> Iterator[Board]:
    """Connect to the board on `port`, or to the only one attached."""
    with ExitStack() as stack:
        if port and simulator.is_simulated(port):
            device = stack.enter_context(simulator.simulate(port))
        else:
            port = device = catalog.device_of(port)
        yield Board(port, Link(stack.enter_context(closing(Repl(device)))))


class _OnePort(argparse.Action):
    """Left to itself, argparse keeps the last and drops the others without a word."""

    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, port: Any, _: Any = None
    ) -> None:
        if args.port is not None:
            raise UserError(f"`{parser.prog}` takes one --port: run it once for each board")
        args.port = port


def add_port(parser: argparse.ArgumentParser, repeated: bool = False) -> None:
    if repeated:
        parser.add_argument("--port", action="append", help=f"{PORT_HELP}; may be repeated")
    else:
        parser.add_argument("--port", action=_OnePort, help=PORT_HELP)
