"""A program as text, to read in a failing test or to assert on."""

from contextlib import contextmanager
from unittest import mock

from calfit import kernel
from calfit.kernel import program

_UNARY = ("copy", "sqrt", "exponent", "power2")


@contextmanager
def bound_code():
    """Yields a list that gets the code of each program that is bound meanwhile."""
    program.require()
    found, bind = [], kernel.backend.bind

    def noting(cells, code, *rest):
        found.append(code)
        return bind(cells, code, *rest)

    with mock.patch.object(kernel.backend, "bind", noting):
        yield found


def names_in(*layouts):
    """By cell number, for the cells that a `Record` or a `State` names."""
    names = {kernel.ZERO: "0", kernel.ONE: "1", kernel.FLAG: "flag"}
    for layout in layouts:
        for name, cells in vars(layout).items():
            if isinstance(cells, range) and name != "cells":
                names |= {cell: f"{name}[{at}]" for at, cell in enumerate(cells)}
            elif isinstance(cells, int) and name != "width":
                names[cells] = name
    return names


def disassemble(code, names=None):
    """A line for each instruction, indented under the `unless` that may pass over it."""
    names, lines, ends = names or {}, [], []

    def operand(offset, step):
        name = names.get(offset // 8, f"#{offset // 8}")
        return name + ("" if count == 1 or not step else ".." if step == 8 else f"..by {step // 8}")

    for at in range(0, len(code), 8):
        name, count = kernel.backend.OPERATIONS[code[at]], code[at + 1]
        target, a, b = (operand(*code[at + part : at + part + 2]) for part in (2, 4, 6))
        indent = "  " * sum(end > at for end in ends)
        if name == "skip":
            text = f"unless {a}:"
            ends.append(at + 8 + code[at + 2] // 2)
        elif name == "halt":
            text = f"halt {code[at + 2] // 8}"
        elif name in ("load", "store"):
            text = f"{name} {target}, port {code[at + 4] // 8}"
        elif name == "polynomial":
            base, y, origin, x, constant, first = (
                operand(word, 0) for word in code[at + 2 : at + 8]
            )
            text = f"{y} = {base} + {constant} + {first} * ({x} - {origin})"
        else:
            text = f"{name} {', '.join([target, a] if name in _UNARY else [target, a, b])}"
        lines.append(indent + text + (f"  x{count}" if count > 1 else ""))
    return lines
