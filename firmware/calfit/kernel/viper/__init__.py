"""The kernel in viper, with integers only, for any chip that has a native code emitter.

The code behaves alike on 32- and 64-bit words, and keeps to these rules:

- A typed argument costs more than an addition of doubles, so handlers pass machine words as
  they are. A conditional takes the type of its last branch, so `word if 1 else ...` relabels a
  word as an object, and `argument if 1 else 0` relabels it back.
- A pointer is read as `p[1] << 16 << 16 | p[0]`; a 32-bit chip shifts the upper half out.
- A function reads no global, which would cost it an exception frame, and stays below 2 KB,
  the reach of a jump on armv6m up to MicroPython 1.25.
- Some releases miscompile `-x`, `~x`, a store at a constant index, and an index held in one of
  the first three locals. Hence `0 - x`, `x ^ -1`, and the variables `lo` and `hi`.
"""

import sys

import micropython
from micropython import const

from calfit.kernel import KINDS, TYPES
from calfit.kernel.viper import arithmetic, ports

if False:
    from array import array
    from collections.abc import Callable
    from typing import Any

_SKIP = const(1)
_STORE = const(3)
_TRUE = const(0x1E)

# Words of a job on a 32-bit chip. It is (cells, code, table, step, refuse, disable, enable).
_STEP = const(5)
_DISABLE = const(7)
_ENABLE = const(8)

_FLOAT_KIND = KINDS[ord("d" if float(1 << 24) + 1 > 1 << 24 else "f")]
_PORT_TOOLS = TYPES + (KINDS, _FLOAT_KIND, ports.count_digits(1 << 63))
# `execute` and `arithmetic.combine` know the places of the first eleven.
OPERATIONS = (
    "halt", "skip", "load", "store", "add_product", "subtract_product", "update", "pivot", "add",
    "subtract", "multiply", "widen", "divide", "sqrt", "exponent", "power2", "copy", "min", "max",
    "step", "search", "sort",
)  # fmt: skip
pending = set(OPERATIONS)
_table: "tuple[Any, ...]" = (None,) * (2 * len(OPERATIONS))
_short_cut: "Any" = None


def _provide(names: str, handler: object, argument: object = None) -> None:
    """The table has each operation's handler, and that handler's last argument."""
    global _table
    for name in names.split():
        at = 2 * OPERATIONS.index(name)
        _table = _table[:at] + (handler, argument) + _table[at + 2 :]
        pending.discard(name)


_provide("halt skip", None)
_provide("load", ports.transfer, _PORT_TOOLS + (ports.load, ports.load_long))
_provide("store", ports.transfer, _PORT_TOOLS + (ports.store,))
_provide("add subtract multiply add_product subtract_product", arithmetic.combine, arithmetic.add)
_provide("copy", arithmetic.choose, arithmetic.COPY)
_provide("min", arithmetic.choose, arithmetic.MIN)
_provide("max", arithmetic.choose, arithmetic.MAX)
_provide("step", arithmetic.choose, arithmetic.STEP)


def load(name: str) -> None:
    """An ESP32 has little RAM that can hold machine code, so the rest waits until it is needed."""
    global _short_cut
    if name in ("update", "pivot", "widen"):
        from calfit.kernel.viper import counts, matrix

        _short_cut = counts, matrix
        _provide("update", matrix.update, (matrix.accumulate, arithmetic.combine, arithmetic.add))
        _provide("pivot", matrix.pivot)
        _provide("widen", matrix.widen)
    elif name in ("search", "sort"):
        from calfit.kernel.viper import searching

        _provide("search", searching.search)
        _provide("sort", searching.sort)
    else:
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


@micropython.viper
def execute(job, x, y, shared, row, rows):
    """Run a program once, and return its status."""
    width = 1  # of a pointer, in 32-bit words
    if width << 16 << 16:
        width = 2
    p = ptr32(int(job if 1 else 0) + (width << 3))
    q = ptr32((p[1] << 16 << 16 | p[0]) + width * 12)
    cells = q[1] << 16 << 16 | q[0]
    p = ptr32(int(p) + (width << 2))
    q = ptr32((p[1] << 16 << 16 | p[0]) + width * 12)
    code = ptr16(q[1] << 16 << 16 | q[0])
    p = ptr32(int(p) + (width << 2))
    table = (p[1] << 16 << 16 | p[0]) + (width << 3)
    while True:
        operation = code[0]
        if operation > _SKIP:
            count = code[1]
            if operation > _STORE:
                a = cells + code[4] if 1 else ...
                b = cells + code[6] if 1 else ...
                instruction = code if 1 else ...
            elif code[4] > 8:
                a = shared
                b = 0 if 1 else ...
                instruction = count if 1 else ...
            else:  # a port, the index of the row's first item, and the length it must have
                a = y if code[4] else x
                b = (int(row if 1 else 0) >> 1) * count if 1 else ...
                instruction = (int(rows if 1 else 0) >> 1) * count if 1 else ...
            p = ptr32(table + (operation * width << 3))
            q = ptr32(int(p) + (width << 2))
            status = (p[1] << 16 << 16 | p[0] if 1 else ...)(
                cells + code[2] if 1 else ...,
                a,
                b,
                count if 1 else ...,
                instruction,
                q[1] << 16 << 16 | q[0] if 1 else ...,
            )
            if int(status if 1 else 0) >> 1:
                return status
        elif not operation:
            status = code[2] >> 2 | 1 if 1 else ...
            return status
        elif ptr32(cells + code[4])[1]:
            code = ptr16(int(code) + code[2])
        code = ptr16(int(code) + 16)


def bind(
    cells: "array[float]",
    code: "array[int]",
    refuse: "Callable[[int], Any]",
    atomic: bool,
    many: bool,
) -> "Callable[..., Any]":
    job: tuple[Any, ...] = (cells, code, _table)
    step = execute
    plan = _short_cut and _short_cut[0].plan(cells, code, OPERATIONS)
    if plan:
        counts, matrix = _short_cut
        tools = (counts.gather, plan, ports.transfer, matrix.accumulate, matrix.widen, execute, job)
        job, step = (cells, plan, _PORT_TOOLS + tools), counts.execute
    job += (step, refuse) + (_GUARDS if atomic else (0, 0))

    @micropython.viper
    def run(x, y):
        p = ptr32(job if 1 else 0)
        width = 1
        if width << 16 << 16:
            state = job[5] and job[5]()
            status = job[3](job, x, y, 0, 0, 1)
            if state:
                job[6](state)
        elif p[_DISABLE] & 1:
            status = (p[_STEP] if 1 else ...)(job, x, y, 0, 0, 1)
        else:
            state = (p[_DISABLE] if 1 else ...)()
            status = (p[_STEP] if 1 else ...)(job, x, y, 0, 0, 1)
            (p[_ENABLE] if 1 else ...)(state)
        if int(status if 1 else 0) >> 1:
            return job[4](status)
        status = _TRUE if 1 else ...
        return status

    @micropython.viper
    def run_many(x, y, shared, rows) -> int:
        step = job[3]
        disable = job[5]
        enable = job[6]
        masked = int(disable if 1 else 0) & 1 ^ 1
        accepted = last = 0
        for row in range(int(rows)):
            if masked:
                state = disable()
            status = step(job, x, y, shared, row, rows)
            if masked:
                enable(state)
            last = int(status if 1 else 0) >> 1
            if not last:
                accepted += 1
        return accepted if accepted else 0 - last

    if many:
        return run_many
    if sys.maxsize >> 32:  # on x86-64, a viper function lets keyword arguments pass unseen
        return lambda __x, __y: run(__x, __y)
    return run
