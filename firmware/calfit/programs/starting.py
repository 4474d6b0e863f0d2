"""Checks the arguments of a new fit, and fills in its cells."""

from calfit.errors import CalibrationError
from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program

if False:
    from array import array
    from collections.abc import Sequence
    from typing import Any

    from calfit.programs.state import State
    from calfit.terms import Basis


def options_of(
    ranges: "Any", weighted: bool, forget: float, ridge: float, prior: "Any"
) -> list[str]:
    """Check the arguments of a new fit, and name those that its programs depend on."""
    if not 0 < forget <= 1:
        raise CalibrationError("forget must be above 0 and at most 1, such as 0.99")
    if not 0 <= ridge < 1e30 or (prior and not ridge):
        raise CalibrationError("ridge must be a number above 0, and a prior needs it")
    if prior and not hasattr(prior, "predict_into"):
        raise CalibrationError("the prior must be a Model, such as Model.load(path)")
    wishes = (
        ("ranged", ranges is not None),
        ("weighted", weighted),
        ("forgetting", forget != 1),
        ("ridge", ridge),
        ("prior", prior),
    )
    return [name for name, wanted in wishes if wanted]


def start(
    memory: Memory, state: "State", ranges: "Any", forget: float, ridge: float, prior: "Any"
) -> None:
    record = state.record
    do = Program(memory)
    do("load", range(state.forget, state.ridge + 1))
    # Ranges that the first value will replace.
    for low, high in ((record.low, record.high), (state.term_low, state.term_high)):
        do("power2", low, memory.constant(990))
        do("subtract", high, ZERO, low)
    if not state.basis.intercept:
        do("copy", state.filled[-1:], ONE)
    do.bind()((forget, ridge), None)
    if ranges is not None:
        memory.write(record.origins, _middles(state.basis, ranges))
    if prior:
        from calfit.derived.snapshot import Snapshot
        from calfit.derived.units import as_prior

        values = Snapshot(state.basis, memory.read(record.cells))
        as_prior(prior.snapshot(), values)
        memory.write(record.cells, values.read(record.cells))


def _middles(basis: "Basis", ranges: "Sequence[Any]") -> "array[float]":
    """The shifted variables, at the middle of each input's (low, high)."""
    from calfit.programs.predicting import variables_at

    do = Program(Memory())
    count = len(basis.inputs)
    middle, high = do.memory.take(count), do.memory.take(count)
    cells = do.memory.take(len(basis.variables))
    do("load", middle)
    do("load", high, 1)
    do("add", middle, middle, high)
    do("multiply", middle, middle, do.memory.constant(0.5))
    variables = variables_at(do, basis, middle)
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
