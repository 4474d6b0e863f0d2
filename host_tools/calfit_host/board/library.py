"""The files that make up the library on a board."""

import subprocess
import tempfile
from functools import cache
from pathlib import Path

import mpy_cross

import calfit
import calfit_agent

ROOT = Path(calfit.__file__).parent
AGENT = Path(calfit_agent.__file__).parent
BACK_ENDS = ("plain", "viper", "rp2040")


def sources() -> dict[str, bytes]:
    """Every source file, by its path below a board's `lib`."""
    return {
        path.relative_to(ROOT.parent).as_posix(): path.read_bytes()
        for path in sorted(ROOT.rglob("*.py"))
    }


@cache
def compiled(arch: str) -> dict[str, bytes]:
    """The `.mpy` files for an architecture, by their paths below a board's `lib`."""
    files = {}
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "out.mpy")
        for name in sources():
            if "/kernel/rp2040/" in name and arch != "armv6m":
                continue
            # Tracebacks show the module's own name, which a board already has in RAM.
            module = Path(name.removesuffix("/__init__.py")).stem
            command = [mpy_cross.mpy_cross, f"-march={arch}", "-s", module, "-o", output]
            subprocess.run([*command, ROOT.parent / name], check=True)
            files[name.removesuffix(".py") + ".mpy"] = output.read_bytes()
    return files


def with_only(back_end: str, files: dict[str, bytes]) -> dict[str, bytes]:
    """Without the kernel's other back ends."""
    others = tuple(f"calfit/kernel/{name}" for name in BACK_ENDS if name != back_end)
    return {name: data for name, data in files.items() if not name.startswith(others)}
