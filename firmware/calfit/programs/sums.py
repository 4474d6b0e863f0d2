"""Adds a sample to a fit's sums, and copies those for a solve."""

from calfit.kernel import ONE, ZERO
from calfit.programs.predicting import centre, multiply, variables_at

if False:
    from calfit.kernel.program import Memory, Program
    from calfit.programs.layout import Record
    from calfit.programs.state import State
    from calfit.programs.steps import Steps


class Sums:
    """Writes the operations that add the cells of `sample` to a fit's sums, or copy those."""

    def __init__(self, memory: "Memory", state: "State", steps: "Steps", weight: int) -> None:
        record = state.record
        self._state, self._steps, self._weight = state, steps, weight
        # Unless samples are weighted or fade, the first sum counts them.
        self.count = record.samples if weight != ONE or state.term_low else record.sums[0]
        self.sample = memory.take(len(record.low))
        self._row = memory.take(record.width)
        self._scratch = memory.take(2 * record.width)[0]
        memory.preset(self._row[0], 1.0)

    def add(self, do: "Program") -> None:
        """Whatever can fail comes before the update, so a bad sample changes nothing."""
        state, record = self._state, self._state.record
        outputs = len(record.coefficients)
        terms, y = self._row[1:-outputs], self.sample[-outputs:]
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

    def copy(self, do: "Program", frozen: "Record", filled: range) -> None:
        state, record = self._state, self._state.record
        do("copy", frozen.cells, record.cells)
        if self.count != record.samples:
            do("copy", range(frozen.samples, frozen.remembered + 1), self.count)
        do("add", frozen.sums[1:][: len(state.earlier)], record.sums[1:], state.earlier)
        do("copy", filled, state.filled)

    def _form_row(self, do: "Program", terms: range, y: range) -> int:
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
        shift = self._row[-len(y) :], target, record.output_origins
        multiply(do, basis, variables, record.origins, terms, *shift)
        if basis.centred:
            with do.unless(self.count):
                for at in basis.centred:
                    do("copy", record.term_origins[at], terms[at])
            centre(do, basis, record.term_origins, terms)
        self._steps.shape(do, self._row)
        return slope

    def _carry(self, do: "Program") -> None:
        """One running sum loses digits as it grows large beside each new product. Moving it
        aside every 2,048 samples keeps a cubic at nine digits over ten million, not seven.
        """
        state, recent = self._state, self._state.record.sums[1:]
        do("step", do.flag, state.due, self.count)
        with do.unless(do.flag):
            do("add", state.earlier, state.earlier, recent)
            do("copy", recent, ZERO)
            do("add", state.due, state.due, do.memory.constant(2048))
