"""The kernel in viper, with integers only, for any chip that has a native code emitter.

The code behaves alike on 32- and 64-bit words, and keeps to these rules:

- A typed argument costs a call, so handlers pass machine words as they are. A conditional takes
  the type of its last branch, so `argument if 1 else 0` relabels an object as a word, and
  `word if 1 else argument` relabels it back. A status is returned as the word of a small int.
- A pointer is read as `p[1] << 16 << 16 | p[0]`; a 32-bit chip shifts the upper half out.
- A function reads no global, which would cost it an exception frame, and its jumps stay below
  2 KB, their reach on armv6m up to MicroPython 1.25.
- An expression is quickest if it runs from left to right: `(a >> 1) + b`, not `b + (a >> 1)`.
- Some releases miscompile `-x`, `~x`, a store at a constant index, and an index held in one of
  the first three locals. Hence `0 - x`, `x ^ -1`, and the variables `lo` and `hi`.
"""

import sys

import micropython
from micropython import const

from calfit.kernel import KINDS, TYPES, array
from calfit.kernel.viper import ports, predicting

if False:
    from collections.abc import Callable
    from typing import Any

_STORE = const(3)
_UPDATE = const(8)
_TRUE = const(0x1E)
_GO_ON_WORD = const(1)  # a handler's status, unless it ends the program

_BIAS = const(1023)
_REBIAS = const(1023 - 127)
_LEADING_ZEROS = const(0b01_01_10_11)  # of four bits: two bits for each value of the top three
_FLOAT = const(32)  # in a kind, which `ports.py` describes
_READ_ONLY = const(128)
_FLOAT32 = const(102)  # the typecode "f"

# Words of a job, which `_slots` lays out.
_CELLS = const(4)
_CODE = const(6)
_TABLE = const(8)
_LONE_FLOAT = const(10)  # its kind
_PLACE = const(12)  # for a program of many rows: an array of the row, the rows and the shared port
_REFUSE = const(14)
_DISABLE = const(16)
_ENABLE = const(18)
_ARRAY_CLASS = const(20)
_FLOAT_CLASS = const(22)

_FLOAT_KIND = KINDS[ord("d" if float(1 << 24) + 1 > 1 << 24 else "f")]
# `run`, `arithmetic.py` and `predicting.py` rely on this order.
OPERATIONS = (
    "halt", "skip", "load", "store", "add_product", "subtract_product", "multiply", "pivot",
    "update", "widen", "add", "subtract", "divide", "sqrt", "exponent", "power2", "copy", "min",
    "max", "step", "search", "sort", "polynomial",
)  # fmt: skip
pending = set(OPERATIONS)
_table: "tuple[Any, ...]" = (None,) * (2 * len(OPERATIONS))


def _slots(*items: object) -> "tuple[Any, ...]":
    """A tuple whose items start at the 32-bit words 4, 6, 8..., however wide a pointer is."""
    if sys.maxsize >> 32:
        return items
    slots: list[object] = [0] * (2 * len(items) + 2)
    for at, item in enumerate(items):
        slots[2 * at + 2] = item
    return tuple(slots)


def _provide(names: str, handler: object, argument: object = 0) -> None:
    """The table has each operation's handler, and that handler's first argument. The others are
    the count, the addresses of the target, a and b, and that of the instruction. The handler of
    a port gets the job, x and y in place of the count, a and b.
    """
    global _table
    for name in names.split():
        at = 2 * OPERATIONS.index(name)
        _table = _table[:at] + (handler, argument) + _table[at + 2 :]
        pending.discard(name)


_TOOLS = TYPES + (KINDS, _FLOAT_KIND, ports.count_digits(1 << 63), ports.load_long)
_provide("halt skip", None)
_provide("load", ports.transfer, _slots(*_TOOLS + (ports.load,)))
_provide("store", ports.transfer, _slots(*_TOOLS + (ports.store,)))
_provide("polynomial", predicting.polynomial)
_provide("copy", predicting.copy)
_provide("min max step", predicting.compare)


def load(name: str) -> None:
    """An ESP32 has little RAM that can hold machine code, so the rest waits until it is needed."""
    if name in ("search", "sort"):
        from calfit.kernel.viper import searching

        _provide("search", searching.search)
        _provide("sort", searching.sort)
        return
    from calfit.kernel.viper import arithmetic

    _provide("add subtract", arithmetic.add)
    _provide("multiply add_product subtract_product", arithmetic.multiply, arithmetic.add)
    if name in ("update", "pivot", "widen"):
        from calfit.kernel.viper import matrix

        _provide("update", matrix.update, _slots(matrix.accumulate, arithmetic.multiply))
        _provide("pivot", matrix.pivot)
        _provide("widen", matrix.widen)
    elif name in pending:
        from calfit.kernel.viper import functions

        for name in ("divide", "sqrt", "exponent", "power2"):
            _provide(name, getattr(functions, name))


# What is called before and after an atomic program. An ESP32 needs nothing: its handlers and its
# threads take their turns between bytecodes. On rp2, `disable_irq` holds off the other core too.
_GUARDS: "tuple[Any, Any]" = (0, 0)
if sys.platform in ("linux", "darwin"):
    from _thread import allocate_lock

    _lock = allocate_lock()
    _GUARDS = (_lock.acquire, lambda _: _lock.release())
elif sys.platform != "esp32":
    from machine import disable_irq, enable_irq

    _GUARDS = (disable_irq, enable_irq)


def _with_short_cut(cells: "array[float]", code: "array[int]") -> "tuple[Any, Any]":
    """The code and the table of a program that may be a straight-line fit's. That has no store,
    so its short cut takes that place in the table, and an instruction before the others.
    """
    try:
        from calfit.kernel.viper import counts
    except MemoryError:  # it only saves time
        return code, _table
    plan = counts.plan(cells, code, OPERATIONS)
    if not plan:
        return code, _table
    entry = counts.execute, _slots(*_TOOLS + counts.WORKERS + (plan,))
    table = _table[: 2 * _STORE] + entry + _table[2 * _STORE + 2 :]
    return array("H", [_STORE] + [0] * 7) + code, table


def _single(*parts: object) -> "Callable[[Any, Any], Any]":
    """Runs a job's program once. A call costs as much as an addition of doubles, so it does the
    commonest loads and stores itself: of one count, and of one float32.
    """
    job: Any = _slots(*parts + (array, float))

    @micropython.viper
    def run(x, y):
        slot = ptr32(job if 1 else 0)
        if not slot[_DISABLE] & 1:
            state = (slot[_DISABLE + 1] << 16 << 16 | slot[_DISABLE] if 1 else x)()
        lo = 0
        size = 4  # of a pointer
        if size << 16 << 16:
            size = 8
        items = size * 3  # where an array holds their address
        p = ptr32((slot[_CELLS + 1] << 16 << 16 | slot[_CELLS]) + items)
        cells = p[1] << 16 << 16 | p[0]
        p = ptr32((slot[_CODE + 1] << 16 << 16 | slot[_CODE]) + items)
        code = ptr16((p[1] << 16 << 16 | p[0]) - 16)
        table = (slot[_TABLE + 1] << 16 << 16 | slot[_TABLE]) + size + size
        while True:
            code = ptr16(int(code) + 16)
            if not code[0] >> 1:
                if not code[0]:
                    status = code[2] >> 2 | 1
                    break
                if ptr32(code[4] + cells)[1]:
                    code = ptr16(code[2] + int(code))
                continue
            cell = ptr32(code[2] + cells)
            if code[0] >> 2:
                count = code[1] << 1 | 1
                a = code[4] + cells
                b = code[6] + cells
            else:
                a = int(y if code[4] else x if 1 else 0)
                if slot[_PLACE] ^ 1 | code[1] ^ 1:  # more than one item
                    pass
                elif a & 1:
                    word = a >> 1
                    b = _BIAS + 28  # the sign, and the exponent less the leading bit's share
                    if word >> 30:
                        word = 0 - word
                        b += 0x800
                    if word and not word >> 30 | code[0] & 1:  # load a count
                        while not word >> 26:
                            word <<= 4
                            b -= 4
                        count = _LEADING_ZEROS >> (word >> 26 & 14) & 3
                        word <<= count
                        cell[lo] = word << 23
                        cell[lo + 1] = (b - count << 20) + (word >> 9)
                        continue
                elif not a & 2:
                    word = ptr32(a)[0]  # its type
                    p = ptr32(a + size)
                    b = 1  # or 0 for one float32 at p, plus _READ_ONLY if it is that
                    if not word ^ slot[_FLOAT_CLASS]:
                        b = slot[_LONE_FLOAT] >> 1 ^ (_FLOAT | 4)
                    elif not word ^ slot[_ARRAY_CLASS]:
                        if not ptr32(int(p) + size)[0] ^ 1 | p[0] & 0xFF ^ _FLOAT32:
                            b = 0
                        p = ptr32(a + items)
                        p = ptr32(p[1] << 16 << 16 | p[0])
                    if code[0] & 1:
                        word = (cell[1] >> 20 & 0x7FF) - _REBIAS
                        if not (word - 1 | 0xFE - word) >> 31 | b:
                            b = cell[0]
                            word = (cell[1] >> 23 & 0x100 | word) << 23 | (cell[1] & 0xFFFFF) << 3
                            word = (b >> 29 & 7) + word
                            p[lo] = ((b & 0x1FFFFFFF) + (word & 1) + 0xFFFFFFF >> 29) + word
                            continue
                    elif not b & _READ_ONLY - 1:
                        word = p[0]
                        if (word >> 23) + 1 & 0xFE:  # it is normal and finite
                            cell[lo] = word << 29
                            b = (word >> 3 & 0xFFFFFFF) + (_REBIAS << 20)
                            cell[lo + 1] = word >> 31 << 31 | b
                            continue
                count = int(job if 1 else 0)
                a = int(x if 1 else 0)
                b = int(y if 1 else 0)
            p = ptr32((code[0] << 1) * size + table)
            q = ptr32(int(p) + size)
            result = (p[1] << 16 << 16 | p[0] if 1 else x)(
                q[1] << 16 << 16 | q[0] if 1 else x,
                count if 1 else x,
                cell if 1 else x,
                a if 1 else x,
                b if 1 else x,
                code if 1 else x,
            )
            status = int(result if 1 else 0)
            if status ^ _GO_ON_WORD:
                break
        if not slot[_DISABLE] & 1:
            (slot[_ENABLE + 1] << 16 << 16 | slot[_ENABLE] if 1 else x)(state)
        if status >> 1:
            result = status if 1 else x
            return (slot[_REFUSE + 1] << 16 << 16 | slot[_REFUSE] if 1 else x)(result)
        result = _TRUE if 1 else x
        return result

    return run


def bind(
    cells: "array[float]",
    code: "array[int]",
    refuse: "Callable[[int], Any]",
    atomic: bool,
    many: bool,
    lone_float: int = _FLOAT_KIND | _READ_ONLY,
) -> "Callable[..., Any]":
    table, guards = _table, _GUARDS if atomic else (0, 0)
    if len(code) > 24 and code[-24] == _UPDATE:
        code, table = _with_short_cut(cells, code)
    if not many:
        run = _single(cells, code, table, lone_float, 0, refuse, *guards)
        if sys.maxsize >> 32:  # on x86-64, a viper function lets keyword arguments pass unseen
            return lambda __x, __y: run(__x, __y)
        return run

    # `abs` hands a status back as it is. Each row has the guards around its place too.
    where = array("I", (0, 0, 0, 0))
    job: Any = (_single(cells, code, table, lone_float, where, abs, 0, 0), where) + guards

    @micropython.viper
    def run_many(x, y, shared, rows) -> int:
        step = job[0]
        place = ptr32(job[1])
        disable = job[2]
        enable = job[3]
        masked = int(disable if 1 else 0) & 1 ^ 1
        accepted = last = at = 0
        for row in range(int(rows)):
            if masked:
                state = disable()
            place[at] = row
            place[at + 1] = int(rows if 1 else 0) >> 1
            place[at + 2] = int(shared if 1 else 0)
            place[at + 3] = int(shared if 1 else 0) >> 16 >> 16
            status = step(x, y)
            if masked:
                enable(state)
            last = int(status if 1 else 0)
            accepted += last & 1 ^ 1  # True is no small int
        return accepted if accepted else 0 - (last >> 1)

    return run_many


def bind_value(
    cells: "array[float]", code: "array[int]", refuse: "Callable[[int], Any]"
) -> "Callable[[Any], float]":
    """The program stores into a new float, which nothing else has seen yet."""
    run, zero = bind(cells, code, refuse, True, False, _FLOAT_KIND), 0.0

    @micropython.viper
    def value(x):
        result = -zero
        run(x, result)
        return result

    return value
