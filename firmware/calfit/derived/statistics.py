"""How well a model fits and how far to trust it, from its sums alone."""

import calfit.kernel as kernel
from calfit.derived.double import ONE, TOO_LARGE, ZERO, Double, System, dot, kept, pack
from calfit.derived.units import conversion
from calfit.errors import CalibrationError
from calfit.kernel import zeros
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.snapshot import Snapshot

_ROUNDING = 1 / (1 << 52)


class Statistics:
    """Each list has an entry for each output, which is None where the figure is unknown.

    `rmse`, `residual_error`, `r2` and `adjusted_r2` are in the output's own units.
    `ranges` holds the (low, high) that each input was calibrated over. `widening` multiplies
    the standard errors, for noise that carries over from one sample to the next.
    """

    def __init__(self, values: "Snapshot", widening: float = 1) -> None:
        values.require_solved()
        self._values, self._widening = values, widening * widening
        basis, record = values.basis, values.record
        self._first = 1 - basis.intercept
        self._size = len(basis.terms) + basis.intercept
        self._system: System | None = None
        self._squares: dict[tuple[int, int], Double] = {}
        self._spare = values[record.remembered] - self._size

        self.samples = values[record.samples].rounded()
        self.ranges = [
            (float(values[record.low[at]]), float(values[record.high[at]]))
            for at in range(len(basis.inputs))
        ]
        self.rmse: list[float | None] = []
        self.residual_error: list[float | None] = []
        self.r2: list[float | None] = []
        self.adjusted_r2: list[float | None] = []
        for output in range(len(basis.outputs)):
            self._summarise(output)

    def __repr__(self) -> str:
        lines = [f"{self.samples} samples"]
        figures = zip(self._values.basis.outputs, self.rmse, self.scatter, self.r2)
        for name, *values in figures:
            texts = ["unknown" if value is None else f"{value:.6g}" for value in values]
            lines.append("{}: rmse {}, scatter {}, r2 {}".format(name, *texts))
        return "\n".join(lines)

    @property
    def scatter(self) -> list[float | None]:
        """How far one reading scatters, in the output's units: about its point, if the fit pooled
        repeated readings, and otherwise about the curve.
        """
        variances = [
            self._values[cell] * self._values[cell] for cell in self._values.record.scatter
        ]
        carried = zip(self._carried(variances, True), self.residual_error)
        return [error if total is None else float(total.sqrt()) for total, error in carried]

    def condition(self) -> float | None:
        """An estimate for XᵀX on a unit diagonal, within a factor of the number of terms."""
        size, entry = self._size, self._entry
        worst = widest = ZERO
        for i in range(size):
            factor = self._variance_factor([ONE if j == i else ZERO for j in range(size)])
            if factor is None:
                return None
            worst = worst.at_least(factor * entry(i, i))
            row = [entry(i, j) / entry(i, i).sqrt() / entry(j, j).sqrt() for j in range(size)]
            widest = widest.at_least(dot(row, row))
        return float(worst * widest)

    def standard_errors(self) -> list[list[float | None]]:
        """Of the coefficients, laid out as `Model.coefficients()`."""
        factors = [self._variance_factor(row) for row in conversion(self._values)]
        return [[_root(variance, factor) for factor in factors] for variance in self._variances()]

    def prediction_error(self, x: "Any") -> list[float | None]:
        """The standard error of the fitted curve at x. A single reading scatters about that
        curve by `scatter` as well.
        """
        terms, _, slope = self._values.evaluate(x)
        factor = self._variance_factor(([ONE] + terms)[self._first :])
        if factor is not None:
            factor = factor * slope * slope
        return [_root(variance, factor) for variance in self._variances()]

    def exact_rmse(self, output: int) -> Double:
        """Of the output as it was fitted, with every bit kept."""
        return (self._squared_residuals(output) / self._values.sum(0, 0)).sqrt()

    def _summarise(self, output: int) -> None:
        values, record = self._values, self._values.record
        column = self._first + self._size + output
        weight, first, second = values.sum(0, 0), values.sum(0, column), values.sum(column, column)
        if record.unit_sums:
            weight, first, second = (values[cell] for cell in record.unit_sums[-3:])
        rmse = error = r2 = adjusted = None
        if weight > 0:
            offset = len(record.sums) if record.unit_sums else 0  # to the sums in y's own units
            squares = self._squared_residuals(output, offset)
            # Without an intercept the comparison is with zero, not with the mean.
            total = second if self._first else second - first * first / weight
            rmse = float((squares / weight).sqrt())
            if self._spare > 0:
                error = float((squares / self._spare).sqrt())
            if total > 0:
                r2 = float(ONE - squares / total)
                if self._spare > 0:
                    freedom = self._spare + (self._size - 1 + self._first)
                    adjusted = float(ONE - squares / total * freedom / self._spare)
        self.rmse.append(rmse)
        self.residual_error.append(error)
        self.r2.append(r2)
        self.adjusted_r2.append(adjusted)

    def _squared_residuals(self, output: int, offset: int = 0) -> Double:
        """On near-exact data the sums cancel; then this is the rounding floor, an upper bound."""
        if (output, offset) not in self._squares:
            self._squares[output, offset] = self._sum_of_squares(output, offset)
        return self._squares[output, offset]

    def _sum_of_squares(self, output: int, offset: int) -> Double:
        values, record = self._values, self._values.record
        vector, start = zeros(record.width), record.sums.start + offset
        cells, column = record.coefficients[output], self._first + self._size
        vector[self._first : column] = values.cells[cells.start : cells.stop]
        vector[column + output] = -1
        sums = values.cells[start : start + len(record.sums)]
        if not kept(_quadratic_form, record.width)(sums, vector):
            raise CalibrationError(TOO_LARGE)
        return Double(vector[:1])

    def _variances(self) -> list[Double | None]:
        """Of one sample about the curve, as it was fitted. Ridge has an unknown bias."""
        values, record = self._values, self._values.record
        outputs = range(len(self.rmse))
        if record.penalties or not values[record.remembered] > 0:
            return [None for _ in outputs]
        if self._spare > 0:
            return [self._squared_residuals(at) / self._spare * self._widening for at in outputs]
        mean_weight = values.sum(0, 0) / values[record.remembered]
        doubts = [values[cell] * mean_weight / values[record.samples] for cell in record.doubts]
        return self._carried(doubts, False)

    def _carried(self, variances: list[Double], in_units: bool) -> list[Double | None]:
        """What those of the inputs come to in each output, at the middle of the range."""
        values, record = self._values, self._values.record
        totals: list[Double | None] = [None] * len(record.coefficients)
        if not record.repeats or not values[record.repeats[0]] > 0:
            return totals
        ends = [(values[low], values[high]) for low, high in zip(record.low, record.high)]
        middle = [
            low + (high - low) * (7 / 16) for low, high in ends[: len(variances)]
        ]  # off a knot
        for lane, variance in enumerate(variances):
            step = (ends[lane][1] - ends[lane][0]).at_least(variance.sqrt()) / 4096
            moved = [value + step if at == lane else value for at, value in enumerate(middle)]
            (_, here, slope), (_, there, _) = (
                values.evaluate(pack(middle)),
                values.evaluate(pack(moved)),
            )
            for at, total in enumerate(totals):
                gain = (
                    (there[at] - here[at]) / step / (ONE if in_units else slope)
                    if step > 0
                    else ZERO
                )
                totals[at] = (total or ZERO) + gain * gain * variance
        return totals

    def _entry(self, i: int, j: int) -> Double:
        """Of the matrix that was solved."""
        i, j, penalties = i + self._first, j + self._first, self._values.record.penalties
        value = self._values.sum(i, j)
        return value + self._values[penalties[i - 1]] if penalties and i == j > 0 else value

    def _variance_factor(self, vector: list[Double]) -> Double | None:
        self._system = self._system or System(self._size, self._entry)
        solution = self._system.solve(vector)
        return None if solution is None else dot(vector, solution)


def _quadratic_form(size: int) -> "Callable[..., bool]":
    """Takes a symmetric matrix's upper triangle and a vector, whose first item gets v' S v."""
    do = Program(Memory())
    upper = [do.memory.take(size - at) for at in range(size)]
    vector, product, squares = (do.memory.take(size) for _ in range(3))
    total, floor = do.memory.take(2)
    do("load", range(upper[0].start, vector.start))
    do("load", vector, 1)
    do("copy", range(product.start, floor + 1), kernel.ZERO)
    do("multiply", squares, vector, vector)
    for at, row in enumerate(upper):
        do("add_product", product[at], row, vector[at:])
        do("add_product", product[at + 1 :], row[1:], vector[at])
        do("add_product", floor, squares[at], row[0])
    do("add_product", total, vector, product)
    do("multiply", floor, floor, do.memory.constant(_ROUNDING))
    do("max", vector[0], total, floor)
    do("store", vector, 1)
    return do.bind()


def _root(variance: Double | None, factor: Double | None) -> float | None:
    return None if variance is None or factor is None else float((variance * factor).sqrt())
