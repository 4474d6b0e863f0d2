"""A model as source code that needs no library: a C header, or a MicroPython module."""

import json
import math
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from calfit.programs.layout import BEYOND
from calfit.terms.expressions import steps
from calfit_host.analysis.curve import Curve, is_bounded, is_logarithmic, output_offset, probes
from calfit_host.arrays import Floats
from calfit_host.errors import UserError

MARK = "Written by calfit export"
FLOAT32_ENOUGH = 1e-5  # of the outputs' span
_FLOAT32_REACH = 1e30
Ranges = list[tuple[float, float]]

# Bisection, until `low` and `high` are the knots on either side of x.
_C_TABLE = (
    "static {real}xs[] = {{{xs}}}",
    "static {real}ys[] = {{{ys}}}",
    "int low = 0, high = {last}",
    "for (int middle; (middle = (low + high) / 2) > low;)\n"
    "        if ({x} < xs[middle]) high = middle; else low = middle",
)
_PYTHON_TABLE = (
    "xs = ({xs})",
    "ys = ({ys})",
    "low, high = 0, {last}",
    "while high - low > 1:",
    "    middle = (low + high) // 2",
    "    low, high = (low, middle) if {x} < xs[middle] else (middle, high)",
)


@dataclass(frozen=True)
class _Dialect:
    declaration: str  # what goes before a new variable
    suffix: str = ""  # of a float32 constant, and of a float32 function
    whole_origins: bool = False

    def number(self, value: float) -> str:
        return f"{np.float32(value)!s}f" if self.suffix else repr(float(value))

    def plus(self, value: float, factor: str = "") -> str:
        return f" {'-' if value < 0 else '+'} {self.number(abs(value))}{factor}" if value else ""

    def clamped(self, name: str, low: float, high: float) -> str:
        """NaN stays NaN, which it would not through fmin and fmax."""
        value = name
        for sign, limit in (("<", low), (">", high)):
            if abs(limit) < BEYOND:
                beyond, held = f"{name} {sign} {self.number(limit)}", self.number(limit)
                value = (
                    f"{beyond} ? {held} : {value}"
                    if self.declaration
                    else f"{held} if {beyond} else {value}"
                )
        return value

    def minus_origin(self, origin: float) -> str:
        """In MicroPython, a whole origin keeps an int above 2²⁴ exact until it is small."""
        if not self.whole_origins or not 2**16 < abs(origin) < 2**63:
            return self.plus(-origin)
        whole = round(origin)
        return f" {'+' if whole < 0 else '-'} {abs(whole)}{self.plus(whole - origin)}"


def c_header(curve: Curve, ranges: Ranges, bounds: Ranges, name: str, double: bool) -> str:
    """`bounds` are the ranges with their margin for scatter."""
    real = "double" if double else "float"
    dialect = _Dialect(f"const {real} ", "" if double else "f")
    x, y = f"const {real} x[{len(ranges)}]", f"{real} y[{len(curve.basis.outputs)}]"
    inputs = [f"x[{at}]" for at in range(len(ranges))]
    within = (
        f"{value} >= {dialect.number(low)} && {value} <= {dialect.number(high)}"
        for value, (low, high) in zip(inputs, bounds, strict=True)
    )
    statements, outputs = _body(curve, ranges, inputs, dialect, _C_TABLE)
    statements += [f"y[{at}] = {value}" for at, value in enumerate(outputs)]
    lines = [
        *(f"// {line}" for line in _legend(curve, ranges)),
        f"#ifndef CALFIT_{name}_H",
        f"#define CALFIT_{name}_H\n",
        "#include <math.h>\n",
        f"static inline void {name}_predict({x}, {y})\n{{",
        *(f"    {statement};" for statement in statements),
        "}\n",
        f"static inline int {name}_in_range({x})\n{{",
        "    return " + "\n        && ".join(within) + ";",
        "}\n",
        "#endif\n",
    ]
    return "\n".join(lines)


def python_module(curve: Curve, ranges: Ranges, bounds: Ranges) -> str:
    """Its functions take and give what `Model.predict` and `Model.in_range` do."""
    dialect = _Dialect("", whole_origins=True)
    inputs = ["x"] if len(ranges) == 1 else [f"x[{at}]" for at in range(len(ranges))]
    statements, outputs = _body(curve, ranges, inputs, dialect, _PYTHON_TABLE)
    statements += [f"y{at} = {value}" for at, value in enumerate(outputs)]
    result = ", ".join(f"y{at}" for at in range(len(outputs)))
    body = "\n".join(f"    {statement}" for statement in statements)
    functions = [function for function in ("exp", "log", "pow", "sqrt") if f"{function}(" in body]
    within = (
        f"{_exact(low)} <= {value} <= {_exact(high)}"
        for value, (low, high) in zip(inputs, bounds, strict=True)
    )
    lines = [
        *(f"# {line}" for line in _legend(curve, ranges)),
        *([f"\nfrom math import {', '.join(functions)}"] if functions else []),
        "\n\ndef predict(x):",
        body,
        f"    return {result if len(outputs) == 1 else f'[{result}]'}",
        "\n\ndef in_range(x):",
        f"    return {' and '.join(within)}\n",
    ]
    return "\n".join(lines)


def float32_error(curve: Curve, ranges: Ranges) -> float:
    """About the worst error of the exported code in float32, as a share of the outputs' span."""
    if not is_bounded(ranges):
        return math.inf
    counted = [low.is_integer() and high.is_integer() and high - low > 255 for low, high in ranges]
    x = np.where(counted, np.rint(probes(ranges)), probes(ranges))  # float32 holds 24-bit counts
    x = x[np.isfinite(curve.predict(x)).all(axis=1)]
    if not len(x):
        raise UserError("the calibration has no value anywhere in its range")
    exact, slopes = curve.predict(x), np.abs(curve.coefficients[1:])
    largest = max(np.abs(x).max(), np.abs(exact).max())
    if largest > _FLOAT32_REACH or np.abs(exact).max() < 1 / _FLOAT32_REACH:
        return math.inf
    sizes = (np.abs(curve.terms(x) + curve.term_origins) + np.abs(curve.term_origins)) @ slopes
    rounding = 2.0**-23 * (sizes + np.abs(curve.output_origins + curve.coefficients[0]))
    with np.errstate(all="ignore"):
        rounded = curve.predict_targets(x.astype(np.float32))
        errors = np.abs(curve.outputs(rounded + rounding) - exact)
        shares = errors.max(axis=0) / np.ptp(exact, axis=0)
    return float(np.nan_to_num(shares, nan=np.inf).max())


def _legend(curve: Curve, ranges: Ranges) -> Iterator[str]:
    """Names are quoted and escaped, so that none can end its comment."""
    yield f"{MARK}. Export the calibration again rather than edit this."
    yield "Inputs, with the range that was calibrated:"
    for name, (low, high) in zip(curve.basis.inputs, ranges, strict=True):
        yield f"  {json.dumps(name)}" + f" from {low:.10g} to {high:.10g}" * is_bounded(ranges)
    yield f"Outputs: {', '.join(map(json.dumps, curve.basis.outputs))}"


def _exact(value: float) -> str:
    return repr(int(value) if value.is_integer() and abs(value) < 2**63 else value)


def _scales(curve: Curve, ranges: Ranges) -> Floats:
    """A power of two near each shifted variable's size, so that no product leaves float32."""
    if not is_bounded(ranges):
        return np.ones(len(curve.origins))
    sizes = np.abs(curve.variables(probes(ranges)))
    exponents = np.frexp(np.where(np.isfinite(sizes), sizes, 0).max(axis=0))[1]
    return np.asarray(2.0 ** (exponents - 1))


def _body(
    curve: Curve, ranges: Ranges, inputs: list[str], dialect: _Dialect, table: tuple[str, ...]
) -> tuple[list[str], list[str]]:
    """The statements that come first, and an expression for each output."""
    if curve.knots is None:
        statements = [*_variables(curve, ranges, inputs, dialect)]
        outputs = [*_outputs(curve, ranges, dialect)]
    else:
        xs, ys = (
            "\n        ".join(textwrap.wrap(", ".join(map(dialect.number, column)), 90))
            for column in curve.knots.T
        )
        share = f"({inputs[0]} - xs[low]) / (xs[high] - xs[low])"
        parts = {"xs": xs, "ys": ys, "x": inputs[0], "last": len(curve.knots) - 1}
        statements = [line.format(real=dialect.declaration, **parts) for line in table]
        statements.append(f"{dialect.declaration}way = {share}")
        statements.append(f"{dialect.declaration}share = {dialect.clamped('way', 0, 1)}")
        outputs = ["(ys[low] + share * (ys[high] - ys[low]))"]
    for at, (gain, offset, zero, low, high) in enumerate(curve.adjustments.T):
        if gain != 1:
            outputs[at] = f"({outputs[at]}) * {dialect.number(gain)}"
        outputs[at] += dialect.plus(offset - zero)
        if (clamped := dialect.clamped(f"net{at}", low, high)) != f"net{at}":
            statements.append(f"{dialect.declaration}net{at} = {outputs[at]}")
            outputs[at] = clamped
    return statements, outputs


def _variables(curve: Curve, ranges: Ranges, inputs: list[str], dialect: _Dialect) -> Iterator[str]:
    scales = _scales(curve, ranges)
    for at in sorted({variable for term in curve.basis.terms for variable in term}):
        if at < len(inputs):
            value = inputs[at]
        else:
            statements = [*_expression(curve.basis.variables[at], inputs, dialect, f"v{at}_")]
            yield from statements
            value = f"v{at}_{len(statements) - 1}"
            if dialect.declaration:  # an infinity, as at an ADC's rail, must not end as a number
                value = f"(isfinite({value}) ? {value} : ({dialect.declaration.strip()})NAN)"
        value += dialect.minus_origin(curve.origins[at])
        if scales[at] != 1:
            value = f"({value}) / {dialect.number(scales[at])}"
        yield f"{dialect.declaration}u{at} = {value}"


def _expression(
    variable: tuple[int | str, ...], inputs: list[str], dialect: _Dialect, name: str
) -> Iterator[str]:
    """A statement for each of its steps, whose results are called `name` and a number."""
    values = list(inputs)
    for at, (operation, operands) in enumerate(steps(variable, len(inputs))):
        a, b = (
            values[operand] if isinstance(operand, int) else f"({dialect.number(float(operand))})"
            for operand in (operands[0], operands[-1])
        )
        beyond = f"{a} - {b}"
        if isinstance(operands[-1], str):
            beyond = a + dialect.minus_origin(float(operands[-1]))
        value = {
            "-": beyond,
            "^": f"pow{dialect.suffix}({a}, {b})",
            "step": f"({beyond} >= 0)",
            "hinge": f"({beyond} >= 0) * ({beyond})",
        }.get(operation, f"{operation}{dialect.suffix}({a})")
        if operation in "+*/":
            value = f"{a} {operation} {b}"
        values.append(f"{name}{at}")
        yield f"{dialect.declaration}{values[-1]} = {value}"


def _outputs(curve: Curve, ranges: Ranges, dialect: _Dialect) -> Iterator[str]:
    """The constant is added last, since it may be far larger than what varies."""
    basis, scales = curve.basis, _scales(curve, ranges)
    for origin, (level, *slopes) in zip(curve.output_origins, curve.coefficients.T, strict=True):
        parts = [
            dialect.plus(slope * math.prod(scales[list(term)]), "".join(f" * u{at}" for at in term))
            for term, slope in zip(basis.terms, slopes, strict=True)
        ]
        parts.append(dialect.plus(origin + level - curve.term_origins @ slopes))
        total = (
            "(" + ("\n       ".join(filter(None, parts)).strip().removeprefix("+ ") or "0") + ")"
        )
        if is_logarithmic(basis):
            yield f"exp{dialect.suffix}{total}"
        else:
            yield f"1 / {total}{dialect.plus(-output_offset(basis))}" if basis.transform else total
