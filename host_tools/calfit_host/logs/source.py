"""From a path to a log's bytes, and from bytes to lines of text."""

import codecs
import gzip
import hashlib
import io
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from calfit import storage
from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_BYTES, MAX_LINE_LENGTH, MAX_LINES, require_within

_GZIP_MAGIC = b"\x1f\x8b"
_ENCODINGS = ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_DETECTED = slice(4, 4096)  # not the very start, where noise can look like a byte-order mark
_BATCH_CHARACTERS = MAX_LINE_LENGTH


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """Byte by byte, so that a board's noise costs the names in a UTF-8 capture nothing."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


@dataclass(frozen=True)
class Source:
    """A log's content, unpacked. `sha256` is the hash of the file as it is stored."""

    name: str
    sha256: str
    data: bytes = field(repr=False)

    @cached_property
    def encoding(self) -> str:
        import chardet

        found = chardet.detect(
            self.data[_DETECTED], include_encodings=_ENCODINGS, no_match_encoding="utf-8"
        )
        return found["encoding"] or "utf-8"

    @cached_property
    def line_count(self) -> int:
        return max(self.data.count(b"\n"), self.data.count(b"\r")) + 1

    def text(self) -> io.TextIOWrapper:
        """A stream, so that a large log is never held as text."""
        data = io.BytesIO(self.data)
        if self.data.startswith(mark := "\ufeff".encode(self.encoding)):
            data.seek(len(mark))
        return io.TextIOWrapper(data, self.encoding, errors="windows-1252")

    def batches(self) -> Iterator[tuple[range, str]]:
        """Whole lines with their numbers, so few that only the last can be too long."""
        require_within(self.line_count - 1, MAX_LINES, "lines", self.name)
        stream, first = self.text(), 1
        while text := stream.read(_BATCH_CHARACTERS):
            text += stream.readline(MAX_LINE_LENGTH + 1)
            numbers = range(first, first + 1 + text.count("\n", 0, -1))
            last = len(text) - 1 - text.rfind("\n", 0, -1)
            require_within(last, MAX_LINE_LENGTH, "characters", f"{self.name}, line {numbers[-1]},")
            yield numbers, text
            first = numbers.stop

    def lines(self) -> Iterator[str]:
        return chain.from_iterable(io.StringIO(text) for _, text in self.batches())


def read_source(path: str | Path) -> Source:
    """Reads a file, or standard input for `-`."""
    if str(path) == "-":
        name, stored = "standard input", sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        name = str(path)
        require_within(Path(path).stat().st_size, MAX_BYTES, "bytes", name)
        with Path(path).open("rb") as file:
            stored = file.read(MAX_BYTES + 1)
    require_within(len(stored), MAX_BYTES, "bytes", name)
    if stored.startswith(storage.MAGIC):
        raise UserError(f"{name} is a calibration, where a log is wanted; `calfit show` prints it")
    data = _gunzip(stored, name) if stored.startswith(_GZIP_MAGIC) else stored
    return Source(name, hashlib.sha256(stored).hexdigest(), data)


def _gunzip(stored: bytes, name: str) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(stored)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{name} is a damaged gzip file ({error}); copy it again") from error
    require_within(len(data), MAX_BYTES, "bytes", f"{name}, unpacked,")
    return data
