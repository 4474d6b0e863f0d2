"""Turns the ranges that a user declares into origins."""

from calfit import CalibrationError
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Sequence
    from typing import Any

    from calfit.basis import Basis


def origins(basis: "Basis", ranges: "Sequence[Any]") -> "Any":
    """The shifted variables, at the middle of each input's (low, high)."""
    do = Program(Memory())
    count = len(basis.inputs)
    middle, high = do.memory.take(count), do.memory.take(count)
    cells = do.memory.take(len(basis.variables))
    do("load", middle)
    do("load", high, 1)
    do("add", middle, middle, high)
    do("multiply", middle, middle, do.memory.constant(0.5))
    variables = basis.evaluate(do, middle)
    for at in basis.shifted:
        do("copy", cells[at], variables[at])
    try:
        done = do.bind()([low for low, _ in ranges], [high for _, high in ranges])
    except (TypeError, ValueError):
        done = False
    if not done:
        raise CalibrationError(
            f"ranges needs {count} (low, high), each with a middle at which the terms are finite"
        )
    return do.memory.read(cells)
