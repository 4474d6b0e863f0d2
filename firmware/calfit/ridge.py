"""Ridge: a penalty on each coefficient's distance from zero, or from an earlier calibration.

The penalty is `ridge * variance` of the user's own term, which is what standardising the terms
would give. The intercept goes free.
"""

from calfit import CalibrationError
from calfit.drift import variances

if False:
    from calfit.basis import Record
    from calfit.fit import Fit
    from calfit.kernel.program import Program
    from calfit.model import Model


def penalise(do: "Program", fit: "Fit", frozen: "Record", upper: list[range]) -> list[range]:
    """A copy of the system with the penalties added. `frozen.coefficients` is the target."""
    if "prior" not in fit.basis.options:
        do("multiply", frozen.penalties, variances(do, frozen, len(frozen.penalties)), fit.ridge)
    copies = [do.memory.take(len(row)) for row in upper]
    for copy, row in zip(copies, upper):
        do("copy", copy, row)
    for at, penalty in enumerate(frozen.penalties, int(fit.basis.intercept)):
        do("add", copies[at][0], copies[at][0], penalty)
        for side, target in zip(copies[at][-len(frozen.coefficients) :], frozen.coefficients):
            do("add_product", side, penalty, target[at])
    return copies


def adopt(fit: "Fit", prior: "Model") -> None:
    """Pull towards a prior's coefficients. The variances are the prior's too: a term that the
    few new samples hardly vary must not become cheap to change.
    """
    from calfit import units
    from calfit.double import Double, dot, pack

    live, memory = fit.live, fit.memory
    theirs, ours = prior.basis.fields["terms"], fit.basis.fields["terms"]
    if theirs != ours or len(prior.record.low) != len(live.low):
        raise CalibrationError(
            f"the prior has the terms {theirs}, but this fit has {ours}: they must be the same,"
            " with as many inputs and outputs"
        )
    values = units.Snapshot(prior)
    if not float(values[prior.record.sums[0]]):
        raise CalibrationError("the prior holds no samples to take the terms' spread from")
    terms = range(1, len(live.penalties) + 1)
    covariance = [[values.covariance(i, j) for j in terms] for i in terms]
    ridge = Double(memory.cells[fit.ridge : fit.ridge + 1])
    penalties = []
    for row in units.expansion(values, 1)[1:]:
        penalties.append(ridge * dot(row[1:], [dot(row[1:], line) for line in covariance]))
    memory.write(live.penalties, pack(penalties))
    for cells, coefficients in zip(live.coefficients, units.coefficients(prior)):
        memory.write(cells, pack(coefficients))
    memory.write(live.low, prior.memory.read(prior.record.low))
    memory.write(live.high, prior.memory.read(prior.record.high))
