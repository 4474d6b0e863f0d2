"""Ridge: a penalty on each coefficient's distance from zero, or from an earlier calibration.

The penalty is `ridge * variance` of the user's own term, which is what standardising the terms
would give. The intercept goes free.
"""

from calfit import CalibrationError
from calfit.model import Model
from calfit.spread import STILL, variances

if False:
    from calfit.basis import Record
    from calfit.fit import Fit
    from calfit.kernel.program import Program


def penalise(do: "Program", fit: "Fit", frozen: "Record", upper: list[range]) -> list[range]:
    """A copy of the system with the penalties added. `frozen.coefficients` is the target."""
    spreads = variances(do, frozen)
    do("multiply", frozen.penalties, frozen.spreads or spreads, fit.ridge)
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
    for at, penalty in enumerate(frozen.penalties, int(fit.basis.intercept)):
        do("add", copies[at][0], copies[at][0], penalty)
        for side, target in zip(copies[at][-len(frozen.coefficients) :], frozen.coefficients):
            do("add_product", side, penalty, target[at])
    return copies


def adopt(fit: "Fit", prior: Model) -> None:
    """Pull towards a prior's coefficients. The variances are the prior's too: a term that the
    few new samples hardly vary must not become cheap to change.
    """
    from calfit import units
    from calfit.double import pack

    _require_alike(fit, prior)
    live, memory = fit.live, fit.memory
    for cells, coefficients in zip(live.coefficients, units.coefficients(prior)):
        memory.write(cells, pack(coefficients))
    memory.write(live.low, prior.memory.read(prior.record.low))
    memory.write(live.high, prior.memory.read(prior.record.high))
    if prior.record.spreads:  # it was refined in its turn, from a few samples
        memory.write(live.spreads, prior.memory.read(prior.record.spreads))
    else:
        memory.write(live.spreads, pack(units.variances(prior)))


def _require_alike(fit: "Fit", prior: Model) -> None:
    if not isinstance(prior, Model):
        raise CalibrationError("the prior must be a Model, such as Model.load(path)")
    theirs, ours = prior.basis, fit.basis
    if theirs.fields["terms"] != ours.fields["terms"] or len(prior.record.low) != len(fit.live.low):
        raise CalibrationError(
            f"the prior has the terms {theirs.fields['terms']}, but this fit has"
            f" {ours.fields['terms']}: they must be the same, with as many inputs and outputs"
        )
    for old, new in ((theirs.inputs, ours.inputs), (theirs.outputs, ours.outputs)):
        if any(name in old and name != other for name, other in zip(new, old)):
            raise CalibrationError(f"the prior has {', '.join(old)}: give them in that order")
