"""The board's end of the link: answers calls that arrive in numbered, checksummed frames.

docs/protocol.md describes the format. The host imports `encode` and `decode` from here too.
This file keeps to what old MicroPython releases have, so that they can report their version.
"""

import json
import sys
from binascii import a2b_base64, b2a_base64, crc32

if False:
    from collections.abc import Iterator

REQUEST = b"#"  # a comment, should it reach the REPL after a reset
REPLY = b"$"
WORKING = b"$working"
WORKING_EVERY_MS = 500
PAYLOAD = 183  # makes a line of 254 bytes, which an ESP32's UART can hold

_modules: "dict[str, dict[str, object]]" = {}
_in_call = False


def encode(marker: bytes, number: int, more: bool, payload: bytes) -> bytes:
    body = bytes((number, more)) + payload
    return marker + b2a_base64(body + crc32(marker + body).to_bytes(4, "little"))


def decode(marker: bytes, line: bytes) -> "tuple[int, bool, bytes]":
    """The frame at the end of a line, as number, more and payload. ValueError if damaged."""
    frame = a2b_base64(line.split(marker)[-1])
    body = frame[:-4]
    if len(body) < 2 or crc32(marker + body) != int.from_bytes(frame[-4:], "little"):
        raise ValueError
    return body[0], body[1] != 0, body[2:]


def _answer(request: bytes) -> bytes:
    """Run one call. A call that names no function defines the module from the source it carries."""
    try:
        parts = request.split(b"\n", 1)
        module, function, arguments = json.loads(parts[0])
        if function:
            result = _modules[module][function](*(arguments + parts[1:]))  # type: ignore[operator]
        else:
            result = exec(parts[1], _modules.setdefault(module, {}))  # type: ignore[func-returns-value]
        return b"B" + result if isinstance(result, bytes) else b"J" + json.dumps(result).encode()
    except Exception as error:
        return b"E" + json.dumps((type(error).__name__, str(error))).encode()


def _frames() -> "Iterator[tuple[int, bool, bytes]]":
    """Each sound frame, until Ctrl-C comes twice, or after a carriage return as from mpremote."""
    byte = b""
    while True:
        previous, byte = byte, sys.stdin.buffer.read(1)
        if not byte or (byte == b"\x03" and previous in (b"\r", b"\x03")):
            return
        if byte == REQUEST:
            try:
                # The text stream also ends a line at a carriage return, so mpremote gets through.
                yield decode(REQUEST, sys.stdin.readline().encode())
            except ValueError:
                sys.stdout.buffer.write(REPLY + b"\n")


def _say_if_working(_: object) -> None:
    if _in_call:
        sys.stdout.buffer.write(WORKING + b"\n")


def _start_timer() -> object:
    """A virtual one, or on an ESP32 that has none, the one that a driver is less likely to want."""
    import machine

    for number in (-1, 1):
        try:
            return machine.Timer(number, period=WORKING_EVERY_MS, callback=_say_if_working)
        except (AttributeError, ValueError):
            pass
    return None


def serve() -> None:
    global _in_call
    from micropython import kbd_intr

    last = 0
    request = unsent = reply = b""
    kbd_intr(-1)  # or a byte damaged into Ctrl-C would end the job
    for number, more, payload in _frames():
        if number == (last + 1) & 255:
            last = number
            request += payload
            if not (more or unsent):
                kbd_intr(3)  # a sensor's driver may hang
                _in_call = True
                try:
                    unsent, request = _answer(request), b""
                finally:
                    _in_call = False
                kbd_intr(-1)
            reply = encode(REPLY, number, len(unsent) > PAYLOAD, unsent[:PAYLOAD])
            unsent = unsent[PAYLOAD:]
        sys.stdout.buffer.write(reply)


if __name__ == "__main__":
    _timer = _start_timer()  # a Pico's would stop if it were collected
    serve()
