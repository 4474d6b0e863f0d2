"""What a recipe may override."""

if False:
    from collections.abc import Callable

    from calfit.kernel.program import Program
    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State


class Steps:
    """All that a recipe may change in a fit's programs. Each method writes operations to `do`."""

    referenced = True  # whether a sample has a y. If not, `take` weighs it in `state.weight`

    def take(
        self, do: "Script", state: "State", x: range, y: range, accept: "Callable[[], None]"
    ) -> None:
        """Load a sample. Halt to reject it, or else call `accept` to add x and y to the sums."""
        do("load", x)
        do("load", y, 1)
        accept()

    def shape(self, do: "Program", row: range) -> None:
        """Have the last word on the row, [1, terms, outputs], before it is added."""

    def check(self, do: "Script", state: "State", frozen: "Record") -> None:
        """Halt if the frozen sums must not be solved. The usual checks have passed."""
