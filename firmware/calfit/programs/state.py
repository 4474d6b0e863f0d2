"""Takes the cells that the tables of `layout.py` name, in the counts that a fit needs."""

from calfit.programs.layout import CHUNK, LISTED, LOAD_CELL_1, LOOKAHEAD, OTHERS, SUMS, Record
from calfit.terms import MOST_KNOTS

if False:
    from typing import Any

    from calfit.kernel.program import Memory
    from calfit.terms import Basis


class Cells:
    """Has an attribute for each line of a table that is of one of these `kinds`."""

    def _take(self, memory: "Memory", text: str, kinds: list[str], counts: dict[str, int]) -> None:
        for line in text.strip().split("\n"):
            words = line.split()
            if words[2] in kinds or words[-1] in kinds:
                name, count = words[0], words[1]
                cells = memory.take(counts[count] if count in counts else int(count))
                setattr(self, name, cells[0] if count == "1" else cells)

    if False:

        def __getattr__(self, name: str) -> "Any": ...


class State(Cells):
    """What a fit holds. The coefficients of its `record` are a prior's.

    `sums` are the cells that adding a sample changes. Unless `listed`, it has no table of points.
    """

    def __init__(self, basis: "Basis", memory: "Memory", listed: bool = True) -> None:
        self.basis, self.record = basis, Record(basis, memory)
        start, options = self.record.cells.start, basis.options
        inputs, terms, outputs = len(basis.inputs), len(basis.terms), len(basis.outputs)
        tiered = "forgetting" not in options and max(map(len, basis.terms)) > 1
        counts = _pool_counts(inputs, inputs + outputs + ("weighted" in options))
        counts["R"], counts["F"] = _references(basis), terms * ("forgetting" in options)
        counts["S"], counts["T"] = (len(self.record.sums) - 1) * tiered, int(tiered)
        self._take(memory, SUMS, ["all"], counts)
        self.sums = range(start, memory.used)
        counts["O"], counts["Q"] = outputs, inputs * LOOKAHEAD
        most = MOST_KNOTS if basis.recipe == "table" else LISTED
        counts["I"], counts["B"] = len(self.sums) * listed, most * counts["P"] * listed
        self._take(memory, OTHERS, options + [basis.recipe], counts)
        self.cells = range(start, memory.used)


class BurstCells(Cells):
    """Those of a pool alone. No file holds them."""

    def __init__(self, memory: "Memory") -> None:
        self._take(memory, OTHERS, ["burst"], _pool_counts(1, 1))


class LoadCell1(Cells):
    """What follows the `sums` of a load cell's fit in format 1."""

    def __init__(self, memory: "Memory") -> None:
        self._take(memory, LOAD_CELL_1, ["all"], {})


def _pool_counts(inputs: int, lanes: int) -> dict[str, int]:
    """A point is its count of readings; each lane's mean, then its drift; and each input's
    variance, then that of its mean.
    """
    point = 1 + 2 * lanes + 2 * inputs
    return {"A": inputs, "L": lanes, "W": CHUNK * lanes, "P": point, "M": point + 2}


def _references(basis: "Basis") -> int:
    """How many distinct ones to wait for, zero included for a fit through zero; else 0."""
    count = 0
    if basis.recipe == "load-cell":
        count = max(term.count(0) for term in basis.terms)
    elif basis.recipe == "affine" or len(basis.inputs) == 1:
        count = len(basis.terms)
    # The check for a constant output makes sure of two.
    return count + 1 if count > basis.intercept and "ridge" not in basis.options else 0
