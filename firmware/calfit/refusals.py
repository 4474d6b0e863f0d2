"""The checks that a fit must pass before it is solved, and the words for each failure."""

from calfit import CalibrationError, formula
from calfit.kernel import FLAG, NOT_FINITE, WRONG_SIZE, WRONG_TYPE, Program
from calfit.solver import SMALL_PIVOT

if False:
    from calfit.basis import Record
    from calfit.fit import Fit

# Statuses. The number of a column or a term is added to some, so they lie 64 apart.
TOO_FEW_SAMPLES = 128
CONSTANT = 192
TOO_FEW_REFERENCES = 256
STUCK = 320
BUSY = 384
OTHER_MODEL = 448
BAD_WEIGHT = 512
RECIPE = 576  # and up

_DEPENDENT = 1e-26  # a squared pivot this small is rounding noise
_REJECTIONS = {
    WRONG_SIZE: "the wrong number of values",
    WRONG_TYPE: "something other than numbers in a list, tuple or array",
    NOT_FINITE: "a value or term that is not finite",
    BAD_WEIGHT: "a weight that is not above zero",
}


class Refusal(CalibrationError):
    """Made beforehand, to be raised while the heap is locked. Its text is made on demand."""

    fit: "Fit"
    status: int

    def __str__(self) -> str:
        return self.fit.explain(self.status)

    def __repr__(self) -> str:
        return "CalibrationError: " + str(self)


def samples_needed(fit: "Fit") -> int:
    basis = fit.basis
    return 1 if "ridge" in basis.options else len(basis.terms) + basis.intercept


def check(do: Program, fit: "Fit", record: "Record") -> None:
    basis = fit.basis
    do.require(record.samples, do.memory.constant(samples_needed(fit)), TOO_FEW_SAMPLES)
    # An earlier calibration, or the zero that a lone term goes through, supplies what is missing.
    if "prior" in basis.options or len(basis.terms) + basis.intercept == 1:
        return
    for column in range(len(record.low)):
        if column >= len(basis.inputs) or formula.uses(basis, column):
            do("subtract", FLAG, record.high[column], record.low[column])
            with do.unless(FLAG):
                do("halt", CONSTANT + column)
    if fit.references:
        fit.references.check(do, TOO_FEW_REFERENCES)


def explain(fit: "Fit", status: int) -> str:
    basis = fit.basis
    reason, index = status & -64, status & 63
    terms = formula.labels(basis)
    if reason == SMALL_PIVOT:
        if fit.memory.cells[fit.last_pivot] < _DEPENDENT:
            return (
                f"the term '{terms[index]}' depends on the terms before it, in these samples:"
                " drop it, add samples that vary it on its own, or use ridge"
            )
        hint = "" if "ranged" in basis.options else "declare the inputs' ranges, "
        return (
            f"the term '{terms[index]}' is so close to the terms before it that too few digits"
            f" can be trusted: {hint}drop it, or spread the samples more widely"
        )
    if reason == TOO_FEW_SAMPLES:
        text = f"too few samples: {fit.samples}, where {', '.join(terms)} need"
        text += f" {samples_needed(fit)}. Add samples, or use fewer terms"
        if fit.rejected:
            text += f". {fit.rejected} were rejected"
        if fit.rejection in _REJECTIONS:
            text += ", the last for " + _REJECTIONS[fit.rejection]
        return text
    if reason == CONSTANT:
        if index < len(basis.inputs):
            return f"the input '{basis.inputs[index]}' is constant: vary it, or leave it out"
        name = basis.outputs[index - len(basis.inputs)]
        return f"the output '{name}' is constant: take samples at other reference values"
    if reason == TOO_FEW_REFERENCES and fit.references:
        return (
            f"too few distinct reference values of '{', '.join(basis.outputs)}':"
            f" {fit.references.count()}, where {', '.join(terms)} need"
            f" {len(fit.references.seen)}. Repeated readings do not count: add other references,"
            " or use fewer terms"
        )
    if reason == STUCK:
        return (
            f"the term '{terms[index + basis.intercept]}' has barely moved in the samples that are"
            " still remembered: keep the last model until it does"
        )
    if reason == BUSY:
        return "this fit is being solved already, by the code that was interrupted"
    if reason == OTHER_MODEL:
        return "the model belongs to another kind of fit: take one from new_model()"
    return "the samples are too large or too small to solve for: rescale them"
