"""What exported code computes, in no particular language: `clamp(trim(curve(x)) - zero)`.

The steps follow from a calibration's shape alone, and refer to its numbers by name. So one build
can take its numbers from a struct, and `Prediction.inlined` can write them into the steps instead.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from calfit.programs.layout import BEYOND
from calfit.terms import Basis
from calfit.terms.expressions import steps
from calfit_host.analysis.curve import Curve, is_bounded, is_logarithmic, output_offset, probes
from calfit_host.arrays import Floats

Ranges = list[tuple[float, float]]
_PARTIAL = ("/", "^", "log", "exp", "sqrt")  # which may have no value
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1}


@dataclass(frozen=True)
class Number:
    """One of a calibration's numbers. In a table, the index is "low" or "high"."""

    field: str
    index: int | str


# An int is an input, a float a constant, and a str the result of an earlier step. A tuple is an
# operation and its operands: those of the terms' grammar, comparisons, and ("if", test, yes, no).
Value = int | float | str | Number | tuple[Any, ...]
Step = tuple[str, Value]


@dataclass(frozen=True, eq=False)
class Prediction:
    """For a table, the steps are given `low` and `high`: the neighbours among its `readings` that
    lie about the input, or else the first or last two.
    """

    numbers: dict[str, Floats]
    steps: list[Step]
    checked: list[Value]  # unless all are finite, no output has a value
    outputs: list[Value]
    in_range: list[Value]

    @property
    def is_table(self) -> bool:
        return "readings" in self.numbers

    def inlined(self) -> "Prediction":
        """With its numbers as constants, less whatever they make needless, such as a gain of 1."""

        def inline(value: Value) -> Any:
            if isinstance(value, Number) and isinstance(value.index, int):
                return float(self.numbers[value.field][value.index])
            if isinstance(value, tuple):
                return _simplified((value[0], *map(inline, value[1:])))
            return value

        return replace(
            self,
            numbers={
                field: self.numbers[field] for field in ("readings", "values") * self.is_table
            },
            steps=[(name, inline(value)) for name, value in self.steps],
            outputs=[*map(inline, self.outputs)],
            in_range=[*map(inline, self.in_range)],
        )


def describe(
    curve: Curve, ranges: Ranges, bounds: Ranges, outputs: Sequence[int] = ()
) -> Prediction:
    """Of all outputs, or of those given. `bounds` are the ranges with their margin for scatter."""
    basis, outputs = curve.basis, outputs or range(len(curve.basis.outputs))
    inputs = range(len(ranges))
    if curve.knots is None:
        numbers, (found, partial) = _sum_numbers(curve, ranges), _variables(basis)
        found += [(f"curve{at}", _sum(basis, at)) for at in outputs]
    else:
        numbers = {"readings": curve.knots[:, 0], "values": curve.knots[:, 1]}
        found, partial = [*_interpolation()], []
    gain, offset, zero, *limits = curve.adjustments
    low, high = np.where(np.abs(limits) < BEYOND, limits, np.copysign(np.inf, limits))
    numbers |= {"gain": gain, "offset": offset, "zero": zero, "clamp_low": low, "clamp_high": high}
    numbers |= dict(zip(("range_low", "range_high"), np.transpose(bounds), strict=True))
    return Prediction(
        numbers,
        found + [(f"net{at}", _net(at)) for at in outputs],
        [*inputs, *partial, *(f"net{at}" for at in outputs)],
        [*map(_clamped, outputs)],
        [
            (comparison, at, Number(field, at))
            for at in inputs
            for comparison, field in ((">=", "range_low"), ("<=", "range_high"))
        ],
    )


def _used(basis: Basis) -> list[int]:
    return sorted({variable for term in basis.terms for variable in term})


def _sum_numbers(curve: Curve, ranges: Ranges) -> dict[str, Floats]:
    """A scale is a power of two near its variable's size, so that no product leaves float32."""
    scales, used = np.ones(len(curve.origins)), _used(curve.basis)
    if is_bounded(ranges):
        sizes = np.abs(curve.variables(probes(ranges)))
        scales = 2.0 ** (np.frexp(np.where(np.isfinite(sizes), sizes, 0).max(axis=0))[1] - 1)
    slopes = curve.coefficients[1:]
    factors = [math.prod(scales[list(term)]) for term in curve.basis.terms]
    return {
        "origins": curve.origins[used],
        "scales": scales[used],
        "slopes": (slopes.T * factors).ravel(),
        "levels": curve.output_origins + curve.coefficients[0] - curve.term_origins @ slopes,
    }


def _variables(basis: Basis) -> tuple[list[Step], list[str]]:
    """The steps to each shifted and scaled variable, and the names of those that may fail."""
    found: list[Step] = []
    partial, inputs = [], len(basis.inputs)
    for place, at in enumerate(_used(basis)):
        values: list[Value] = [at] if at < inputs else [*range(inputs)]
        for operation, operands in [] if at < inputs else steps(basis.variables[at], inputs):
            given = [values[each] if isinstance(each, int) else float(each) for each in operands]
            values.append(name := f"v{at}_{len(values) - inputs}")
            found.append((name, _applied(operation, given)))
            partial += [name] * (operation in _PARTIAL)
        shifted = ("-", values[-1], Number("origins", place))
        found.append((f"u{at}", ("/", shifted, Number("scales", place))))
    return found, partial


def _applied(operation: str, operands: list[Value]) -> Value:
    if operation in ("step", "hinge"):
        return "if", (">=", *operands), 1.0 if operation == "step" else ("-", *operands), 0.0
    return operation, *operands


def _chain(operation: str, values: Sequence[Value]) -> Value:
    return reduce(lambda left, right: (operation, left, right), values)


def _sum(basis: Basis, output: int) -> Value:
    """The level is added last, since it may be far larger than what varies."""
    products = [
        _chain("*", [Number("slopes", place), *(f"u{at}" for at in term)])
        for place, term in enumerate(basis.terms, output * len(basis.terms))
    ]
    total = _chain("+", [*products, Number("levels", output)])
    if is_logarithmic(basis):
        return "exp", total
    return ("-", ("/", 1.0, total), output_offset(basis)) if basis.transform else total


def _interpolation() -> Iterator[Step]:
    """Two equal readings, which pad a short table, are never divided by their difference."""
    x0, x1, y0, y1 = (Number(f, end) for f in ("readings", "values") for end in ("low", "high"))
    between = ("/", ("-", 0, x0), ("-", x1, x0))
    yield "share", ("if", ("<=", 0, x0), 0.0, ("if", (">=", 0, x1), 1.0, between))
    yield "curve0", ("+", y0, ("*", "share", ("-", y1, y0)))


def _net(output: int) -> Value:
    gain, offset, zero = (Number(field, output) for field in ("gain", "offset", "zero"))
    return "-", ("+", ("*", f"curve{output}", gain), offset), zero


def _clamped(output: int) -> Value:
    net, low, high = f"net{output}", Number("clamp_low", output), Number("clamp_high", output)
    return "if", ("<", net, low), low, ("if", (">", net, high), high, net)


def _simplified(value: tuple[Any, ...]) -> Any:
    match value:
        case operation, left, float(right) if right == _NEUTRAL.get(operation):
            return left
        case "+" | "-" as operation, left, float(right) if right < 0:
            return "-" if operation == "+" else "+", left, -right
        case "if", ("<" | ">", _, float(limit)), _, unlimited if math.isinf(limit):
            return unlimited
    return value
