"""Builds a fit's programs: take a sample, copy the sums, solve the copy, hand over the result.

Each stage's builders are unloaded before the next are imported, so that a board needs room for
only one stage at a time.
"""

import sys

from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program
from calfit.programs import unload
from calfit.programs.layout import Record
from calfit.programs.state import State
from calfit.programs.steps import Steps
from calfit.refusals import BUSY

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.terms import Basis

    Bound = Callable[..., Any]


class Programs:
    """A fit's programs, bound to its `memory`. `code` is that to add, freeze, solve and publish.

    `state` names the saved cells, `count` is the one that counts samples, and `frozen` holds the
    copy that is solved. `freeze` claims that copy until `publish` or `release`, and fails if it is
    claimed. `tally` renews an unclaimed copy, and stores its samples and distinct references.
    `blank` is what its models are made from. A fit that is `pooling` has a `table`, which says
    where it keeps its points, and freezes when it adds `end` as x, and as y whether to claim.
    A weighted fit must add through `add_rows`, whose shared port is the weight.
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
        adding, copying, take, solving = (writer(memory) for _ in range(4))
        claimed, tallies = memory.take(1)[0], memory.take(2)

        weight = ONE
        if "weighted" in basis.options or not self._steps.referenced:
            weight = state.weight = memory.constant(1)  # type: ignore[attr-defined]
        sample = self._write_sums(adding, copying, frozen, filled, weight)
        if pooling:
            unload(in_use)
        self._write_solve(solving, frozen, filled, sample)
        freeze, publish, release, tally = (Program(memory) for _ in range(4))
        if pooling:
            unload(in_use)
            self._write_points(take, adding, copying, sample, weight, claimed)
            freeze = take
        else:
            x, y = sample[: len(basis.inputs)], sample[len(basis.inputs) :]
            self._write_take(take, x, y, weight, lambda: take.include(adding))
            with freeze.unless(claimed):
                freeze.include(copying)
                freeze("copy", claimed, ONE)
                freeze("halt", 0)
            freeze("halt", BUSY)
            with tally.unless(claimed):
                tally.include(copying)
        release("copy", claimed, ZERO)
        publish("store", frozen.cells)
        publish.include(release)
        tally("copy", tallies[0], frozen.samples)
        tally("copy", tallies[1], ZERO)
        tally("add", tallies[1], tallies[1], filled)
        tally("store", tallies)
        self.code = take.code(), freeze.code(), solving.code(), publish.code()
        self.frozen = frozen.cells
        unload(in_use)  # before the cells are made

        self.add, self.add_rows = take.bind(reject), take.bind(many=True)
        self.freeze, self.solve = freeze.bind(), solving.bind(refuse, False)
        self.publish, self.release, self.tally = publish.bind(refuse), release.bind(), tally.bind()

    def _write_take(self, do: "Any", x: range, y: range, weight: int, accept: "Bound") -> None:
        if "weighted" in self.state.basis.options:
            do("load", weight, 2)
        self._steps.take(do, self.state, x, y, accept)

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

    def _write_solve(self, do: Program, frozen: Record, filled: range, sample: range) -> None:
        from calfit.programs.solver import solve_fit

        solve_fit(do, self.state, self._steps, frozen, filled, sample)

    def _write_points(
        self, do: "Any", adding: Program, copying: Program, sample: range, weight: int, claimed: int
    ) -> None:
        from calfit.programs.points import END, Points

        points, inputs = Points(do, self.state, self.count, claimed), len(self.state.centre)
        x, y = points.row[:inputs], points.row[inputs : len(sample)]
        self._write_take(
            do, x, y, points.row[-1], lambda: points.add(do, adding, copying, sample, weight)
        )
        self.table, self.end = points.table, (END,) * inputs
