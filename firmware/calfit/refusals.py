"""Why a sample is rejected or a solve refused. `derived/messages.py` has the words for each."""

from calfit.errors import CalibrationError

if False:
    from collections.abc import Callable

# Why a program halts. The number of a column or a term is added to some, so they lie 64 apart.
DEPENDENT = 64
TOO_FEW_DIGITS = 128
TOO_FEW_SAMPLES = 192
CONSTANT = 256
TOO_FEW_REFERENCES = 320
STUCK = 384
BUSY = 448
OTHER_MODEL = 512
BAD_WEIGHT = 576
MISFIT = 640
RECIPE = 704  # and up


class Refusal(CalibrationError):
    """A solve that was refused, with the facts as they stood then.

    `explain` puts those into words on demand, so that it can be raised while the heap is locked.
    """

    def __init__(self, explain: "Callable[[Refusal], str]") -> None:
        super().__init__()
        self.explain = explain
        self.status = self.samples = self.references = self.rejected = self.rejection = 0

    def __str__(self) -> str:
        return self.explain(self)

    def __repr__(self) -> str:
        return "CalibrationError: " + str(self)

    def __reduce__(self) -> "tuple[type, tuple[str]]":
        return CalibrationError, (str(self),)
