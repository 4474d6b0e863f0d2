"""The only module that uses mpremote: opens a port and starts a program in the raw REPL."""

import errno
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import serial
from mpremote.transport import TransportError
from mpremote.transport_serial import SerialTransport

from calfit_host.errors import UserError

PATIENCE_S = 10.0  # for any one step; a boot.py that joins a network takes most of it
POLL_S = 0.05
RAW_BANNER = b"raw REPL; CTRL-B to exit\r\n>"
PROGRAM_ENDED = b"\x04>"
STOP = b"\n\r\x03"  # ends a half-sent frame, then interrupts the agent or any other program
ENTER_RAW, LEAVE_RAW, SOFT_RESET = b"\r\x01", b"\r\x02", b"\x04"


class SilentBoardError(UserError):
    """No MicroPython prompt has answered: the port is silent, missing, or went away first."""


class GarbledError(Exception):
    """A step of the raw REPL, which has no checksums, went wrong. It is worth trying again."""


class _Transport(SerialTransport):  # type: ignore[misc]
    def read_until(self, _: int, ending: bytes, timeout: float = 0, **__: Any) -> bytes:
        """Raises on a timeout, where mpremote's own returns silently and its callers print."""
        deadline = time.monotonic() + (timeout or PATIENCE_S)
        data = b""
        while not data.endswith(ending):
            if time.monotonic() > deadline:
                raise GarbledError
            data += self.serial.read(1)
        return data


class Repl:
    def __init__(self, device: str) -> None:
        try:
            self._transport = _Transport(device, timeout=POLL_S)
        except (TransportError, ValueError):
            raise _why_not_opened(device) from None
        self._device = device
        self._serial = self._transport.serial
        self._answered = False

    def send(self, data: bytes) -> None:
        with self._unplugging_reported():
            self._serial.write(data)

    def receive(self) -> bytes:
        """Whatever has arrived, after a short wait for the first byte."""
        with self._unplugging_reported():
            return bytes(self._serial.read(self._serial.in_waiting or 1))

    def start(self, program: bytes) -> None:
        """Stop whatever is running, soft-reset for clean memory, and start `program`."""
        with self._unplugging_reported():
            self._serial.write_timeout = PATIENCE_S
            if not self._interrupt(PATIENCE_S):
                raise SilentBoardError(
                    f"no MicroPython prompt on {self._device}: if the board is blank, run "
                    "`calfit flash --runtime FILE`; if its main.py ignores Ctrl-C, reset it"
                )
            try:
                self._transport.enter_raw_repl(soft_reset=True)
                self._serial.timeout = PATIENCE_S
                self._transport.exec_raw_no_follow(program)
            except (TransportError, struct.error) as error:
                raise GarbledError from error
            finally:
                self._serial.timeout = POLL_S

    def close(self) -> None:
        """Soft-reset the board from its ordinary prompt, which starts its main.py if it has one."""
        with suppress(OSError, GarbledError):
            if self._answered:
                self._interrupt(PATIENCE_S / 4)
                self._serial.write(LEAVE_RAW + SOFT_RESET)
                self._transport.read_until(1, b"soft reboot\r\n", PATIENCE_S / 10)
        with suppress(OSError):
            self._transport.close()
        self._serial.close()

    def _interrupt(self, seconds: float) -> bool:
        """Get to a raw prompt. A board that is still booting misses the first few tries."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            self._serial.write(STOP + ENTER_RAW)
            with suppress(GarbledError):
                self._transport.read_until(1, RAW_BANNER, PATIENCE_S / 20)
                self._answered = True
                return True
        return False

    @contextmanager
    def _unplugging_reported(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise (UserError if self._answered else SilentBoardError)(
                f"lost the board on {self._device}: it was unplugged or reset, or another "
                "program is using the port; reconnect it and run the command again"
            ) from error


def _why_not_opened(device: str) -> UserError:
    """mpremote hides the cause, so open the port once more to learn it."""
    try:
        serial.serial_for_url(device, exclusive=True).close()
        code, cause = 0, "it comes and goes"
    except (OSError, ValueError) as error:
        code, cause = getattr(error, "errno", 0), str(error)
    # On Windows pyserial gives only text, and a busy port is a PermissionError.
    if code in (errno.EBUSY, errno.EAGAIN) or (sys.platform == "win32" and "Permission" in cause):
        return UserError(
            f"{device} is busy: close the program that has it open, such as Thonny or mpremote"
        )
    if code in (errno.EACCES, errno.EPERM):
        return UserError(
            f"no permission to open {device}: join the group that owns it "
            "(`sudo usermod -aG dialout $USER`) and log in again"
        )
    if code == errno.ENOENT or "FileNotFoundError" in cause:
        return SilentBoardError(
            f"there is no port {device}: check the cable, and run `calfit boards` for a list"
        )
    return SilentBoardError(
        f"cannot use {device} as a serial port ({cause}): run `calfit boards` for a list"
    )
