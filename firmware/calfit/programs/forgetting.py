"""The check that a stuck input has not erased what a fit that forgets knew."""

from calfit.kernel import ZERO
from calfit.kernel.program import Program
from calfit.programs.ridge import STILL, covariances
from calfit.refusals import STUCK

if False:
    from calfit.programs.layout import Record, State

_EXPLAINED = 1023 / 1024


def check(do: Program, state: "State", frozen: "Record") -> None:
    """Noise on a stuck input would be fitted as if it were signal. So each first-order term
    must still vary over a share of its whole range, unless it explains the output so well
    that it cannot be noise, as when a spike or a trend is all that widened that range.
    """
    terms, spread = (
        state.basis.terms,
        covariances(do, frozen, [(at, at) for at in range(1, frozen.width)]),
    )
    output = len(terms) + 1
    shared = covariances(do, frozen, [(at, output) for at in range(1, output)])
    least = do.memory.take(len(terms))
    still, explained = do.memory.constant(STILL), do.memory.constant(_EXPLAINED)
    do("subtract", least, state.term_high, state.term_low)
    do("multiply", least, least, still)
    do("multiply", least, least, least)
    for at, term in enumerate(terms):
        if len(set(term)) == 1 and term[1:] not in terms:
            do("step", do.flag, spread[at], least[at])
            with do.unless(do.flag):
                excess = shared[at]  # of the squared correlation, times both variances
                do("multiply", excess, excess, excess)
                do("multiply", do.flag, spread[at], spread[output - 1])
                do("subtract_product", excess, do.flag, explained)
                do("min", excess, excess, do.flag)  # rounding can make a variance negative
                do("max", excess, excess, ZERO)
                with do.unless(excess):
                    do("halt", STUCK + at)
