"""Builds a fit's programs: take a sample, copy the sums, solve the copy, hand over the result."""

import gc
import sys

from calfit.errors import CalibrationError
from calfit.kernel import ONE, ZERO, array
from calfit.kernel.program import Memory, Program
from calfit.programs.layout import Record, State
from calfit.programs.predicting import centre, multiply, variables_at
from calfit.programs.solver import solve
from calfit.programs.steps import Steps
from calfit.refusals import CONSTANT, TOO_FEW_REFERENCES, TOO_FEW_SAMPLES

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    from calfit.terms import Basis

    Bound = Callable[..., Any]


def options(ranges: "Any", weighted: bool, forget: float, ridge: float, prior: "Any") -> list[str]:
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


class Programs:
    """A fit's programs, bound to its `memory`. `code` is that to add, freeze, solve and publish.

    `state` names the saved cells, `count` is the one that counts samples, and `frozen` holds the
    copy that is solved. `tally` stores the samples and the distinct references in that copy.
    `table` says where a fit that is `pooling` keeps its points, as `gauge.listed_points` reads it.
    """

    def __init__(
        self,
        basis: "Basis",
        steps: "Steps | None",
        reject: "Bound",
        refuse: "Bound",
        pooling: bool = True,
    ) -> None:
        if sys.implementation.name == "micropython":
            gc.collect()  # or what lasts would be scattered among garbage, and fragment the heap
        pooling = pooling and "points" in basis.options
        writer: Any = Program
        if steps or pooling or "forgetting" in basis.options:
            from calfit.programs.script import Script

            writer = Script
        hooks = steps or Steps()
        self.memory = memory = Memory()
        self.state = state = State(basis, memory, pooling)
        take, freeze, solving, publish, tally = (writer(memory) for _ in range(5))
        inputs, columns = len(basis.inputs), len(state.record.low)
        self.table: tuple[Any, ...] = ()

        if pooling:
            from calfit.programs.points import Points

            points = Points(take, state, lambda cells, weight: Sums(memory, cells, hooks, weight))
            sums, row, weight = points.sums, points.row, points.row[-1]
            hooks.take(take, state, row[:inputs], row[inputs:columns], lambda: points.add(take))
            source, copy = points.close(freeze), points.open
            frozen, filled = copy.record, copy.filled
            self.table = (
                copy.dropped,
                copy.listed,
                state.listed,
                copy.latest,
                state.table,
                state.initial,
            )
        else:
            weight = ONE
            if "weighted" in basis.options or not hooks.referenced:
                weight = state.weight = memory.constant(1)  # type: ignore[attr-defined]
            source = sums = Sums(memory, state, hooks, weight)
            hooks.take(
                take, state, sums.sample[:inputs], sums.sample[inputs:], lambda: sums.add(take)
            )
            frozen, filled = Record(basis, memory), memory.take(len(state.filled))
        source.copy(freeze, frozen, filled)
        _solving(solving, state, hooks, frozen, filled)
        publish("store", frozen.cells)
        tallies = memory.take(2)
        tally("copy", tallies[0], frozen.samples)
        tally("copy", tallies[1], ZERO)
        tally("add", tallies[1], tallies[1], filled)
        tally("store", tallies)

        self.add, self.add_rows = take.bind(reject), take.bind(many=True)
        if "weighted" in basis.options:
            from calfit.programs.weights import weighted

            memory.cells[weight] = 1
            self.add, self.add_rows = weighted(memory, weight, self.add, self.add_rows)
        self.freeze, self.solve = freeze.bind(), solving.bind(refuse, False)
        self.publish, self.tally = publish.bind(refuse), tally.bind()
        self.code = take.code(), freeze.code(), solving.code(), publish.code()
        self.count, self.frozen = sums.count, frozen.cells


def _solving(do: "Any", state: State, steps: Steps, frozen: Record, filled: range) -> None:
    basis = state.basis
    do.flag = do.memory.take(1)[0]
    if steps.referenced:
        _check(do, state, frozen, filled)
    steps.check(do, state, frozen)
    size = len(basis.terms) + basis.intercept
    needed = size * (size + len(basis.outputs)), len(frozen.sums) * bool(state.term_low)
    scratch = do.memory.take(max(needed))
    if state.term_low and not frozen.spreads:
        from calfit.programs.forgetting import check

        check(do, state, frozen, scratch)
    upper = [frozen.row(at) for at in range(1 - basis.intercept, len(basis.terms) + 1)]
    if frozen.penalties:
        from calfit.programs.ridge import penalise

        upper = penalise(do, state, frozen, upper)
    solve(do, upper, frozen.coefficients, scratch=scratch)


def start(
    memory: Memory, state: State, ranges: "Any", forget: float, ridge: float, prior: "Any"
) -> None:
    """Fill in the cells of a new fit."""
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


class Sums:
    """Writes the operations that add the cells of `sample` to a fit's sums, or copy those."""

    def __init__(self, memory: Memory, state: State, steps: Steps, weight: int) -> None:
        record = state.record
        self._state, self._steps, self._weight = state, steps, weight
        # Unless samples are weighted or fade, the first sum counts them.
        self.count = record.samples if weight != ONE or state.term_low else record.sums[0]
        self.sample = memory.take(len(record.low))
        self._row = memory.take(record.width)
        self._scratch = memory.take(2 * record.width)[0]
        memory.cells[self._row[0]] = 1

    def add(self, do: Program) -> None:
        """Whatever can fail comes before the update, so a bad sample changes nothing."""
        state, record = self._state, self._state.record
        terms, y = (
            self._row[1 : -len(record.coefficients)],
            self.sample[-len(record.coefficients) :],
        )
        slope = self._form_row(do, terms, y)
        updates: tuple[tuple[range, range], ...] = ((record.sums, self._row),)
        if self._weight != ONE or record.unit_sums:
            from calfit.programs.weights import weigh

            updates = weigh(do, record, self._row, self._weight, slope, y[0])
        for sums, vector in updates:
            do("update", sums[: len(vector)], vector, self._scratch)
        do("widen", record.low, self.sample, record.high)
        if self.count == record.samples:
            counts = range(record.samples, record.remembered + 1)
            do("add", counts, counts, ONE)
        if state.term_low:
            fading = range(record.remembered, record.unit_sums.stop)
            do("multiply", fading, fading, state.forget)
            do("widen", state.term_low, terms, state.term_high)
        if state.earlier:
            self._carry(do)
        if state.seen:
            from calfit.programs.references import note

            note(do, state, y)

    def copy(self, do: Program, frozen: Record, filled: range) -> None:
        state, record = self._state, self._state.record
        do("copy", frozen.cells, record.cells)
        if self.count != record.samples:
            do("copy", range(frozen.samples, frozen.remembered + 1), self.count)
        do("add", frozen.sums[1:][: len(state.earlier)], record.sums[1:], state.earlier)
        do("copy", filled, state.filled)

    def _form_row(self, do: Program, terms: range, y: range) -> int:
        """Returns the cell of how far y moves for a unit of its transform."""
        basis, record = self._state.basis, self._state.record
        variables = variables_at(do, basis, self.sample[: -len(y)])
        target: int | range = y
        slope = ONE
        if basis.transform:
            from calfit.programs.functions import transform

            target, slope = transform(do, basis.transform, y[0])
        with do.unless(self.count):  # the first sample is the origin
            if "ranged" not in basis.options:
                for at in basis.shifted:
                    do("copy", record.origins[at], variables[at])
            do("copy", record.output_origins, target if basis.intercept else ZERO)
        multiply(do, basis, variables, record.origins, terms)
        do("subtract", self._row[-len(y) :], target, record.output_origins)
        if basis.centred:
            with do.unless(self.count):
                for at in basis.centred:
                    do("copy", record.term_origins[at], terms[at])
            centre(do, basis, record.term_origins, terms)
        self._steps.shape(do, self._row)
        return slope

    def _carry(self, do: Program) -> None:
        """One running sum loses digits as it grows large beside each new product. Moving it
        aside every 2,048 samples keeps a cubic at nine digits over ten million, not seven.
        """
        state, recent = self._state, self._state.record.sums[1:]
        do("step", do.flag, state.due, self.count)
        with do.unless(do.flag):
            do("add", state.earlier, state.earlier, recent)
            do("copy", recent, ZERO)
            do("add", state.due, state.due, do.memory.constant(2048))


def _check(do: Program, state: State, frozen: Record, filled: range) -> None:
    """What any samples must show before they are solved for."""
    basis = state.basis
    size = len(basis.terms) + basis.intercept
    do.require(frozen.samples, do.memory.constant(1 if frozen.penalties else size), TOO_FEW_SAMPLES)
    unused = set(range(len(basis.inputs)))
    unused -= {basis.variables[at][1] for term in basis.terms for at in term}
    # An earlier calibration, or the zero that a lone term goes through, supplies a second point.
    for column in range(len(frozen.low) if size > 1 and not frozen.spreads else 0):
        if column not in unused:
            do("subtract", do.flag, frozen.high[column], frozen.low[column])
            with do.unless(do.flag):
                do("halt", CONSTANT + column)
    if filled:
        with do.unless(filled[0]):
            do("halt", TOO_FEW_REFERENCES)
