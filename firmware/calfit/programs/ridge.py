"""Ridge: a penalty on each coefficient's distance from zero, or from an earlier calibration.

The penalty is `ridge * variance` of the user's own term, which is what standardising the terms
would give. The intercept goes free.
"""

if False:
    from calfit.kernel.program import Program
    from calfit.programs.layout import Record
    from calfit.programs.state import State

# A term that varies by less than this share of its usual spread shows mostly its own noise.
STILL = 1 / 16


def penalise(do: "Program", state: "State", frozen: "Record", upper: list[range]) -> list[range]:
    """A copy of the system with the penalties added. `frozen.coefficients` is the target."""
    spreads = _variances(do, frozen)
    do("multiply", frozen.penalties, frozen.spreads or spreads, state.ridge)
    if frozen.spreads:
        # A term that the new samples hardly vary keeps its coefficient, or else enough repeated
        # readings at one reference would outweigh any penalty with nothing but their noise.
        still = do.memory.take(len(frozen.spreads))
        do("multiply", still, frozen.spreads, do.memory.constant(STILL * STILL))
        do("step", still, still, spreads)
        do("multiply", still, still, do.memory.constant(1 << 60))
        do("add_product", frozen.penalties, still, frozen.spreads)
    copies = [do.memory.take(len(row)) for row in upper]
    for copy, row in zip(copies, upper):
        do("copy", copy, row)
    for at, penalty in enumerate(frozen.penalties, int(state.basis.intercept)):
        do("add", copies[at][0], copies[at][0], penalty)
        for side, target in zip(copies[at][-len(frozen.coefficients) :], frozen.coefficients):
            do("add_product", side, penalty, target[at])
    return copies


def _variances(do: "Program", record: "Record") -> range:
    """Of the terms, and then the outputs."""
    result, means = do.memory.take(record.width - 1), do.memory.take(record.width)
    do("divide", means, record.row(0), record.sums[0])
    for at, cell in enumerate(result, 1):
        do("divide", cell, record.row(at)[0], record.sums[0])
        do("subtract_product", cell, means[at], means[at])
    return result
