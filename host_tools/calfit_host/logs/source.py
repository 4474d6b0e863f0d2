"""From a path to a log's bytes, and from bytes to lines of text."""

import gzip
import hashlib
import io
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from calfit import storage
from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_BYTES, MAX_LINE_LENGTH, MAX_LINES, require_within

_GZIP_MAGIC = b"\x1f\x8b"
# Only column names depend on the code page, and a few of them are too little to tell more apart.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


@dataclass(frozen=True)
class Source:
    """A log's content, unpacked. `sha256` is the hash of the file as it is stored."""

    name: str
    sha256: str
    data: bytes = field(repr=False)

    @cached_property
    def encoding(self) -> str:
        import chardet

        return chardet.detect(self.data, include_encodings=_ENCODINGS)["encoding"] or "utf-8"

    @cached_property
    def line_count(self) -> int:
        return max(self.data.count(b"\n"), self.data.count(b"\r")) + 1

    def lines(self) -> Iterator[str]:
        """Each line in turn, so that a large log is never held as text."""
        require_within(self.line_count - 1, MAX_LINES, "lines", self.name)
        text = io.TextIOWrapper(io.BytesIO(self.data), self.encoding, errors="replace")
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                place = f"{self.name}, line {number},"
                require_within(len(line), MAX_LINE_LENGTH, "characters", place)
            yield line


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
