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
from calfit.kernel.viper import arithmetic, counts, functions, matrix, ports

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
# For each operation, its handler and that handler's last argument. `execute` and
# `arithmetic.combine` know the places of the first eleven.
_TABLE = (
    "halt", None, None,
    "skip", None, None,
    "load", ports.transfer, _PORT_TOOLS + (ports.load, ports.load_long),
    "store", ports.transfer, _PORT_TOOLS + (ports.store,),
    "add_product", arithmetic.combine, arithmetic.add,
    "subtract_product", arithmetic.combine, arithmetic.add,
    "update", matrix.update, (matrix.accumulate, arithmetic.combine, arithmetic.add),
    "pivot", matrix.pivot, None,
    "add", arithmetic.combine, arithmetic.add,
    "subtract", arithmetic.combine, arithmetic.add,
    "multiply", arithmetic.combine, None,
    "widen", matrix.widen, None,
    "divide", functions.divide, None,
    "sqrt", functions.sqrt, None,
    "exponent", functions.exponent, None,
    "power2", functions.power2, None,
    "copy", functions.choose, functions.COPY,
    "min", functions.choose, functions.MIN,
    "max", functions.choose, functions.MAX,
    "step", functions.choose, functions.STEP,
)  # fmt: skip
OPERATIONS = tuple(_TABLE[at] for at in range(0, len(_TABLE), 3))

# Elsewhere, handlers are scheduled between bytecodes, and so never run inside viper code.
_HARD_INTERRUPTS = sys.platform not in ("esp32", "linux", "darwin") and sys.maxsize < 1 << 32


@micropython.viper
def execute(job, x, y, row, rows):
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
    table = (p[1] << 16 << 16 | p[0]) + width * 12
    while True:
        operation = code[0]
        if operation > _SKIP:
            count = code[1]
            if operation > _STORE:
                a = cells + code[4] if 1 else ...
                b = cells + code[6] if 1 else ...
                instruction = code if 1 else ...
            else:  # a port, the index of the row's first item, and the length it must have
                a = y if code[4] else x
                b = (int(row if 1 else 0) >> 1) * count if 1 else ...
                instruction = (int(rows if 1 else 0) >> 1) * count if 1 else ...
            p = ptr32(table + operation * width * 12)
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
    job: tuple[Any, ...] = (cells, code, _TABLE)
    step = execute
    plan = counts.plan(cells, code, OPERATIONS)
    if plan:
        tools = (counts.gather, plan, ports.transfer, matrix.accumulate, matrix.widen, execute, job)
        job, step = (cells, plan, _PORT_TOOLS + tools), counts.execute
    masks: tuple[Any, ...] = (0, 0)
    if atomic and _HARD_INTERRUPTS:
        from machine import disable_irq, enable_irq

        masks = (disable_irq, enable_irq)
    job += (step, refuse) + masks

    @micropython.viper
    def run(x, y):
        p = ptr32(job if 1 else 0)
        width = 1
        if width << 16 << 16:
            status = job[3](job, x, y, 0, 1)
        elif p[_DISABLE] & 1:
            status = (p[_STEP] if 1 else ...)(job, x, y, 0, 1)
        else:
            state = (p[_DISABLE] if 1 else ...)()
            status = (p[_STEP] if 1 else ...)(job, x, y, 0, 1)
            (p[_ENABLE] if 1 else ...)(state)
        if int(status if 1 else 0) >> 1:
            return job[4](status)
        status = _TRUE if 1 else ...
        return status

    @micropython.viper
    def run_many(x, y, rows) -> int:
        step = job[3]
        disable = job[5]
        enable = job[6]
        masked = int(disable if 1 else 0) & 1 ^ 1
        accepted = 0
        for row in range(int(rows)):
            if masked:
                state = disable()
            status = step(job, x, y, row, rows)
            if masked:
                enable(state)
            if not int(status if 1 else 0) >> 1:
                accepted += 1
        return accepted

    if many:
        return run_many
    if sys.maxsize >> 32:  # on x86-64, a viper function lets keyword arguments pass unseen
        return lambda __x, __y: run(__x, __y)
    return run
