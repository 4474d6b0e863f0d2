"""The kernel in Thumb assembler, over the double routines of the RP2040's boot ROM."""

import micropython
from machine import mem16, mem32

from calfit.kernel import KINDS, TYPES, array

if False:
    from collections.abc import Callable
    from typing import Any

OPERATIONS = (
    "halt", "skip", "load", "store", "update", "pivot", "widen", "add", "subtract", "multiply",
    "divide", "sqrt", "add_product", "subtract_product", "copy", "exponent", "power2", "min",
    "max", "step", "search", "sort",
)  # fmt: skip
pending = {"update", "pivot", "widen", "search", "sort"}


def _table() -> "array[int]":
    """For each operation, its handler and what that finds in r8, r9 and r10. Then where each
    function starts, which keeps its code from the collector; the interpreter comes last.
    `load` fills in what is pending.
    """
    from calfit.kernel.rp2040 import arithmetic, interpreter, loading, storing

    starts = [0, 0, 0, 0, 0]

    def code(function: object) -> int:
        starts.append(mem32[id(function) + 8])
        return starts[-1] | 1

    entry = mem16[0x16]  # the ROM's directory of data
    while mem16[entry] != 0x4453:  # "SD", soft double
        entry += 4
    add, subtract, multiply, rom_divide, sqrt, to_int, from_uint64, to_float32 = (
        mem32[mem16[entry + 2] + 4 * index] for index in (0, 1, 2, 3, 6, 7, 25, 31)
    )
    # These return values in r1 too, so they are entered past the prologue that would restore it.
    find, short, divide, exponent, power2, compare = (
        code(routine) + 2 for routine in (
            interpreter.find, arithmetic.multiply, arithmetic.divide,
            arithmetic.exponent, arithmetic.power2, arithmetic.compare,
        )
    )  # fmt: skip
    each = code(arithmetic.each)
    rows = [
        code(loading.load), find, from_uint64, 0,
        code(storing.store), find, to_float32, add,
        0, multiply, add, 0,
        0, 0, 0, 0,
        0, compare, 0, 2,
        each, add, 0, 0,
        each, subtract, 0, 0,
        each, short, 0, multiply,
        each, divide, 0, rom_divide,
        each, sqrt, 0, 0,
        each, short, add, multiply,
        each, multiply, subtract, 0,
        code(arithmetic.copy), 0, 0, 0,
        each, exponent, 0, 0,
        each, power2, 0, to_int,
        each, compare, 0, 0,
        each, compare, 0, 1,
        each, compare, 0, 2,
        0, 0, 0, 0,
        0, 0, 0, 0,
    ]  # fmt: skip
    code(interpreter.execute)
    return array("I", rows + starts)


_TABLE = _table()
del _table
mem32[0xD000017C] = 1  # the interpreter's spinlock, which a core that was reset may have held


def load(name: str) -> None:
    module: Any = __import__(
        __name__ + (".searching" if name in ("search", "sort") else ".matrix"), None, None, ("",)
    )
    for at, name in enumerate(("update", "pivot", "widen", "search", "sort")):
        if hasattr(module, name):
            start = mem32[id(getattr(module, name)) + 8]
            _TABLE[4 * (len(OPERATIONS) - 2) + at] = start
            _TABLE[4 * (OPERATIONS.index(name) - 2)] = start | 1
            pending.discard(name)


@micropython.viper
def _call(function: object, argument: object) -> object:
    """The way back from assembler into Python."""
    return function(argument)  # type: ignore[operator]


def bind(
    cells: "array[float]",
    code: "array[int]",
    refuse: "Callable[[int], Any]",
    atomic: bool,
    many: bool,
) -> "Callable[..., Any]":
    """MicroPython strips the types off an assembler function's arguments, but hands a viper
    function its arguments as they are. So this points a viper function at the interpreter.
    The two words it sets are part of the native interface of .mpy 6.3.
    """

    @micropython.viper
    def run() -> object:
        pass

    job = (cells, code, refuse, atomic, many, _TABLE, TYPES, KINDS, _call)
    mem32[id(run) + 8] = id(job)  # its table of nested functions, which it has no use for
    mem32[id(run) + 12] = _TABLE[-1]
    return run
