"""Real MicroPython at the far end of a serial line that can be slow, noisy, reset or unplugged."""

import fcntl
import math
import os
import random
import select
import struct
import subprocess
import termios
import threading
import time
import tty
from collections import deque
from contextlib import suppress
from dataclasses import dataclass

from calfit_host.board import library, simulator

UART_BUFFER = 259  # an ESP32 drops what arrives beyond this
BOOT_TEXT = (
    b"ets Jul 29 2019 12:21:46\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\r\n"
    b"\xff\x00\xfeload:0x3fff0030,len:4656\r\nentry 0x400805b0\r\n"
)


@dataclass(frozen=True)
class Line:
    damage: float = 0  # the chance that a byte is dropped, changed, repeated or held up
    chatter: float = 0  # the chance of boot text before each write by the board
    baud: float = math.inf
    latency_s: float = 0  # each way
    reset_after: float = math.inf  # bytes from the host
    unplug_after: float = math.inf
    seed: int = 0


class Wire:
    """One direction: bytes go in, and come out when they are due."""

    def __init__(self, line, seed):
        self.line, self.random = line, random.Random(seed)
        self.queue = deque()
        self.free_at = self.carried = self.damaged = 0

    def put(self, data):
        self.free_at = max(self.free_at, time.monotonic() + self.line.latency_s)
        self.carried += len(data)
        for byte in data:
            for sent in self._spoil(byte) if self.random.random() < self.line.damage else [byte]:
                self.free_at += 10 / self.line.baud
                self.queue.append((self.free_at, sent))

    def _spoil(self, byte):
        self.damaged += 1
        fault = self.random.choice(["drop", "change", "repeat", "delay"])
        if fault == "delay":
            self.free_at += self.random.uniform(0, 0.05)
        changed = byte ^ self.random.randrange(1, 256)
        return {"drop": [], "change": [changed], "repeat": [byte, byte], "delay": [byte]}[fault]

    def take(self):
        now, due = time.monotonic(), bytearray()
        while self.queue and self.queue[0][0] <= now:
            due.append(self.queue.popleft()[1])
        return due


class Relay:
    """A board whose files are in `folder`, reached at `port`. `use` changes the line."""

    def __init__(self, folder, line=None, with_library=True):
        self.flash, self.lib = folder / "flash", folder / "lib"
        self.lib.mkdir(parents=True, exist_ok=True)
        for name, data in library.sources().items() if with_library else ():
            (self.lib / name).parent.mkdir(parents=True, exist_ok=True)
            (self.lib / name).write_bytes(data)
        self.command = simulator.boot_command(self.flash, self.lib)
        self.use(line or Line())
        self._terminal, self._host_end = os.openpty()
        tty.setraw(self._host_end)
        os.set_blocking(self._terminal, False)
        self.port = os.ttyname(self._host_end)
        self._running, self._process, self._unsent = True, None, bytearray()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def use(self, line):
        self.to_board, self.to_host = Wire(line, f"{line.seed} in"), Wire(line, f"{line.seed} out")
        self.line, self._was_reset = line, False

    def __enter__(self):
        self._boot(BOOT_TEXT)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._running = False
        self._thread.join()
        os.close(self._host_end)

    def _boot(self, text, raw=False):
        """As on a board, main.py runs unless this is a soft reset from the raw REPL."""
        self._power_off()
        self.to_host.put(text)
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0
        )
        self._printed = b""
        if raw:
            self._process.stdin.write(simulator.ENTER_RAW_REPL)
        elif (self.flash / "main.py").exists():
            self._process.stdin.write(b"import main\r")

    def _power_off(self):
        if self._process:
            with self._process:
                self._process.kill()

    def _run(self):
        while self._running and self.to_board.carried < self.line.unplug_after:
            output = self._process.stdout
            wait = 0.0005 if self.to_board.queue or self.to_host.queue or self._unsent else 0.02
            ready = select.select([self._terminal, output], [], [], wait)[0]
            if output in ready:
                self._hear(output.read(4096))
            if self._terminal in ready:
                with suppress(BlockingIOError):
                    self.to_board.put(os.read(self._terminal, 4096))
            if self.to_board.carried >= self.line.reset_after and not self._was_reset:
                self._was_reset = True
                self._boot(BOOT_TEXT)
            self._deliver()
        self._power_off()
        os.close(self._terminal)

    def _hear(self, printed):
        if not printed:
            self._boot(b"MPY: soft reboot\r\n", raw=self._printed.rstrip().endswith(b"OK"))
        elif self.line.chatter and self.to_host.random.random() < self.line.chatter:
            self.to_host.put(BOOT_TEXT)
        self._printed = self._printed[-8:] + printed
        self.to_host.put(printed)

    def _deliver(self):
        keys = self._process.stdin
        if arrived := self.to_board.take():
            (unread,) = struct.unpack("i", fcntl.ioctl(keys, termios.FIONREAD, bytes(4)))
            with suppress(BrokenPipeError):
                keys.write(arrived[: max(UART_BUFFER - unread, 0)])
        self._unsent += self.to_host.take()
        with suppress(BlockingIOError):
            del self._unsent[: os.write(self._terminal, self._unsent)]
