"""A model in words: its equations, its ranges, and what lies beside its curve."""

from calfit.derived.units import coefficients
from calfit.programs.layout import BEYOND

if False:
    from collections.abc import Sequence

    from calfit.derived.snapshot import Snapshot


def equations(values: "Snapshot", digits: int = 7) -> list[str]:
    """One for each output, as in `grams = -194.2 + 0.002382*raw`."""
    basis, lines = values.basis, []
    if basis.knots:
        return [f"{basis.outputs[0]} = a table of {basis.knots} points of {basis.inputs[0]}"]
    if basis.recipe == "formula":
        return [basis.outputs[0] + " = " + basis.labels()[0][1:-1]]
    if basis.recipe == "ellipsoid":
        return ["corrected = matrix @ (raw - offset)"]
    for output, row in zip(basis.outputs, coefficients(values)):
        line = basis.fitted(output) + " ="
        for at, (term, value) in enumerate(zip(basis.labels(), map(float, row))):
            line += (" -" if value < 0 else " +") + " " if at else " -" if value < 0 else " "
            line += "{:.{}g}".format(abs(value), digits) + ("" if term == "1" else "*" + term)
        lines.append(line)
    return lines


def adjustments(outputs: list[str], values: "Sequence[float]") -> list[str]:
    """A line for each trim, zero and clamp that is in use."""
    lines, count = [], len(outputs)
    for at, name in enumerate(outputs):
        gain, offset, zero, low, high = (values[at + count * part] for part in range(5))
        if gain != 1 or offset:
            lines.append(f"trim of {name}: times {gain:.7g}, plus {offset:.7g}")
        if zero:
            lines.append(f"zero of {name}: {zero:.7g}")
        limits = [f"from {low:.7g}"] * (low > -BEYOND) + [f"up to {high:.7g}"] * (high < BEYOND)
        if limits:
            lines.append(f"clamp of {name}: {' '.join(limits)}")
    return lines


def model(values: "Snapshot", adjusted: "Sequence[float]", scale: float) -> str:
    basis, record, cells = values.basis, values.record, values.cells
    if not cells[record.samples]:
        return f"an unsolved model of {', '.join(basis.outputs)} from {', '.join(basis.labels())}"
    lines = equations(values)
    for name, low, high in zip(basis.inputs, record.low, record.high):
        if cells[high] < BEYOND:
            lines.append(f"{name} from {cells[low]:.7g} to {cells[high]:.7g}")
    scaled = [f"predictions are times {scale}"] * (scale != 1)
    return "\n".join(lines + adjustments(basis.outputs, adjusted) + scaled)
