"""A solved model and its points, as the plain numbers that the verdict judges by."""

import calfit.kernel as kernel
from calfit.kernel import array, zeros

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    from calfit.programs.gauging import Gauge

RUN = 5  # readings that measure their own noise


def is_rail(value: float) -> bool:
    """As 1023, 8388607 and -32768 are, and 65520, which is 4095 in 16 bits."""
    count = int(value) + 1 if value > 0 else -int(value)
    power = count >= 256 and not count & (count - 1)
    return value == int(value) and (power or value in (32704, 32752, 65472, 65520))


def is_near_rail(value: float, reach: float) -> bool:
    """Or just above 0, where an unsigned converter stops."""
    gaps = [abs(abs(value) - (1 << bits)) - 1 for bits in range(8, 25)]
    return 0 <= value <= reach or min(gaps) <= reach


class Point:
    """Readings at one reference, from the cells that `layout.py` describes.

    `variance` is that of one reading and `doubt` that of their mean, for each input. `drift` is how
    far each input and then each reference moved from the first reading to the last.
    """

    def __init__(self, number: int, cells: "array[float]", inputs: int, outputs: int) -> None:
        self._cells, self._counts = cells, number << 10 | inputs << 4 | outputs  # in one word

    def __getattr__(self, name: str) -> "Any":
        """A board has no room for a table's points if each has more than two attributes."""
        cells, counts = self._cells, self._counts
        inputs = counts >> 4 & 63
        columns, lanes = inputs + (counts & 15), (len(cells) - 1) // 2 - inputs
        if name == "number":
            return counts >> 10
        if name == "count":
            return int(cells[0])
        if name == "weight":
            return cells[lanes] if lanes > columns else 1
        if name == "x":
            return cells[1 : 1 + inputs]
        if name == "y":
            return cells[1 + inputs : 1 + columns]
        if name == "drift":
            return cells[1 + lanes : 1 + lanes + columns]
        if name == "variance":
            return cells[-2 * inputs : -inputs]
        if name == "doubt":
            return cells[-inputs:]
        raise AttributeError(name)

    def error(self, lane: int) -> float:
        """The standard error of an input's mean."""
        return float(abs(min(self.doubt[lane], self.variance[lane])) ** 0.5)


def in_order(points: list[Point], key: "Callable[[Point], Any]" = lambda p: p.x[0]) -> list[Point]:
    """A stable `sorted`. MicroPython's is not, and takes seconds over a sweep that is in order."""
    result: list[Point] = []
    for point in points:
        low, high, value = 0, len(result), key(point)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if value < key(result[middle]) else (middle + 1, high)
        result.insert(low, point)
    return result


def listed_points(
    cells: "array[float]", fields: dict[str, str], table: "tuple[Any, ...]", samples: int
) -> list[Point]:
    """Those that a fit kept, and its last, as they were when it last copied its sums."""
    if not table:
        return []
    last, listed_since, places, _ = table
    latest, listed = last[:-2], last[-1]
    size = len(latest)
    inputs, outputs = (fields[key].count("\t") + 1 for key in ("inputs", "outputs"))
    starts = list(
        places[len(places) - size * int(cells[listed_since]) :: size][: int(cells[listed])]
    )
    # Only a fit of format 1 lacks its first points.
    first = (
        1 if len(starts) * size == len(places) else samples - len(starts) + (not cells[latest[0]])
    )
    numbered = list(enumerate(starts, first)) + [(samples, latest[0])] * (cells[latest[0]] > 0)
    return [Point(number, cells[at : at + size], inputs, outputs) for number, at in numbered]


class Curve:
    """`low`, `high` and `ranges` are of the inputs and then the outputs, and `spans` of the outputs
    alone. `scatter` is how far one reading of each input scatters.
    """

    _point: Point | None = None
    _here: list[float]
    _known: dict[int, list[float]]

    def __init__(self, gauge: "Gauge", fields: dict[str, str], cells: "Any") -> None:
        self.gauge, self.fields, self.cells = gauge, fields, cells
        self.inputs, self.outputs = fields["inputs"].split("\t"), fields["outputs"].split("\t")
        self.options = fields["options"].split()
        self.size, self.margin, self.varied = gauge[4:]
        inputs, columns = len(self.inputs), len(self.inputs + self.outputs)
        own = gauge[0][:]
        take, invert, self._measure = (
            kernel.backend.bind(own, code, lambda status: False, False, False)
            for code in gauge[1:4]
        )
        facts = zeros(2 + 3 * columns + inputs)
        take(cells, facts)
        self._invertible = invert(None, None)
        self.samples, self.weight, self._port = int(facts[0]), facts[1], zeros(columns + 1)
        self.low, self.high, self.ranges, self.scatter = (
            facts[2 + at * columns : 2 + (at + 1) * columns] for at in range(4)
        )
        # One reference is enough for a line through zero.
        self.spans = [
            span or abs(high) or 1 for span, high in zip(self.ranges[inputs:], self.high[inputs:])
        ]

    def at(self, x: "Any", offsets: "Sequence[float]" = ()) -> "tuple[list[float], float]":
        """The outputs at x plus the offsets, and tᵀ(XᵀX)⁻¹t. No outputs where it has no value."""
        port = self._port[:]
        for lane, offset in enumerate(offsets):
            port[lane] = offset
        if not self._measure(x, port):
            return [], 0
        return list(port[len(self.inputs) : -1]), abs(port[-1]) if self._invertible else 1e30

    def misses(self, point: Point) -> list[float]:
        """Prediction less reference, for each output."""
        outputs = self.at(point.x)[0] or [1e30] * len(self.outputs)
        if self.fields["recipe"] == "ellipsoid":  # from its sphere
            return [sum(value * value for value in outputs) ** 0.5 - self.high[-1]]
        return [found - wanted for found, wanted in zip(outputs, point.y)]

    def stretch(self, point: Point) -> float:
        """In proportion to its miss over that of the logarithm or reciprocal that was fitted."""
        left, tilde, _ = self.fields["terms"].partition(" ~ ")
        if not tilde:
            return 1
        start = point.y[0] + (float(left[4:-1]) if left[:3] == "1/(" else 0)
        product = abs(start / self.spans[0] * (start + self.misses(point)[0]) / self.spans[0])
        return float(product**0.5 if left == "log(y)" else product) or 1

    def effects(self, point: Point, change: "Callable[[int], float]") -> list[list[float]]:
        """For each output, how far a `change(lane)` of each input moves it there."""
        result: list[list[float]] = [[] for _ in self.outputs]
        for lane in range(len(self.inputs)):
            if amount := change(lane):
                for row, slope in zip(result, self._slopes(point, lane)):
                    row.append(slope * amount)
        return result

    def _slopes(self, point: Point, lane: int) -> list[float]:
        """Those at the last point are kept, since each check asks for them several times."""
        if point is not self._point:
            self._point, self._here, self._known = point, self.at(point.x)[0], {}
        if lane not in self._known:
            x, here = point.x, self._here
            step = self.ranges[lane] / 1024 or x[lane] / 1024
            sides = [self.at(x, [0] * lane + [s])[0] or here for s in (-step, step)]
            # Of the two sides, the gentler has no step of the curve in it.
            self._known[lane] = [
                min(middle - before, after - middle, key=abs) / (step or 1)
                for middle, before, after in zip(here, *sides)
            ]
        return self._known[lane]

    def noise(self, point: Point, size: "Callable[[int], float]") -> list[float]:
        """For each output, what independent noise of `size(lane)` in each input comes to."""
        return [sum(part * part for part in row) ** 0.5 for row in self.effects(point, size)]
