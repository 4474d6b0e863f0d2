"""Every cell that a file holds, by name and in the file's order. docs/format.md describes them."""

if False:
    from calfit.kernel.program import Memory
    from calfit.terms import Basis

MARGIN = 4  # times their scatter, by which readings may lie off their points
BEYOND = float(1 << 100)  # any reading
CHUNK = 32  # readings that are judged together
LISTED = 64  # points that a fit keeps for the verdict
LOOKAHEAD = 16  # readings that an ellipsoid holds back

# What a fit holds after its record: a name, a count, and the one or two recipes or options that
# have it. A count of 1 gives a cell, and any other a range; `state.py` works out the letters. This
# is text because a board keeps every attribute's name in RAM for good once it has seen it, and
# one that only predicts has no use for these. docs/format.md says what each holds.
SUMS = """
forget 1 all
ridge 1 all
seen R all
filled R all
term_low F all
term_high F all
earlier S all
due T all
"""
OTHERS = """
full_scale 1 adc rp2040-adc
radius 1 ellipsoid
last_kept A ellipsoid
was_outside 1 ellipsoid
waiting 1 screened
stride 1 screened
last_good A screened
queue Q screened
band A points
jitter 1 points
rows 1 points
scaled 1 points
returned 1 points
farthest 1 points
first O points
reference O points
last_step 1 points
jitter_seen 1 points
centre A points
noise A points
away 1 points
long 1 points
window W points burst
anchor L points burst
major M points burst
minor M points burst
whole M points burst
readings 1 points burst
fresh 1 points burst
latest P points burst
dropped 1 points burst
listed 1 points
initial I points
table B points
"""
# A load cell of format 1 has these in place of those for points.
LOAD_CELL_1 = """
band 1 all
reference 1 all
temperatures 1 all
before 1 all
sorted 32 all
means 32 all
counts 2 all
total 1 all
weight 1 all
fence 1 all
readings 1 all
dropped 1 all
padding 1 all
"""


class Record:
    """What a model holds. A fit starts with the same."""

    def __init__(self, basis: "Basis", memory: "Memory") -> None:
        take = memory.take
        inputs, terms, outputs = len(basis.inputs), len(basis.terms), len(basis.outputs)
        self.width = 1 + terms + outputs
        triangle = self.width * (self.width + 1) // 2
        self.origins = take(len(basis.variables))
        self.output_origins = take(outputs)
        self.term_origins = take(terms)
        self.low = take(inputs + outputs)
        self.high = take(len(self.low))
        self.samples, self.remembered = take(2)  # the second fades with a forgetting factor
        # The upper triangle of the sum of row * row.T, where a row is [1, terms, outputs].
        self.sums = take(triangle)
        # The same with rows weighted into the output's own units, then the sums of [1, y].
        self.unit_sums = take(triangle + 3 if basis.transform else 0)
        self.penalties = take(terms if "ridge" in basis.options else 0)
        self.spreads = take(terms if "prior" in basis.options else 0)  # the prior's variances
        self.coefficients = [take(terms + basis.intercept) for _ in range(outputs)]
        # Over all points: the readings beyond each one's first, the inputs' squared distances from
        # their means, and the variances of those means. Then how far one reading scatters.
        pooled = "points" in basis.options
        self.repeats = take(pooled)
        self.squares, self.doubts, self.scatter = (take(inputs * pooled) for _ in range(3))
        self.knots = take(3 * basis.knots)  # each is a reading, its value, and the slope from there
        self.cells = range(self.origins.start, memory.used)

    def row(self, index: int) -> range:
        """One row of `sums`, from the diagonal on."""
        return self.sums[index * (2 * self.width + 1 - index) // 2 :][: self.width - index]
