"""Names for the idioms of longer programs. The kernel has no branch but `unless`, and no loop."""

from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Program

if False:
    Cells = int | range


class Script(Program):
    """A comparison gives a truth: 1 or 0, in a cell. Those that open a block use `flag`."""

    def cell(self) -> int:
        return self.memory.take(1)[0]

    def number(self, value: float) -> int:
        """The cell of a constant that a board's floats hold exactly. Programs share it."""
        numbers = self.memory.numbers
        if value not in numbers:
            numbers[value] = self.memory.constant(float(value))
        return numbers[value]

    def when(self, truth: int) -> Program:
        self("subtract", self.flag, truth, ONE)
        return self.unless(self.flag)

    def below(self, a: int, b: int) -> Program:
        """`with do.below(a, b):` holds operations that run only if a < b."""
        self("step", self.flag, a, b)
        return self.unless(self.flag)

    def at_least(self, a: int, b: int) -> Program:
        self("step", self.flag, a, b)
        return self.when(self.flag)

    def total(self, target: int, a: range, b: "Cells" = ONE) -> None:
        """The sum of a * b."""
        self("copy", target, ZERO)
        self("add_product", target, a, b)

    def squared_gaps(self, target: "Cells", a: "Cells", b: "Cells") -> None:
        self("subtract", target, a, b)
        self("multiply", target, target, target)

    def distance(self, target: int, a: range, b: "Cells", work: range) -> None:
        """The square of the distance between two vectors."""
        self("subtract", work[: len(a)], a, b)
        self.total(target, work[: len(a)], work)

    def any_above(self, truth: int, a: range, b: "Cells") -> None:
        """Whether any of a is above b. It overwrites a."""
        self("step", a, b, a)
        self("min", a[0], a[0], a[1:])
        self("subtract", truth, ONE, a[0])

    def push(self, queue: range, row: range) -> None:
        """Drop a queue's first row, and put this one last."""
        self("copy", queue[: -len(row)], queue[len(row) :])
        self("copy", queue[-len(row) :], row)

    def limit_size(self, values: range) -> None:
        """Halt at a value of 2**64 or more, so that no later step can overflow."""
        self("power2", self.flag, self.number(993 - 64))
        self("multiply", self.memory.take(len(values)), values, self.flag)
