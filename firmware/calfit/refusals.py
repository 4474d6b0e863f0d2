"""Why a sample is rejected or a solve refused. `messages.py` has the words for each."""

from calfit import CalibrationError

if False:
    from calfit.fit import Fit

# Statuses. The number of a column or a term is added to some, so they lie 64 apart.
DEPENDENT = 64
TOO_FEW_DIGITS = 128
TOO_FEW_SAMPLES = 192
CONSTANT = 256
TOO_FEW_REFERENCES = 320
STUCK = 384
BUSY = 448
OTHER_MODEL = 512
BAD_WEIGHT = 576
RECIPE = 640  # and up


class Refusal(CalibrationError):
    """Its text is made on demand, so that it can be raised while the heap is locked."""

    def __init__(self, fit: "Fit", status: int) -> None:
        super().__init__()
        self.fit, self.status = fit, status

    def __str__(self) -> str:
        return self.fit.explain(self.status)

    def __repr__(self) -> str:
        return "CalibrationError: " + str(self)
