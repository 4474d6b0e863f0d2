"""The forgetting factor, and the check that a stuck input has not erased what the fit knew."""

from calfit.kernel.program import Program
from calfit.refusals import STUCK

if False:
    from calfit.basis import Record
    from calfit.fit import Fit

# Noise on a stuck input would be fitted as if it were signal. So each first-order term must
# still have a standard deviation of this fraction of its whole range.
_LEAST_SPREAD = 1 / 64


class Drift:
    def __init__(self, fit: "Fit") -> None:
        self._fit = fit
        self.low = fit.memory.take(len(fit.basis.terms))
        self.high = fit.memory.take(len(fit.basis.terms))

    def fade(self, do: Program, terms: range) -> None:
        live = self._fit.live
        fading = range(live.remembered, live.unit_sums.stop)
        do("multiply", fading, fading, self._fit.forget)
        do("widen", self.low, terms, self.high)

    def check(self, do: Program, frozen: "Record") -> None:
        least = do.memory.take(len(self.low))
        do("subtract", least, self.high, self.low)
        do("multiply", least, least, do.memory.constant(_LEAST_SPREAD))
        do("multiply", least, least, least)
        spread = variances(do, frozen, len(least))
        for at, term in enumerate(self._fit.basis.terms):
            if len(set(term)) == 1 and term[1:] not in self._fit.basis.terms:
                do.require(spread[at], least[at], STUCK + at)


def variances(do: Program, record: "Record", count: int) -> range:
    """Of the first `count` terms, over the weighted samples."""
    result = do.memory.take(count)
    total = record.sums[0]
    for at, cell in enumerate(result, 1):
        do("divide", do.flag, record.sums[at], total)
        do("divide", cell, record.row(at)[0], total)
        do("subtract_product", cell, do.flag, do.flag)
    return result
