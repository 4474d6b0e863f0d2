"""Builds the heap-free programs. The code here runs once for each fit or model that is made."""

import gc
import sys

from calfit.errors import NO_ROOM

if False:
    from collections.abc import Callable, Collection

_BUILDERS = "programs terms saving storage kernel.program kernel.rp2040."


def load_kernel(pooling: bool) -> None:
    """The machine code that a fit needs."""
    from calfit.kernel.program import require

    try:
        require("update", "divide", "sort" if pooling else "pivot")
    except MemoryError:
        raise MemoryError(NO_ROOM)


def load_kernel_early() -> None:
    """For a package of large modules, with which an ESP32's heap grows into its RAM for code."""
    if sys.platform == "esp32":
        in_use = list(sys.modules)
        load_kernel(pooling=True)
        unload(in_use)


def unload(in_use: "Collection[str]") -> None:
    """On a board, give back the RAM of the builders that were imported since `in_use` was noted.

    Call it when a fit is made, or a model loaded or saved by name: never on a path that repeats.
    """
    if sys.implementation.name == "micropython":
        starts = ["calfit." + name for name in _BUILDERS.split()]
        for name in sorted(sys.modules, reverse=True):  # a package after its modules
            if name not in in_use and any(map(name.startswith, starts)):
                package, _, module = name.rpartition(".")
                del sys.modules[name]
                delattr(sys.modules[package], module)
        gc.collect()  # or what lasts would be scattered among garbage, and fragment the heap


def collect_often(terms: int = 0) -> "Callable[[], object]":
    """On a board, and the more often the less heap and the more terms. Returns what undoes this.

    Garbage that is left until the heap is full scatters what lasts, and no large block remains.
    """
    threshold = getattr(gc, "threshold", None)
    if not threshold:
        return lambda: None
    before = threshold()
    gc.collect()  # or a heap that is full of garbage would seem to be a small one
    threshold(512 + (gc.mem_free() >> 10) ** 2 // (1 + terms // 8))  # type: ignore[attr-defined, unused-ignore]
    return lambda: threshold(before)
