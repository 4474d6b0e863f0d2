"""A matrix and an offset: a six-position accelerometer, a touch screen, a colour matrix."""

from calfit.points import PointFit
from calfit.programs.steps import Steps
from calfit.refusals import RECIPE

if False:
    from typing import Any

    from calfit.model import Model
    from calfit.programs.layout import Record
    from calfit.programs.script import Script
    from calfit.programs.state import State
    from calfit.refusals import Refusal

_FLAT = RECIPE
_LEAST_PIVOT = 1 / 1024  # a reference must lie about 3 % of the span off the others' line

GRAVITY = 9.80665
# What an accelerometer should read, in m/s², with +x, -x, +y, -y, +z and -z pointing up.
SIX_POSITIONS = tuple(
    tuple(sign * GRAVITY if axis == up else 0 for axis in range(3))
    for up in range(3)
    for sign in (1, -1)
)


class _Spread(Steps):
    def check(self, do: "Script", state: "State", frozen: "Record") -> None:
        """Noise keeps the readings from ever looking dependent, so ask it of the references."""
        from calfit.programs.solver import solve

        size = len(state.basis.outputs)
        if size == len(state.basis.inputs) and not frozen.penalties:
            upper = [frozen.row(at) for at in range(frozen.width - size, frozen.width)]
            if state.basis.intercept:
                upper.insert(0, do.memory.take(size + 1))
                do("copy", upper[0][0], frozen.sums[0])
                do("copy", upper[0][1:], frozen.row(0)[-size:])
            solve(do, upper, (), _LEAST_PIVOT, _FLAT)


class Affine(PointFit):
    """It needs one more distinct reference than it has inputs, however many readings there are."""

    recipe = "affine"
    steps = _Spread()

    def __init__(self, inputs: "Any" = 3, outputs: "Any" = 3, **options: "Any") -> None:
        super().__init__(inputs, outputs, **options)

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        """`y = matrix @ x + intercept`. If that can be undone, also each input's `gains` in
        counts for a unit of output, and the `offset` that it reads where all outputs are zero.
        """
        from calfit.derived.double import ONE, ZERO, System, dot
        from calfit.derived.units import coefficients

        rows = [
            [ZERO] * (not model.basis.intercept) + row for row in coefficients(model.snapshot())
        ]
        intercept, *columns = zip(*rows)
        result: dict[str, Any] = {
            "matrix": [[float(value) for value in row[1:]] for row in rows],
            "intercept": [float(value) for value in intercept],
        }
        size = len(columns)
        inverse = System(size, lambda i, j: dot(columns[i], columns[j]))
        offset = inverse.solve([dot(column, intercept) for column in columns])
        if offset:
            result["offset"] = [-float(value) for value in offset]
            result["gains"] = []
            for i in range(size):
                line = inverse.solve([ONE if j == i else ZERO for j in range(size)]) or offset
                result["gains"].append(float(line[i].sqrt()))
        return result

    def explain(self, refusal: "Refusal") -> str:
        if refusal.status == _FLAT:
            return "the references lie on one line or plane: add one that lies well off it"
        return super().explain(refusal)
