"""Which of a load cell's inputs are cells, and what their constants are."""

from calfit.errors import CalibrationError

if False:
    from typing import Any

    from calfit.derived.gauge import Curve
    from calfit.model import Model


def arrange(
    inputs: int, curve: str, cells: int | None, zero_only: bool, band: float
) -> tuple[str, tuple[str, ...], list[float]]:
    """The terms, the options and each input's band. `curve` is the terms of the first cell."""
    stated = cells is not None
    if cells is None:
        cells = inputs - (inputs == 2 or bool(zero_only))
    if zero_only and inputs in (1, cells):
        raise CalibrationError("compensating the zero needs a temperature as the last input")
    if not isinstance(cells, int) or not 1 <= cells <= 8 or inputs - cells not in (0, 1):
        raise CalibrationError(
            "the load-cell recipe takes 1 to 8 cells and perhaps their temperature, not"
            f" {inputs} input{'s' * (inputs != 1)}"
            + f" with cells={cells!r}" * stated
            + "; for eight and a temperature, give --cells 8 (cells=8)" * (inputs == 9)
        )
    names = ["x" + str(at + 1) for at in range(inputs)]
    terms = [curve.replace("x1", name) for name in names[:cells]] + names[cells:]
    if cells == inputs:
        return "+".join(terms), ("cells",) * (cells > 1), [0] * cells
    terms += [name + "*" + names[-1] for name in names[:cells] if not zero_only]
    # A lone cell's counts end no point. A platform's do, as the weight goes from corner to corner.
    bands: list[float] = [0] * cells if cells > 1 else [1 << 63]
    return "+".join(terms), ("thermometer",) * stated, bands + [band]


def cells_of(fields: dict[str, str]) -> int:
    """How many of the inputs are cells. Any other is the last, and is their temperature."""
    return fields["inputs"].count("\t") + ("cells" in fields["options"]) or 1


def parameters(model: "Model", temperature: float | None) -> "dict[str, Any]":
    basis, cells = model.basis, cells_of(model.fields)
    terms = [()] * basis.intercept + basis.terms
    if (0, 0) in terms:
        return {}
    found: dict[str, Any] = {}
    by_term = dict(zip(terms, model.coefficients()[0]))
    if cells == len(basis.inputs):
        if temperature is not None:
            raise CalibrationError("this calibration has no temperature among its inputs")
    elif temperature is None:
        low, high = model.statistics().ranges[-1]
        middle = (low + high) / 2
        temperature = round(middle) if high - low > 1 else middle

    def there(*term: int) -> float:
        return by_term.get(term, 0) + by_term.get(term + (cells,), 0) * (temperature or 0)

    if cells > 1:  # the weight is a sum, so it shows no zero of one cell alone
        found["counts_per_unit"] = [1 / there(cell) for cell in range(cells)]
        found["zero_load"] = -there()
    else:
        zero = -there() / there(0)
        found["counts_per_unit"], found["zero_counts"] = 1 / there(0), zero
        if temperature is not None:
            found["zero_counts_per_degree"] = -(
                by_term[1,] + by_term.get((0, 1), 0) * zero
            ) / there(0)
    if temperature is not None:
        found["temperature"] = temperature
    return found


def check_last_input(curve: "Curve") -> None:
    """Raises a verdict if the last input does not act as what it was taken for.

    A cell carries a good part of the weight, or a small part at a gain like the first cell's.
    """
    from calfit.derived.verdict import failed

    low = curve.low[: len(curve.inputs)]

    def effect(lane: int) -> float:
        """Of one input over its range, with the others at their middles."""
        offsets = [size / 2 for size in curve.ranges[: len(low)]]
        offsets[lane] = 0
        start = curve.at(low, offsets)[0][0]
        offsets[lane] = curve.ranges[lane]
        return abs(curve.at(low, offsets)[0][0] - start)

    if "thermometer" in curve.options or "prior" in curve.options:
        return
    last = effect(len(low) - 1)
    ours, theirs = last * curve.ranges[0], effect(0) * curve.ranges[len(low) - 1]
    alike = ours < 10 * theirs and theirs < 10 * ours
    carries = last > curve.spans[0] / (20 if alike else 3)
    if carries != ("cells" in curve.options):
        finding = "a cell" if carries else "no cell"
        raise failed(finding, curve, (), curve.inputs[-1], len(low), len(low) - 1)
