"""Spells a kernel program as one Python function, which gives the same bits several times faster.

A fit that pools branches too often for `columnwise`, and most of the kernel's time goes on decoding
instructions. Arithmetic is written out for the usual case of numbers well within the kernel's
limits. Any other row is undone and left to the kernel, and so is any rarer operation.
"""

import math
from array import array
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from calfit_host.analysis.columnwise import RESULT_LIMITS, Instruction

Row = Sequence[Sequence[float]]  # the values of each port

_EXACT = {
    "copy": "{a}",
    "min": "{b} if {a} >= {b} else {a}",
    "max": "{a} if {a} >= {b} else {b}",
    "step": "{a} >= {b}",
}
_ROUNDED = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_PRODUCTS = {"add_product": "+", "subtract_product": "-"}
_CHECK = "if v and not {!r} <= abs(v) < {!r}: return False".format(*RESULT_LIMITS)


def compiled(
    code: Sequence[Instruction], cells: "array[float]", singly: Callable[[int], Callable[..., Any]]
) -> Callable[[Row], bool]:
    """A function that runs a row with success, or else changes nothing. `singly` has the kernel
    bind the one instruction at an index.
    """
    names: dict[str, Any] = {"c": cells, "ldexp": math.ldexp, "floor": math.floor}

    def lines(at: int, stop: int, indent: str) -> Iterator[str]:
        yield indent + "pass"
        while at < stop:
            instruction, at = code[at], at + 1
            if instruction.name == "skip":
                yield f"{indent}if not c[{instruction.a}]:"
                end = at + instruction.target // 2
                yield from lines(at, end, indent + " ")
                at = end
            elif spelt := list(_spelt(instruction)):
                yield from (indent + line for line in spelt)
            else:
                names[f"kernel{at}"] = singly(at - 1)
                yield f"{indent}if not kernel{at}(None, None): return False"

    exec("\n".join(["def program(ports):", *lines(0, len(code), " ")]), names)
    program = names["program"]

    def run(row: Row) -> bool:
        before = cells[:]
        try:
            if program(row):
                return True
        except (ArithmeticError, ValueError, IndexError):  # the last two from ports of other sizes
            pass
        cells[:] = before
        return False

    return run


def _spelt(instruction: Instruction) -> Iterator[str]:
    """Nothing for a rare operation. Adding 0.0 makes a negative zero a plain one."""
    name, length, target, target_step, a, a_step, b, b_step = instruction
    if name == "halt":
        yield f"return {not target}"
    elif name == "load":
        yield f"{''.join(f'x{at}, ' for at in range(length))}= ports[{a}]"
        for at in range(length):
            yield from (f"v = x{at}", _CHECK)
            yield f"c[{target + at}] = v + 0.0"
    elif (
        name == "copy" and length > 1 and target_step == a_step == 1 and not 0 < target - a < length
    ):
        yield f"c[{target}:{target + length}] = c[{a}:{a + length}]"
    else:
        for at in range(length):
            cells = target + at * target_step, a + at * a_step, b + at * b_step
            result, left, right = (f"c[{cell}]" for cell in cells)
            if name in _EXACT:
                yield f"{result} = {_EXACT[name].format(a=left, b=right)}"
            elif name in _ROUNDED:
                yield from (f"v = {left} {_ROUNDED[name]} {right}", _CHECK, f"{result} = v + 0.0")
            elif name == "power2":
                yield from (f"v = ldexp(1, floor({left}))", _CHECK, f"{result} = v")
            elif name in _PRODUCTS:
                yield from (f"v = {left} * {right}", _CHECK, f"v = {result} {_PRODUCTS[name]} v")
                yield from (_CHECK, f"{result} = v + 0.0")
