"""What the samples must show before they are solved for."""

from calfit import formula
from calfit.refusals import CONSTANT, TOO_FEW_REFERENCES, TOO_FEW_SAMPLES

if False:
    from calfit.basis import Record
    from calfit.fit import Fit
    from calfit.kernel.program import Program


def check(do: "Program", fit: "Fit", record: "Record") -> None:
    basis = fit.basis
    size = len(basis.terms) + basis.intercept
    do.require(record.samples, do.memory.constant(1 if record.penalties else size), TOO_FEW_SAMPLES)
    # An earlier calibration, or the zero that a lone term goes through, supplies a second point.
    for column in range(len(record.low) if size > 1 and not record.spreads else 0):
        if column >= len(basis.inputs) or formula.uses(basis, column):
            do("subtract", do.flag, record.high[column], record.low[column])
            with do.unless(do.flag):
                do("halt", CONSTANT + column)
    if fit.references:
        fit.references.check(do, TOO_FEW_REFERENCES)
