"""Builds a fit's programs. A board unloads this module once the fit is made."""

import gc
import sys

from calfit import CalibrationError, formula, refusals, solver
from calfit.basis import Basis, Record
from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Sequence
    from typing import Any

    from calfit.fit import Fit
    from calfit.model import Model


def create(
    fit: "Fit",
    inputs: "int | str | Sequence[str]",
    outputs: "int | str | Sequence[str]",
    degree: int,
    intercept: bool,
    terms: str | None,
    ranges: "Sequence[Any] | None",
    weighted: bool,
    forget: float,
    ridge: float,
    prior: "Model | None",
) -> None:
    """Check the user's arguments, and make an empty fit of them."""
    inputs = formula.names(inputs, "x", formula.MAX_TERMS - 1)
    outputs = formula.names(outputs, "y", formula.MAX_OUTPUTS)
    if terms is None:
        text = formula.polynomial(len(inputs), degree, intercept)
    elif degree != 1:
        raise CalibrationError("give a degree or terms, not both")
    else:
        from calfit.notation import canonical

        text = canonical(terms, inputs, outputs, intercept)
    if not 0 < forget <= 1:
        raise CalibrationError("forget must be above 0 and at most 1, such as 0.99")
    if not 0 <= ridge < 1e30 or (prior and not ridge):
        raise CalibrationError("ridge must be a number above 0, and a prior needs it")
    options = (
        ("ranged", ranges is not None),
        ("weighted", weighted),
        ("forgetting", forget != 1),
        ("ridge", ridge),
        ("prior", prior),
    )
    fit._build({
        "recipe": fit.recipe,
        "inputs": "\t".join(inputs),
        "outputs": "\t".join(outputs),
        "terms": text,
        "options": " ".join(name for name, chosen in options if chosen),
    })  # fmt: skip
    _start(fit, forget, ridge)
    if ranges is not None:
        from calfit.ranges import origins

        fit.memory.write(fit.live.origins, origins(fit.basis, ranges))
    if prior:
        from calfit.ridge import adopt

        adopt(fit, prior)


def _start(fit: "Fit", forget: float, ridge: float) -> None:
    do = Program(fit.memory)
    do("load", range(fit.forget, fit.ridge + 1))
    for holder in (fit.live, fit._drift):
        if holder:  # a range that the first value will replace
            do("power2", holder.low, fit.memory.constant(990))
            do("subtract", holder.high, ZERO, holder.low)
    do.bind()((forget, ridge), None)


def build(fit: "Fit", fields: dict[str, str]) -> None:
    """Lay out the memory and build the programs, for a new fit or a loaded one."""
    if sys.implementation.name == "micropython":
        gc.collect()  # or what lasts would be scattered among garbage, and fragment the heap
    fit._fields = fields
    fit.basis = basis = Basis(fields)
    fit.memory = memory = Memory()
    fit.weighted = "weighted" in basis.options
    fit.rejected = fit.rejection = 0
    fit._solving = [False]  # setting an attribute would take ten times as long
    fit._refusal = refusals.Refusal(fit, 0)

    fit.live = Record(basis, memory)
    fit.forget, fit.ridge = memory.take(2)
    needed = 0 if "ridge" in basis.options else fit._references_needed()
    fit.references = fit._drift = fit._tiers = None
    if needed > 2 * basis.intercept:  # the check for a constant output makes sure of two
        from calfit.references import References

        fit.references = References(memory, needed, not basis.intercept)
    if "forgetting" in basis.options:
        from calfit.drift import Drift

        fit._drift = Drift(fit)
    elif max(map(len, basis.terms)) > 1:
        from calfit.tiers import Tiers

        fit._tiers = Tiers(memory, fit.live)
    fit._reserve()
    fit._state = range(fit.live.cells.start, memory.used)

    # Unless samples are weighted or fade, the first sum counts them.
    fit._weight = memory.constant(1) if fit.weighted else fit._own_weight()
    counted = fit._weight != ONE or fit._drift
    fit._count = fit.live.samples if counted else fit.live.sums[0]
    fit._sample = memory.take(len(fit.live.low))
    fit._row = memory.take(fit.live.width)
    fit._scratch = memory.take(2 * fit.live.width)[0]
    memory.write(fit._row[0], 1)

    do = Program(memory)
    fit._take(do, fit._sample[: len(basis.inputs)], fit._sample[len(basis.inputs) :])
    fit.add = do.bind(fit._reject)
    fit._add_rows = do.bind(many=True)
    if fit.weighted:
        from calfit.weights import Weights

        Weights(fit, fit._weight)
    _build_solve(fit)


def _build_solve(fit: "Fit") -> None:
    """Copy the sums at one moment, solve the copy, and hand over the result at one moment."""
    basis, memory = fit.basis, fit.memory
    frozen = Record(basis, memory)
    do = Program(memory)
    fit._copy_sums(do, frozen)
    fit._freeze = do.bind()
    do = Program(memory)
    do.flag = memory.take(1)[0]
    fit._check(do, frozen)
    upper = [frozen.row(at) for at in range(1 - basis.intercept, len(basis.terms) + 1)]
    if frozen.penalties:
        from calfit.ridge import penalise

        upper = penalise(do, fit, frozen, upper)
    solver.solve(do, upper, frozen.coefficients)
    fit._solve = do.bind(fit._refuse, False)
    do = Program(memory)
    do("store", frozen.cells)
    fit._publish = do.bind(fit._refuse)


def accumulate(fit: "Fit", do: Program, x: range, y: range) -> None:
    """Whatever can fail comes before the update, so a bad sample changes nothing."""
    basis, live = fit.basis, fit.live
    row = fit._row
    terms, outputs = row[1 : -len(y)], row[-len(y) :]
    variables = basis.evaluate(do, x)
    target: int | range = y
    if basis.transform:
        from calfit.functions import transform

        target, slope = transform(do, basis.transform, y[0])
    with do.unless(fit._count):  # the first sample is the origin
        if "ranged" not in basis.options:
            for at in basis.shifted:
                do("copy", live.origins[at], variables[at])
        do("copy", live.output_origins, target if basis.intercept else ZERO)
    basis.multiply(do, variables, live.origins, terms)
    do("subtract", outputs, target, live.output_origins)
    if basis.centred:
        with do.unless(fit._count):
            for at in basis.centred:
                do("copy", live.term_origins[at], terms[at])
        basis.centre(do, live.term_origins, terms)
    fit._finish_row(do, row)

    if fit._weight != ONE or basis.transform:
        from calfit import weights

        row, root = weights.weigh(do, row, fit._weight)
        extra = weights.in_units(do, live, row, root, slope, y[0]) if basis.transform else ()
    else:
        extra = ()
    for sums, vector in ((live.sums, row),) + extra:
        do("update", sums[: len(vector)], vector, fit._scratch)
    do("widen", live.low, fit._sample, live.high)
    if fit._count == live.samples:
        counts = range(live.samples, live.remembered + 1)
        do("add", counts, counts, ONE)
    if fit._drift:
        fit._drift.fade(do, terms)
    if fit._tiers:
        fit._tiers.carry(do, fit._count)
    if fit.references:
        fit.references.note(do, y)
