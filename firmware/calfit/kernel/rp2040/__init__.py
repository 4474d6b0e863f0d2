"""The kernel in Thumb assembler, over the double routines of the RP2040's boot ROM."""

import micropython
from machine import mem16, mem32
from micropython import const

from calfit.kernel import KINDS, TYPES, array

if False:
    from collections.abc import Callable
    from typing import Any

OPERATIONS = (
    "halt", "skip", "load", "store", "update", "pivot", "widen", "add", "subtract", "multiply",
    "divide", "sqrt", "add_product", "subtract_product", "copy", "exponent", "power2", "min",
    "max", "step", "search", "sort", "polynomial",
)  # fmt: skip
pending = set("update pivot widen search sort multiply add_product divide exponent power2".split())  # noqa: SIM905
_starts = array("I")  # of each function, which keeps its code from the collector

_FLOAT32 = const(36)  # as a kind
_READ_ONLY = const(128)
_UPDATE = const(8)  # where their rows start in the table
_MULTIPLY = const(28)


def _code(function: object) -> int:
    _starts.append(mem32[id(function) + 8])
    return _starts[-1] | 1


def _table() -> "array[int]":
    """For each operation, its handler and what that finds in r8, r9 and r10; then the interpreter.
    `load` fills in what is pending.
    """
    from calfit.kernel.rp2040 import interpreter, ports, predicting

    entry = mem16[0x16]  # the ROM's directory of data
    while mem16[entry] != 0x4453:  # "SD", soft double
        entry += 4
    add, subtract, multiply, rom_divide, sqrt, to_int, from_uint64, to_float32 = (
        mem32[mem16[entry + 2] + 4 * index] for index in (0, 1, 2, 3, 6, 7, 25, 31)
    )
    # These return values in r1 too, so they are entered past the prologue that would restore it.
    find, compare = _code(interpreter.find) + 2, _code(predicting.compare) + 2
    each = _code(predicting.each)
    rows = (
        _code(ports.load), find, from_uint64, 0,
        _code(ports.store), find, to_float32, add,
        0, 0, add, multiply,
        0, 0, 0, 0,
        0, 0, 0, 0,
        each, add, 0, 0,
        each, subtract, 0, 0,
        each, 0, 0, multiply,
        each, 0, 0, rom_divide,
        each, sqrt, 0, 0,
        each, 0, add, multiply,
        each, multiply, subtract, 0,
        _code(predicting.copy), 0, 0, 0,
        each, 0, 0, 0,
        each, 0, 0, to_int,
        each, compare, 0, 0,
        each, compare, 0, 1,
        each, compare, 0, 2,
        0, 0, 0, 0,
        0, 0, 0, 0,
        _code(predicting.polynomial), 0, 0, 0,
        _code(interpreter.execute) - 1,
    )  # fmt: skip
    return array("I", rows)


_TABLE = _table()
del _table
mem32[0xD000017C] = 1  # the interpreter's spinlock, which a core that was reset may have held


def load(name: str) -> None:
    part = "searching" if name in ("search", "sort") else "arithmetic"
    if name in OPERATIONS[4:7]:  # update, pivot or widen
        if "multiply" in pending:
            load("multiply")
        part, _TABLE[_UPDATE + 1] = "matrix", _TABLE[_MULTIPLY + 1]
    module = __import__(__name__ + "." + part, None, None, ("",))
    routine = part == "arithmetic"  # which goes in r8, and is entered past its prologue
    for at, name in enumerate(OPERATIONS[2:]):
        if hasattr(module, name):
            _TABLE[4 * at + routine] = _code(getattr(module, name)) + 2 * routine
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
    lone_float: int = _FLOAT32 | _READ_ONLY,
) -> "Callable[..., Any]":
    """MicroPython strips the types off an assembler function's arguments, but hands a viper
    function its arguments as they are. So this points a viper function at the interpreter.
    The two words it sets are part of the native interface of .mpy 6.3.
    """

    @micropython.viper
    def run() -> object:
        pass

    job = (cells, code, refuse, atomic, many, _TABLE, TYPES, KINDS, _call, lone_float)
    mem32[id(run) + 8] = id(job)  # its table of nested functions, which it has no use for
    mem32[id(run) + 12] = _TABLE[-1]
    return run


def bind_value(
    cells: "array[float]", code: "array[int]", refuse: "Callable[[int], Any]"
) -> "Callable[[Any], float]":
    """The program stores into a new float, which nothing else has seen yet."""
    run, zero = bind(cells, code, refuse, True, False, _FLOAT32), 0.0

    @micropython.viper
    def value(x: object) -> object:
        result = -zero
        run(x, result)
        return result

    return value  # type: ignore[return-value]
