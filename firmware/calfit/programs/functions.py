"""Expressions and transforms, built from the kernel's operations.

A board's own `math.log` works in float32 and allocates; these keep doubles and need no heap.
"""

from calfit.kernel import FLAG, NOT_FINITE, ONE, ZERO
from calfit.kernel.program import Program
from calfit.terms.expressions import ratio, steps, whole_power

if False:
    from calfit.terms import Transform, Variable

_OPERATIONS = {
    "+": "add", "-": "subtract", "*": "multiply", "/": "divide", "sqrt": "sqrt", "step": "step",
    "hinge": "subtract",
}  # fmt: skip
_LOG_TERMS = 11  # of the series for atanh, at up to 0.172
_EXP_TERMS = 14  # of the series for exp, at up to 0.347
_LN2_HIGH = 355  # in 512ths: short, so that its multiples are exact
_LN2_LOW = -1957148264776490  # what ln 2 differs by, times 2**63
_LARGEST = 10**18  # of the ints that the kernel loads
_ROUNDER = 3 << 51  # adding this and taking it off again rounds to a whole number


def apply(do: Program, variable: "Variable", inputs: range) -> int:
    """Compute an expression of the inputs, and return its cell."""
    cells = list(inputs)
    for name, operands in steps(variable, len(inputs)):
        result, values = do.memory.take(1)[0], []
        for operand in operands:
            values.append(decimal(do, operand) if isinstance(operand, str) else cells[operand])
        a, b = values[0], values[-1]
        if name in _OPERATIONS:
            do(_OPERATIONS[name], result, a, b)
            if name == "hinge":
                do("max", result, result, ZERO)
        elif name == "^" and (power := whole_power(operands[1])) is not None:
            _raise(do, result, a, power)
        else:
            if name == "^" or isinstance(operands[0], str) or a in inputs:
                do("copy", result, a)
            else:
                result = a
            if name == "^":
                with do.unless(a):  # a stand-in, since 0 has no logarithm
                    do("copy", result, ONE)
            if name != "exp":
                _log(do, result)
            if name == "^":
                do("multiply", result, result, b)
            if name != "log":
                _exp(do, result)
            if name == "^":
                with do.unless(a):  # 0 for a power above 0, and otherwise no value
                    do("max", result, b, ZERO)
                    do("divide", result, ZERO, result)
        cells.append(result)
    return cells[-1]


def _raise(do: Program, result: int, base: int, power: int) -> None:
    do("copy", result, ONE)
    for _ in range(abs(power)):
        do("multiply", result, result, base)
    if power < 0:
        do("divide", result, ONE, result)


def transform(do: Program, kind: "Transform", y: int) -> tuple[int, int]:
    """The cells of the transformed output, and of how far y moves for a unit of that."""
    result, slope = do.memory.take(2)
    if kind[0] == "log":
        do("copy", result, y)
        _log(do, result)
        return result, y
    do("add", slope, y, decimal(do, kind[1] or "0"))
    do("divide", result, ONE, slope)
    do("multiply", slope, slope, slope)
    return result, slope


def undo_transform(do: Program, kind: "Transform", cell: int) -> None:
    if kind[0] == "log":
        _exp(do, cell)
    else:
        do("divide", cell, ONE, cell)
        do("subtract", cell, cell, decimal(do, kind[1] or "0"))


def decimal(do: Program, text: str) -> int:
    """A cell with a number: the nearest double, if it has up to 15 digits and 18 places."""
    numerator, denominator = ratio(text.lstrip("+")) or (0, 1)
    if max(abs(numerator), denominator) <= _LARGEST:
        return do.memory.constant((numerator, denominator))
    cell = do.memory.take(1)[0]
    do("copy", cell, ONE)
    for name, value in (("multiply", numerator), ("divide", denominator)):
        while abs(value) > _LARGEST:  # it ends in zeros
            tens = 10 ** min(len(str(abs(value))) - 18, 18)
            do(name, cell, cell, do.memory.constant(tens))
            value //= tens
        do(name, cell, cell, do.memory.constant(value))
    return cell


def _series(do: Program, x: int, denominators: list[int]) -> int:
    """The cell of the sum of x**i / denominators[i], by Horner's rule."""
    coefficients, work = do.memory.take(len(denominators)), do.memory.take(len(denominators))
    for cell, value in zip(coefficients, reversed(denominators)):
        do.memory.preset(cell, (1, value))
    do("copy", work, coefficients)
    do("add_product", work[1:], work, x)
    return work[-1]


def _add_ln2_times(do: Program, operation: str, cell: int, count: int) -> None:
    do(operation, cell, count, do.memory.constant((_LN2_HIGH, 512)))
    do(operation, cell, count, do.memory.constant((_LN2_LOW, 1 << 63)))


def _log(do: Program, cell: int) -> None:
    """With x = m * 2**e and m near 1, log x = e ln 2 + 2 atanh((m - 1) / (m + 1))."""
    exponent, work = do.memory.take(2)
    do("max", FLAG, cell, ZERO)
    with do.unless(FLAG):
        do("halt", NOT_FINITE)
    do("multiply", work, cell, do.memory.constant((181, 128)))  # about sqrt(2)
    do("exponent", exponent, work)
    do("power2", work, exponent)
    do("add", FLAG, cell, work)
    do("subtract", cell, cell, work)
    do("divide", cell, cell, FLAG)
    do("multiply", work, cell, cell)
    do("multiply", cell, cell, _series(do, work, [2 * at + 1 for at in range(_LOG_TERMS)]))
    do("add", cell, cell, cell)
    _add_ln2_times(do, "add_product", cell, exponent)


def _exp(do: Program, cell: int) -> None:
    """With x = r + e ln 2 and r near 0, exp x = exp(r) * 2**e."""
    exponent, rounder = do.memory.take(1)[0], do.memory.constant(_ROUNDER)
    do("copy", exponent, rounder)
    do("add_product", exponent, cell, do.memory.constant((1442695, 1000000)))  # about 1 / ln 2
    do("subtract", exponent, exponent, rounder)
    _add_ln2_times(do, "subtract_product", cell, exponent)
    factorials = [1]
    for at in range(1, _EXP_TERMS):
        factorials.append(factorials[-1] * at)
    do("power2", exponent, exponent)
    do("multiply", cell, exponent, _series(do, cell, factorials))
