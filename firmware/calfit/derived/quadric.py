"""What the sums of the ellipsoid recipe say: the shape, its coverage, and whether to trust it.

Readings lie on an ellipsoid, u' A u - c' u = c0. Fixing A's trace at the number of axes, which
does not depend on the origin, makes that a linear fit of u' u on the other terms.
"""

from calfit.derived import eigen
from calfit.derived.double import ONE, ZERO, Double, System, dot
from calfit.derived.statistics import Statistics
from calfit.errors import CalibrationError

if False:
    from calfit.derived.snapshot import Snapshot

LEAST_SAMPLES = 18  # so that glitches can be outvoted, and the checks have spare ones
LEAST_COVERAGE = 0.25
_MOST_SPREAD = 0.2  # of the corrected readings' lengths, relative to the radius
_HARMLESS_SPREAD = 0.025  # below which glitches move the result by under 1 %
_EXACT_SPREAD = 0.003  # below which a reading on a rail has done no harm
_STEADIED = 250 * 250  # readings for a spread of 1, since its error falls by their root
_MOST_BIAS = 0.1  # an ellipse's spread over its coverage, at which noise bends headings by a degree
_MOST_PULL = 0.008  # as `_pull` gives it, at which noise bends directions by about 2 degrees
_MOST_DOUBT = 0.1  # the standard error of an entry of A
_TURN = {
    2: "turn the board slowly through a whole circle or two, with both axes level, away from iron",
    3: "turn the board slowly through all directions and diagonals, upside down too,"
    " away from iron",
}


class Shape:
    """`matrix` is the symmetric root of A, which rotates no heading. `pairs` are A's eigenvalues
    and vectors, and `centre` is the offset less the origin.
    """

    def __init__(self, values: "Snapshot") -> None:
        axes = len(values.basis.inputs)
        constant, *rest = (values[cell] for cell in values.record.coefficients[0])
        linear, squares, products = rest[:axes], rest[axes : 2 * axes - 1], rest[2 * axes - 1 :]
        diagonal = [ONE - value for value in squares] + [sum(squares, ONE)]
        self.pairs = eigen.decompose(
            [
                [diagonal[i] if i == j else products[i + j - 1] * -0.5 for j in range(axes)]
                for i in range(axes)
            ]
        )
        if not self.pairs[0][0] > 0:
            raise CalibrationError("the readings do not lie on an ellipsoid: " + _TURN[axes])
        half_inverse = self._with_eigenvalues([ONE / (value * 2) for value, _ in self.pairs])
        self.centre = [dot(row, linear) for row in half_inverse]
        self.radius = (constant + dot(self.centre, linear) * 0.5).sqrt()
        # Coefficients that could not be solved are zero.
        if not self.radius > 0:
            raise undetermined(axes)
        self.offset = [a + values[cell] for a, cell in zip(self.centre, values.record.origins)]
        self.matrix = self._with_eigenvalues([value.sqrt() for value, _ in self.pairs])

    def _with_eigenvalues(self, new: list[Double]) -> list[list[Double]]:
        axes = range(len(new))
        return [
            [dot(new, [vector[i] * vector[j] for _, vector in self.pairs]) for j in axes]
            for i in axes
        ]

    def _closure(self, values: "Snapshot") -> Double:
        """Of an ellipse: the fit's standard error if the readings were spread evenly round it,
        over that at the heading where it is largest.
        """
        normal, worst = System(5, values.sum), ZERO
        inverse = self._with_eigenvalues([ONE / value.sqrt() for value, _ in self.pairs])
        a, b = self.radius, ZERO
        for _ in range(22):
            a, b = (a * 24 - b * 7) / 25, (a * 7 + b * 24) / 25  # a turn of 16.3 degrees
            x, y = (middle + dot(row, (a, b)) for middle, row in zip(self.centre, inverse))
            terms = ONE, x, y, x * x - y * y, x * y
            solved = normal.solve(terms)
            if not solved:
                return ZERO
            worst = worst.at_least(dot(terms, solved))
        return (ONE * 5 / (worst * values.sum(0, 0))).sqrt()


def undetermined(axes: int) -> CalibrationError:
    return CalibrationError("the readings do not determine an ellipsoid yet: " + _TURN[axes])


def coverage(values: "Snapshot") -> tuple[Double, str, str]:
    """From 0 to 1; the axis nearest to the direction that is covered least; and why that coverage
    is refused, if it is.
    """
    names = values.basis.inputs
    axes = range(len(names))
    if not values.sum(0, 0) > 0:
        return ZERO, names[0], ""
    pairs = eigen.decompose([[values.covariance(i + 1, j + 1) for j in axes] for i in axes])
    most = pairs[-1][0]
    ratios = [(value / most).sqrt() if most > 0 else ZERO for value, _ in pairs]
    covered, weakest = ratios[0], names[max(axes, key=lambda at: abs(float(pairs[0][1][at])))]
    remedy = f"'{weakest}' hardly changed. Tilt the board until that axis has pointed up, down and"
    remedy += " sideways"
    if len(names) == 2:  # half a circle varies as a whole ellipse may, so the ring must close too
        remedy = "the readings do not go all round, so " + _TURN[2]
        try:
            covered = min(covered, Shape(values)._closure(values))
        except CalibrationError:
            covered = ZERO
    elif ratios[1] > LEAST_COVERAGE:
        remedy += ". If it only turns flat, use the two axes that moved, over a whole circle: "
        remedy += ",".join(name for name in names if name != weakest)
    text = f"poor coverage ({float(covered):.2f}, where {LEAST_COVERAGE} is needed): " + remedy
    return covered, weakest, text if covered < LEAST_COVERAGE else ""


def too_spread(spread: float, axes: int) -> str:
    """Why readings whose lengths spread by this share are refused, if they are."""
    text = f"the readings are a cloud, whose lengths spread by {100 * spread:.0f} %"
    return text + ": start again, and " + _TURN[axes] if spread > _MOST_SPREAD else ""


def _pull(values: "Snapshot", shape: Shape, spread: float) -> float:
    """Noise pulls an ellipsoid towards its readings' middle, however many there are: by about the
    spread squared, times the leverage that the centre has beyond that in a whole sphere.
    """
    x, y, z = shape.centre
    terms = ONE, x, y, z, x * x - z * z, y * y - z * z, x * y, x * z, y * z
    solved = System(9, values.sum).solve(terms)
    return spread * spread * (float(dot(terms, solved) * values.sum(0, 0)) - 1) if solved else 1


def out_of_range(values: "Snapshot", misfit: bool) -> str:
    """Why an axis is refused that has wrapped round, or that ends on a rail and is a `misfit`."""
    cells, record = values.cells, values.record
    for name, first, last in zip(values.basis.inputs, record.low, record.high):
        low, high, top = cells[first], cells[last], 1024
        while top < max(high, -low):
            top *= 2
        if low >= 0 and high - low > 0.98 * top:
            return (
                f"'{name}' runs from 0 to {top - 1}, as a signed number does that is read as"
                " unsigned: read it as signed, or widen the sensor's range"
            )
        if misfit and (low == -top or high == top - 1):
            return f"'{name}' is clipped at an end of its range: lower the sensor's gain"
    return ""


def judge(
    values: "Snapshot", shape: Shape, covered: Double, usual: float
) -> tuple[Double, str, str]:
    """The spread, and the check that it or the shape fails with its text, if any. `usual` is how
    far most readings miss, as a share of the radius.

    A residual is the change in a length squared: twice radius * error.
    """
    statistics, axes = Statistics(values), len(values.basis.inputs)
    spread = statistics.exact_rmse(0) / (shape.radius * shape.radius * 2)
    if text := out_of_range(values, spread > _EXACT_SPREAD):
        return spread, "unclipped", text
    if text := too_spread(float(spread), axes):
        return spread, "agreed", text
    if spread > _HARMLESS_SPREAD and spread > 3 * usual:
        text = f"the lengths spread by {100 * float(spread):.0f} %, far more than most readings do"
        return spread, "agreed", text + ": some were glitches, or taken near iron. Start again"
    if spread * spread * _STEADIED > statistics.samples:
        text = f"the lengths spread by {100 * float(spread):.0f} %, too much for so few readings"
        return spread, "determined", text + ": some may be glitches. Go on, or start again"
    doubts = statistics.standard_errors()[0][1 + axes :]
    if any(error is None or error > _MOST_DOUBT for error in doubts):
        text = "too few directions were covered to tell the shape: "
        text += "turn" if axes == 2 else "tilt"
        return spread, "determined", text + " the board to the diagonals between its axes too"
    if axes == 2:
        biased = spread > covered * _MOST_BIAS
    else:
        biased = _pull(values, shape, float(spread)) > _MOST_PULL
    if biased:
        text = f"the lengths spread by {100 * float(spread):.1f} %, too much for a coverage of "
        return spread, "determined", text + f"{float(covered):.2f}: " + _TURN[axes]
    return spread, "", ""
