"""The host's end of the link: calls functions of the agent, each exactly once."""

import ast
import json
import re
import time
import zlib
from functools import cache
from typing import Any

from calfit_agent.link import PAYLOAD, REPLY, REQUEST, WORKING, decode, encode
from calfit_host.board.library import AGENT
from calfit_host.board.repl import PROGRAM_ENDED, GarbledError, Repl
from calfit_host.errors import UserError

STARTS = 8
FIRST_RETRY_S = 0.2
FRAME_PATIENCE_S = 10.0
# A call may take any time while the board says that it is working. It cannot say so from within
# machine code, a compilation or a flash write, so silence alone is no sign of a reset.
SILENCE_S = 60.0
BOOT_TEXT = re.compile(rb"rst:0x|soft reboot")  # an ESP32's ROM, and MicroPython
AFTER_BOOT_TEXT_S = 2.0  # for the agent to show that it is still there
RESET = "the board reset part-way: check its power and try again"

# The raw REPL has no checksum, so the program carries its own.
LAUNCHER = "import binascii\ns={source!r}\nif binascii.crc32(s)=={checksum}:exec(s)"


class LinkError(UserError):
    """The agent has stopped answering."""


class BoardError(UserError):
    """A call raised an exception on the board."""

    def __init__(self, kind: str, text: str) -> None:
        self.kind, self.text = kind, text
        super().__init__(_explain(kind, text))


def _explain(kind: str, text: str) -> str:
    if kind == "OSError" and re.match(r"(\[Errno )?28\b", text):
        return "the board's flash is full: delete files with `mpremote rm`, then try again"
    if kind == "MemoryError":
        return (
            "the board ran out of memory: reset it, and free what its boot.py or the sensor's "
            "module takes. If a fit still has no room, make it on the host with "
            "`calfit fit LOG -o FILE`, and copy it with `calfit push`"
        )
    if kind == "CalibrationError":
        return f"on the board: {text}"
    return f"on the board: {kind}: {text}"


class Link:
    def __init__(self, repl: Repl) -> None:
        self._repl = repl
        self.restart()

    def restart(self) -> None:
        """Soft-reset the board, which frees all its RAM, and start the agent."""
        self._loaded: set[str] = set()
        source = agent_source("link")
        launcher = LAUNCHER.format(source=source, checksum=zlib.crc32(source)).encode()
        for _ in range(STARTS):
            self._number, self._heard = 0, b""
            try:
                self._repl.start(launcher)
                self._exchange(True, b"", FRAME_PATIENCE_S)
                return
            except (GarbledError, LinkError):
                continue
        raise LinkError(
            f"could not start calfit on the board in {STARTS} tries: check the cable, "
            "and that the board has MicroPython 1.24 or later and a boot.py that ends"
        )

    def call(self, name: str, *arguments: Any, data: bytes | None = None) -> Any:
        """Call `module.function` of the agent with JSON arguments, followed by `data` if given."""
        module, function = name.split(".")
        if module not in self._loaded:
            self._request([module, "", []], agent_source(module))
            self._loaded.add(module)
        return self._request([module, function, arguments], data)

    def _request(self, header: list[Any], data: bytes | None) -> Any:
        message = json.dumps(header, separators=(",", ":"), ensure_ascii=False).encode()
        if data is not None:
            message += b"\n" + data
        for at in range(0, len(message), PAYLOAD):
            self._exchange(True, message[at : at + PAYLOAD], FRAME_PATIENCE_S)
        # This frame is repeated while the board is silent. Full ones would fill a Pico's input
        # buffer, and then Ctrl-C could not reach it.
        more, reply = self._exchange(False, b"", SILENCE_S)
        while more:
            more, part = self._exchange(False, b"", FRAME_PATIENCE_S)
            reply += part
        kind, body = reply[:1], reply[1:]
        if kind == b"E":
            raise BoardError(*json.loads(body))
        return body if kind == b"B" else json.loads(body)

    def _exchange(self, more: bool, payload: bytes, patience_s: float) -> tuple[bool, bytes]:
        """Send one frame until its reply comes. The board acts on each number only once."""
        self._number = (self._number + 1) % 256
        frame = encode(REQUEST, self._number, more, payload)
        deadline, booted = time.monotonic() + patience_s, False
        retry_at, wait_s = 0.0, FIRST_RETRY_S
        while (now := time.monotonic()) < deadline:
            if now >= retry_at:
                self._repl.send(frame)
                retry_at, wait_s = now + wait_s, min(2 * wait_s, FRAME_PATIENCE_S / 5)
            for line in self._lines(frame):
                now = time.monotonic()
                if line.endswith(WORKING):
                    deadline, booted = now + patience_s, False
                    retry_at = now + FRAME_PATIENCE_S / 5
                elif BOOT_TEXT.search(line):
                    deadline, booted = min(deadline, now + AFTER_BOOT_TEXT_S), True
                    retry_at, wait_s = min(retry_at, now + FIRST_RETRY_S), FIRST_RETRY_S
                elif REPLY in line:
                    try:
                        number, follows, reply = decode(REPLY, line)
                    except ValueError:
                        retry_at, wait_s = 0.0, FIRST_RETRY_S
                        continue
                    if number == self._number:
                        return follows, reply
        if booted:
            raise LinkError(RESET)
        raise LinkError(
            f"no sound reply from the board in {patience_s:g} s: it was reset or is stuck, "
            "or the line is too noisy; check the cable and try again"
        )

    def _lines(self, sent: bytes) -> list[bytes]:
        self._heard += self._repl.receive()
        if sent.strip() in self._heard:  # only a prompt echoes, and it may not end the line
            raise LinkError(RESET)
        if PROGRAM_ENDED in self._heard:
            raise LinkError("calfit stopped on the board part-way: run the command again")
        *lines, self._heard = self._heard.split(b"\n")
        return lines


@cache
def agent_source(module: str) -> bytes:
    """A module of the agent without what only people read, which more than halves it."""
    tree = ast.parse((AGENT / f"{module}.py").read_bytes())
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        if isinstance(node, ast.arg):
            node.annotation = None
    return re.sub(r"(?m)^( {4})+", lambda indent: indent[0][::4], ast.unparse(tree)).encode()
