"""Makes the cells of a model whose curve is known, such as a data sheet's."""

from calfit.derived.snapshot import Snapshot
from calfit.errors import CalibrationError
from calfit.programs.layout import BEYOND
from calfit.terms.expressions import names_in
from calfit.terms.parser import MAX_LENGTH, describe, names

if False:
    from typing import Any


def known_curve(text: str, inputs: "Any", ranges: "Any") -> Snapshot:
    """It has one term, the whole expression, with a coefficient of 1."""
    if not isinstance(text, str) or len(text) > MAX_LENGTH or text.count("=") + text.count("~") > 1:
        raise CalibrationError("a formula is one text, such as 'grams = (raw - 8000) / 420'")
    output, _, expression = text.replace("~", "=").rpartition("=")
    output = output.strip() or "y"
    if set(output) & set("+-*/^()"):
        raise CalibrationError(
            "only the output's name can stand before '=': solve the formula for it"
        )
    found = names_in(expression)
    if inputs is None and ("pi" in found or ("e" in found and "e^" in expression)):
        raise CalibrationError(
            "a formula knows no pi or e: write the number or exp(x), or list it among the inputs"
        )
    inputs = names(found or "x" if inputs is None else inputs, "x")
    basis = describe(inputs, output, "0+(" + expression + ")", [])
    if basis.terms != [(len(inputs),)]:
        raise CalibrationError("the formula's parentheses do not match")
    basis = describe(inputs, output, basis.fields["terms"], basis.options, "formula")
    values = Snapshot(basis)
    record, count = values.record, len(inputs)
    try:
        lows, highs = zip(*ranges or [(-BEYOND, BEYOND)] * count)
        if not all(low < high for low, high in zip(lows, highs)):
            raise ValueError
        values.write(record.low[:count], lows)
        values.write(record.high[:count], highs)
    except (TypeError, ValueError):
        raise CalibrationError(f"ranges needs {count} (low, high), each rising")
    values.write(record.samples, 1)
    values.write(record.coefficients[0], 1)
    return values
