"""Freezes calfit into a MicroPython image: `include("path/to/firmware")` in its manifest."""

import sys
import tempfile
import zlib
from pathlib import Path

sources = sorted(Path("calfit").rglob("*.py"))

# The RP2040 back end is Thumb assembly, which compiles for no other chip. The build gives
# the architecture to the tool that runs this file.
is_rp2040 = any("-march=armv6m" in word for word in sys.argv)
for path in sources:
    if is_rp2040 or path.parent.name != "rp2040":
        module(path.as_posix())  # noqa: F821

# Frozen code cannot be read back, so this record is how the host knows which library it is.
checksums = {path.as_posix(): zlib.crc32(path.read_bytes()) for path in sources}
folder = tempfile.mkdtemp(prefix="calfit-")
Path(folder, "calfit_frozen.py").write_text(f"CHECKSUMS = {checksums!r}\n")
module("calfit_frozen.py", base_path=folder)  # noqa: F821
