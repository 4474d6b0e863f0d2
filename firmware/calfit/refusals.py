"""Why a sample is rejected, a solve refused or a calibration failed.

The words are in `derived/messages.py`, and for a verdict in `derived/findings.py`.
"""

from calfit.errors import CalibrationError

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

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


class Verdict(CalibrationError):
    """`check` names the one that failed, or is empty. `points` are those that its text names, and
    `dropped` the clipped ones that `curve` was solved without. `remedy` is "degree" if other terms
    may pass, and "robust" if leaving out wild samples may.
    """

    def __init__(
        self, check: str = "", text: str = "", points: "Sequence[Any]" = (), remedy: str = ""
    ) -> None:
        super().__init__(text)
        self.check, self.text, self.points, self.remedy = check, text, points, remedy
        self.dropped: list[Any] = []
        self.curve: Any
        self.model: Any = None  # that was judged

    def record(self, notes: dict[str, str]) -> None:
        """In the notes of a model, which is kept after a failure only by force."""
        if self.check:
            notes.update(verdict="forced", reason=self.text)
        notes.setdefault("verdict", "passed")

    def __reduce__(self) -> "tuple[type, tuple[str]]":
        return CalibrationError, (self.text,)
