"""Every cell that a file holds, by name and in the file's order. docs/format.md describes them."""

if False:
    from typing import Any

    from calfit.kernel.program import Memory
    from calfit.terms import Basis

# After its record, a fit holds these: name, count, and the recipes that have it. A count of 1
# gives a cell, and any other a range. It is text because a board keeps every attribute's name in
# RAM for good once it has seen it, and one that only predicts has no use for these.
#
# seen, filled        distinct references until there are enough, and a 1 for each that is there
# term_low, term_high the range of each term, for a fit that forgets
# earlier, due        a second tier for all sums but the first; the count at which they next move
# radius              that was asked for, or zero
_FIT = """
forget 1 all
ridge 1 all
seen R all
filled R all
term_low F all
term_high F all
earlier S all
due T all
full_scale 1 adc rp2040-adc
radius 1 ellipsoid
last_kept 3 ellipsoid
was_outside 1 ellipsoid
band 1 load-cell
reference 1 load-cell
temperatures 1 load-cell
before 1 load-cell
chunks 64 load-cell
burst 6 load-cell
spikes 1 load-cell
padding 1 load-cell
"""


class Record:
    """What a model holds. A fit starts with the same."""

    def __init__(self, basis: "Basis", memory: "Memory") -> None:
        take = memory.take
        terms, outputs = len(basis.terms), len(basis.outputs)
        self.width = 1 + terms + outputs
        triangle = self.width * (self.width + 1) // 2
        self.origins = take(len(basis.variables))
        self.output_origins = take(outputs)
        self.term_origins = take(terms)
        self.low = take(len(basis.inputs) + outputs)
        self.high = take(len(self.low))
        self.samples, self.remembered = take(2)  # the second fades with a forgetting factor
        # The upper triangle of the sum of row * row.T, where a row is [1, terms, outputs].
        self.sums = take(triangle)
        # The same with rows weighted into the output's own units, then the sums of [1, y].
        self.unit_sums = take(triangle + 3 if basis.transform else 0)
        self.penalties = take(terms if "ridge" in basis.options else 0)
        self.spreads = take(terms if "prior" in basis.options else 0)  # the prior's variances
        self.coefficients = [take(terms + basis.intercept) for _ in range(outputs)]
        self.cells = range(self.origins.start, memory.used)

    def row(self, index: int) -> range:
        """One row of `sums`, from the diagonal on."""
        return self.sums[index * (2 * self.width + 1 - index) // 2 :][: self.width - index]


class State:
    """What a fit holds: a `record`, whose coefficients are a prior's, and the cells of `_FIT`."""

    def __init__(self, basis: "Basis", memory: "Memory") -> None:
        self.basis, self.record = basis, Record(basis, memory)
        terms, forgetting = len(basis.terms), "forgetting" in basis.options
        tiered = not forgetting and max(map(len, basis.terms)) > 1
        counts = {
            "R": _references(basis),
            "F": terms * forgetting,
            "S": (len(self.record.sums) - 1) * tiered,
            "T": int(tiered),
        }
        take(self, memory, _FIT, ("all", basis.recipe), counts)
        self.cells = range(self.record.cells.start, memory.used)

    if False:

        def __getattr__(self, name: str) -> "Any": ...


def take(
    target: object, memory: "Memory", text: str, kind: tuple[str, ...], counts: dict[str, int]
) -> None:
    """Set an attribute for each line of a table that is of this `kind`."""
    for line in text.strip().split("\n"):
        name, count, *kinds = line.split()
        if set(kinds) & set(kind):
            cells = memory.take(counts[count] if count in counts else int(count))
            setattr(target, name, cells[0] if count == "1" else cells)


def _references(basis: "Basis") -> int:
    """How many distinct ones to wait for, zero included for a fit through zero; else 0."""
    count = 0
    if basis.recipe == "load-cell":
        count = max(term.count(0) for term in basis.terms)
    elif basis.recipe == "affine" or len(basis.inputs) == 1:
        count = len(basis.terms)
    # The check for a constant output makes sure of two.
    return count + 1 if count > basis.intercept and "ridge" not in basis.options else 0
