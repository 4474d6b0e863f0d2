"""Builds a fit's programs: take a sample, copy the sums, solve the copy, hand over the result.

Each stage's builders are unloaded before the next are imported, so that a board needs room for
only one stage at a time.
"""

import sys

from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.programs import unload
from calfit.programs.layout import Record, State
from calfit.programs.steps import Steps

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.terms import Basis

    Bound = Callable[..., Any]


class Programs:
    """A fit's programs, bound to its `memory`. `code` is that to add, freeze, solve and publish.

    `state` names the saved cells, `count` is the one that counts samples, and `frozen` holds the
    copy that is solved. `tally` stores the samples and the distinct references in that copy.
    `blank` is what its models are made from. A fit that is `pooling` has a `table`, which says
    where it keeps its points, and freezes when it is given the `end` for each input and output.
    """

    def __init__(
        self,
        basis: "Basis",
        steps: "Steps | None",
        reject: "Bound",
        refuse: "Bound",
        pooling: bool = True,
    ) -> None:
        pooling = pooling and "points" in basis.options
        writer: Any = Program
        if steps or pooling or "forgetting" in basis.options:
            from calfit.programs.script import Script

            writer = Script
        self._steps, in_use = steps or Steps(), list(sys.modules)
        self.memory = memory = Memory()
        self.state = state = State(basis, memory, pooling)
        self.table: tuple[Any, ...] = ()
        frozen, filled = Record(basis, memory), memory.take(len(state.filled))
        adding, copying, take, solving, publish, tally = (writer(memory) for _ in range(6))

        weight = ONE
        if "weighted" in basis.options or not self._steps.referenced:
            weight = state.weight = memory.constant(1)  # type: ignore[attr-defined]
        sample = self._write_sums(adding, copying, frozen, filled, weight)
        if pooling:
            unload(in_use)
        self._write_solve(solving, frozen, filled)
        if pooling:
            unload(in_use)
            weight = self._write_points(take, adding, copying, sample, weight)
            unload(in_use)
        else:
            x, y = sample[: len(basis.inputs)], sample[len(basis.inputs) :]
            self._steps.take(take, state, x, y, lambda: take.include(adding))
        publish("store", frozen.cells)
        tallies = memory.take(2)
        tally("copy", tallies[0], frozen.samples)
        tally("copy", tallies[1], ZERO)
        tally("add", tallies[1], tallies[1], filled)
        tally("store", tallies)

        self.add, self.add_rows = take.bind(reject), take.bind(many=True)
        if "weighted" in basis.options:
            from calfit.programs.weights import weighted

            self.add, self.add_rows = weighted(memory, weight, self.add, self.add_rows)
        freeze = take if pooling else copying
        self.freeze, self.solve = freeze.bind(), solving.bind(refuse, False)
        self.publish, self.tally = publish.bind(refuse), tally.bind()
        self.code = take.code(), freeze.code(), solving.code(), publish.code()
        self.frozen = frozen.cells

    def _write_sums(
        self, adding: Program, copying: Program, frozen: Record, filled: range, weight: int
    ) -> range:
        """Returns the cells of the sample that is added."""
        from calfit.programs.predicting import build
        from calfit.programs.sums import Sums

        sums = Sums(self.memory, self.state, self._steps, weight)
        sums.add(adding)
        sums.copy(copying, frozen, filled)
        self.count, self.blank = sums.count, build(self.state.basis)
        return sums.sample

    def _write_solve(self, do: Program, frozen: Record, filled: range) -> None:
        from calfit.programs.solver import solve_fit

        solve_fit(do, self.state, self._steps, frozen, filled)

    def _write_points(
        self, do: "Any", adding: Program, copying: Program, sample: range, weight: int
    ) -> int:
        """Returns the cell of a reading's weight."""
        from calfit.programs.points import END, Points

        points, inputs = Points(do, self.state, self.count), len(self.state.centre)
        x, y = points.row[:inputs], points.row[inputs : len(sample)]
        self._steps.take(
            do, self.state, x, y, lambda: points.add(do, adding, copying, sample, weight)
        )
        self.table, self.end = points.table, ((END,) * len(x), (END,) * len(y))
        return self.memory.preset(points.row[-1], 1.0)
