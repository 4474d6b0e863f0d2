"""Freezes calfit into a MicroPython image: `include("path/to/firmware")` in its manifest."""

import tempfile
import zlib
from pathlib import Path

package("calfit")  # noqa: F821

# Frozen code cannot be read back, so this record is how the host knows which library it is.
sources = sorted(Path("calfit").rglob("*.py"))
checksums = {path.as_posix(): zlib.crc32(path.read_bytes()) for path in sources}
folder = tempfile.mkdtemp(prefix="calfit-")
Path(folder, "calfit_frozen.py").write_text(f"CHECKSUMS = {checksums!r}\n")
module("calfit_frozen.py", base_path=folder)  # noqa: F821
