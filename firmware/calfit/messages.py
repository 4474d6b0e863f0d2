"""The words for each refusal: the term at fault, and the remedy."""

from calfit import formula, refusals
from calfit.kernel import NOT_FINITE, WRONG_SIZE, WRONG_TYPE

if False:
    from calfit.fit import Fit

_REJECTIONS = {
    WRONG_SIZE: "the wrong number of values",
    WRONG_TYPE: "something other than numbers in a list, tuple or array",
    NOT_FINITE: "a value or term that is not finite",
    refusals.BAD_WEIGHT: "a weight that is not above zero",
}


def explain(fit: "Fit", status: int) -> str:
    basis = fit.basis
    reason, index = status & -64, status & 63
    terms = formula.labels(basis)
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
        text = f"too few samples: {fit.samples}, where {', '.join(terms)} need"
        text += f" {1 if fit.live.penalties else len(terms)}. Add samples, or use fewer terms"
        if fit.rejected:
            text += f". {fit.rejected} were rejected"
        if fit.rejection in _REJECTIONS:
            text += ", the last for " + _REJECTIONS[fit.rejection]
        elif fit.rejected and not fit.rejection:
            text += " by add_many, which takes two flat arrays, lists or tuples with equal rows"
        return text
    if reason == refusals.CONSTANT:
        if index < len(basis.inputs):
            return f"the input '{basis.inputs[index]}' is constant: vary it, or leave it out"
        name = basis.outputs[index - len(basis.inputs)]
        return f"the output '{name}' is constant: take samples at other reference values"
    if reason == refusals.TOO_FEW_REFERENCES and fit.references:
        return (
            f"too few distinct reference values of '{', '.join(basis.outputs)}':"
            f" {fit.references.count()}, where {', '.join(terms)} need"
            f" {fit.references.needed}{'' if basis.intercept else ' besides zero'}."
            " Repeated readings do not count: add other references, or use fewer terms"
        )
    if reason == refusals.STUCK:
        return (
            f"the term '{terms[index + basis.intercept]}' has barely moved in the samples that are"
            " still remembered: keep the last model until it does, or if a spike has widened its"
            " range, gate the input and start a new fit"
        )
    if reason == refusals.BUSY:
        return "this fit is being solved already, by the code that was interrupted"
    if reason == refusals.OTHER_MODEL:
        return "the model belongs to another kind of fit: take one from new_model()"
    return "the samples are too large or too small to solve for: rescale them"
