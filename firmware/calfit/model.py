"""A solved calibration: all that a deployed sensor needs."""

import sys

import calfit.kernel as kernel
from calfit.errors import NO_ROOM, CalibrationError
from calfit.kernel import ONE, array, zeros

if False:
    from collections.abc import Callable
    from typing import Any

    from calfit.derived.snapshot import Snapshot
    from calfit.derived.statistics import Statistics
    from calfit.programs.predicting import Blank
    from calfit.terms import Basis

_MISUSE = ValueError("give a number for each input, an array item for each output")
_NO_VALUE = "the model is unsolved, or has no finite value at this input"


def _refuse(status: int) -> bool:
    if status < 3:  # the wrong size or type
        _MISUSE.__traceback__ = None  # or it would grow with every raise
        raise _MISUSE
    return False


def _no_value(status: int) -> None:
    _refuse(status)
    raise CalibrationError(_NO_VALUE)


class Model:
    """Comes from `Fit.solve`, `Fit.new_model`, `Model.load` or `Model.from_formula`.

    A prediction is `clamp(trim(curve(x)) - zero) * scale`. `predict_into(x, out)` writes it to an
    array, with no heap. It returns False and leaves `out` alone if the model is not solved yet or
    has no value at x. `notes` is a dict of text that is saved with the model.
    """

    def __init__(self, blank: "Blank", scale: float = 1) -> None:
        self.fields, rest, self._record, self._samples, (setting, plain, scaled, check) = blank
        self._cells = cells = zeros(self._record.stop + len(rest))
        cells[ONE], cells[self._record.stop :] = 1, rest
        self._inputs = self.fields["inputs"].count("\t") + 1
        self._result = zeros(self.fields["outputs"].count("\t") + 1)
        self._neutral = rest[: 5 * len(self._result)]
        bind, code = kernel.backend.bind, plain if scale == 1 else scaled
        self._code, self.scale = (setting, code), scale
        self.adjust(self._neutral)
        self.predict_into: Callable[[Any, Any], bool] = bind(cells, code, _refuse, True, False)
        self._predict_rows: Callable[..., int] = bind(cells, code, _refuse, True, True)
        self._in_range: Callable[..., bool] = bind(cells, check, _refuse, True, False)
        if len(self._result) == 1:  # the kernel can return that itself
            self.predict = kernel.backend.bind_value(cells, code, _no_value)  # type: ignore[method-assign]
        self._basis: Basis | None = None
        self.notes: dict[str, str] = {}
        self.view = memoryview(cells)[self._record.start : self._record.stop]  # for `solve_into`

    @property
    def basis(self) -> "Basis":
        """Read when it is first wanted, so that a model which only predicts never holds it."""
        if not self._basis:
            from calfit.terms.parser import from_fields

            self._basis = from_fields(self.fields)
        return self._basis

    def predict(self, x: "Any") -> "Any":
        """A float, or a list of floats if there are several outputs."""
        out = self._result[:]  # since another thread may be predicting too
        if not self.predict_into(x, out):
            raise CalibrationError(_NO_VALUE)
        return out[0] if len(out) == 1 else list(out)

    def predict_many(self, xs: "Any", out: "Any") -> int:
        """`predict_into` for flat, row-major arrays. Returns how many rows it wrote."""
        return max(self._predict_rows(xs, out, None, len(xs) // self._inputs), 0)

    def in_range(self, x: "Any") -> bool:
        """Whether every input lies within the range that was calibrated. No heap."""
        return self._in_range(x, None)

    def gross(self, x: "Any") -> "Any":
        """As `predict`, but with no zero taken off and no clamp."""
        out = self._variant(2, None, self.scale)(x)
        return out[0] if len(out) == 1 else list(out)

    def tare(self, x: "Any", y: "Any" = 0) -> None:
        """Set the zero, so that x reads y before any scale."""
        values, count = self.adjustments(), len(self._result)
        values[2 * count : 3 * count] = self._variant(2, y or 0)(x)
        self.adjust(values)

    def untare(self) -> None:
        values, count = self.adjustments(), len(self._result)
        values[2 * count : 3 * count] = self._result
        self.adjust(values)

    def trim(self, *points: "tuple[Any, Any]") -> None:
        """Shift the curve through one point (x, y), or stretch it through two. With none, undo
        that. It clears the zero.
        """
        from calfit.derived.adjusting import trimmed

        self.adjust(trimmed(self.adjustments(), points, self._variant(0), self._neutral))

    def clamp(self, low: "Any" = None, high: "Any" = None) -> None:
        """Keep predictions within these limits, before any scale. None is no limit."""
        from calfit.derived.adjusting import clamped

        self.adjust(clamped(self.adjustments(), low, high, self._neutral))

    def invert(self, y: float) -> float:
        """The reading for which `predict` gives y."""
        from calfit.derived.inverting import invert

        return invert(self.snapshot(), self._variant(3), y / self.scale, self.adjustments())

    def adjustments(self) -> "array[float]":
        """A copy of each output's gain; then of each offset, zero, low limit and high limit."""
        return self._cells[self._record.stop : self._record.stop + len(self._neutral)]

    def adjust(self, values: "array[float]") -> None:
        """Take new `adjustments`, all at once."""
        self._set(self._cells, values, self.scale)

    def _set(self, cells: "array[float]", values: "array[float]", scale: float) -> None:
        setting = kernel.backend.bind(cells, self._code[0], lambda status: False, True, False)
        if not setting((scale, bytes(values) != bytes(self._neutral)), values):
            raise CalibrationError("the scale must be a finite number, as must y for each output")

    def _variant(self, parts: int, y: "Any" = None, scale: float = 1) -> "Callable[[Any], Any]":
        """Predicts into a new array, with only the first parts of the adjustments, and less y."""
        cells, values, count = self._cells[:], self._neutral[:], len(self._result)
        cells[self._record.start : self._record.stop] = array("d", self._read())
        values[: parts * count] = self.adjustments()[: parts * count]
        if y is not None:
            several = isinstance(y, (list, tuple, array))
            values[2 * count : 3 * count] = array("d", y if several else [y] * count)
        self._set(cells, values, scale)
        run = kernel.backend.bind(cells, self._code[1], _refuse, True, False)

        def predict(x: "Any") -> "array[float]":
            out = self._result[:]
            if not run(x, out):
                raise CalibrationError(_NO_VALUE)
            return out

        return predict

    def coefficients(self) -> list[list[float]]:
        """Of the curve, for each output, in the order of `terms()` and in the user's own units."""
        from calfit.derived.units import coefficients

        return [[float(value) for value in output] for output in coefficients(self.snapshot())]

    def terms(self) -> list[str]:
        return self.basis.labels()

    def statistics(self) -> "Statistics":
        from calfit.derived.statistics import Statistics

        return Statistics(self.snapshot(), float(self.notes.get("widening", 1)))

    def snapshot(self) -> "Snapshot":
        """A copy of the curve's cells, by name."""
        from calfit.derived.snapshot import Snapshot

        return Snapshot(self.basis, self._read())

    def adopt(self, values: "Snapshot") -> None:
        """Take the cells of a snapshot, all at once."""
        from calfit.kernel.program import Memory

        Memory(self._cells).write(self._record, values.read(self._record))

    def _read(self) -> bytes:
        """Twice, since an interrupt handler may solve into the model meanwhile."""
        while (data := bytes(self.view)) != bytes(self.view):
            pass
        return data

    def to_bytes(self) -> bytes:
        return b"".join(self._packed(True))

    def save(self, path: str) -> None:
        from calfit.saving import write

        write(path, *self._packed(True))

    def _packed(self, solved: bool = False) -> list[bytes]:
        from calfit.saving import pack

        if solved and not self._cells[self._samples]:
            raise CalibrationError("the model is unsolved, so there is nothing to save")
        fields, adjusted = self.fields, bytes(self.adjustments())
        if adjusted != bytes(self._neutral):
            fields = dict(fields, adjustments=adjusted.hex())
        return pack("Model", fields, self.notes, self._read())

    def __reduce__(self) -> "tuple[Any, tuple[bytes, float]]":
        return Model.load, (b"".join(self._packed()), self.scale)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.__reduce__()[1] == other.__reduce__()[1]

    def __hash__(self) -> int:
        return hash(self.fields["terms"])

    def __repr__(self) -> str:
        from calfit.derived.describing import model

        return model(self.snapshot(), self.adjustments(), self.scale)

    @staticmethod
    def from_formula(
        text: str, inputs: "Any" = None, ranges: "Any" = None, scale: float = 1
    ) -> "Model":
        """A known curve, as in "grams = (raw - 8000) / 420". Inputs come in the order written."""
        from calfit.derived.formula import known_curve
        from calfit.programs.predicting import build

        values = known_curve(text, inputs, ranges)
        model = Model(build(values.basis), scale)
        model.adopt(values)
        return model

    @staticmethod
    def from_bytes(data: bytes, scale: float = 1) -> "Model":
        return Model.load(bytes(data), scale)

    @staticmethod
    def load(path: "str | bytes", scale: float = 1) -> "Model":
        """The code that reads a file and builds programs does not stay in a board's RAM.

        Neither imports nor calls nest deeply here, since a Pico has only 8 KB of stack.
        """
        in_use = list(sys.modules)
        from calfit.programs import collect_often, unload

        restore = collect_often()
        try:
            from calfit.storage import MALFORMED, read, unpack

            basis, notes, values, adjusted = unpack(
                path if isinstance(path, bytes) else read(path), "Model"
            )
            del read, unpack
            unload(in_use + ["calfit.programs", "calfit.terms"])
            from calfit.kernel.program import Memory, require

            require()
            from calfit.programs.predicting import build

            model = Model(build(basis), scale)
        except MemoryError:
            raise MemoryError(NO_ROOM)
        finally:
            restore()
        try:
            Memory(model._cells).write(model._record, values)
            if adjusted:
                model.adjust(adjusted)
        except ValueError:
            raise CalibrationError(MALFORMED)
        model.notes = notes
        unload(in_use)
        return model
