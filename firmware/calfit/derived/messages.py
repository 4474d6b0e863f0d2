"""The words for each refusal, with the term at fault and the remedy."""

import calfit.refusals as refusals
from calfit.kernel import NOT_FINITE, WRONG_SIZE, WRONG_TYPE

if False:
    from calfit.programs.state import State
    from calfit.refusals import Refusal

_REJECTIONS = {
    WRONG_SIZE: "the wrong number of values",
    WRONG_TYPE: "something other than numbers in a list, tuple or array",
    NOT_FINITE: "a value or term that is not finite",
    refusals.BAD_WEIGHT: "a weight that is not above zero",
}


def rejection(status: int) -> str:
    return _REJECTIONS.get(status, "")


def explain(state: "State", refusal: "Refusal", last_rejection: str) -> str:
    from calfit.derived.findings import load_cell_advice

    basis = state.basis
    reason, index = refusal.status & -64, refusal.status & 63
    terms = basis.labels()
    pooled = "points" in basis.options
    if pooled and len(basis.inputs) > 1 and reason in (refusals.DEPENDENT, refusals.TOO_FEW_DIGITS):
        return (
            f"the points do not determine the term '{terms[index]}': vary each input on its own,"
            " as by loading each corner of a platform, or use fewer terms"
            + load_cell_advice(basis.fields)
        )
    if pooled and reason == refusals.TOO_FEW_SAMPLES and refusal.samples:
        return (
            f"too few distinct reference values: {refusal.samples}, where this curve needs"
            f" {len(terms)}. The readings at one reference make one point, even if its meter"
            " jitters: add other references, or use fewer terms" + load_cell_advice(basis.fields)
        )
    if reason == refusals.DEPENDENT:
        return (
            f"the term '{terms[index]}' depends on the terms before it, in these samples:"
            " drop it, or add samples that vary it on its own"
        )
    if reason == refusals.TOO_FEW_DIGITS:
        could_help = basis.shifted and "ranged" not in basis.options
        hint = "declare the inputs' ranges, " if could_help else ""
        return (
            f"the term '{terms[index]}' is so close to the terms before it that too few digits"
            f" can be trusted: {hint}drop it, or spread the samples more widely"
        )
    if reason == refusals.TOO_FEW_SAMPLES:
        text = f"too few samples: {refusal.samples}, where {', '.join(terms)} need"
        text += f" {1 if state.record.penalties else len(terms)}. Add samples, or use fewer terms"
        if refusal.rejected:
            text += f". {refusal.rejected} were rejected"
        if last_rejection:
            text += ", the last for " + last_rejection
        elif refusal.rejected and not refusal.rejection:
            text += " by add_many, which takes two flat arrays, lists or tuples with equal rows"
        return text
    if reason == refusals.CONSTANT:
        if index < len(basis.inputs):
            return f"the input '{basis.inputs[index]}' is constant: vary it, or leave it out"
        name = basis.outputs[index - len(basis.inputs)]
        return f"the output '{name}' is constant: take samples at other reference values"
    if reason == refusals.TOO_FEW_REFERENCES:
        zero = int(not basis.intercept)
        return (
            f"too few distinct reference values of '{', '.join(basis.outputs)}':"
            f" {refusal.references - zero}, where {', '.join(terms)} need"
            f" {len(state.seen) - zero}{' besides zero' * zero}."
            " Repeated readings do not count: add other references, or use fewer terms"
        )
    if reason == refusals.STUCK:
        name = (terms[basis.intercept :] + basis.outputs)[index]
        return (
            f"'{name}' has barely moved on its own in the samples that are still remembered: keep"
            " the last model until it does, or if a spike has widened its range, gate it and start"
            " a new fit"
        )
    if reason == refusals.MISFIT:
        return (
            "the samples that are still remembered agree far less than usual, as when the sensor or"
            " the reference is frozen: keep the last model until they do, or if the sensor has"
            " become noisier for good, start a new fit"
        )
    if reason == refusals.BUSY:
        return "this fit is being solved already, by the code that was interrupted"
    if reason == refusals.OTHER_MODEL:
        return "the model belongs to another kind of fit: take one from new_model()"
    return "the samples are too large or too small to solve for: rescale them"
