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


def _refuse(status: int) -> bool:
    if status < 3:  # the wrong size or type
        _MISUSE.__traceback__ = None  # or it would grow with every raise
        raise _MISUSE
    return False


class Model:
    """Comes from `Fit.solve`, `Fit.new_model` or `Model.load`.

    `predict_into(x, out)` writes the outputs, times `scale`, to an array, with no heap. It
    returns False and leaves `out` alone if the model is not solved yet or has no value at x.
    `notes` is a dict of text that is saved with the model.
    """

    def __init__(self, blank: "Blank", scale: float = 1) -> None:
        self.fields, rest, self._record, self._samples, (setting, plain, scaled, check) = blank
        self._cells = cells = zeros(self._record.stop + len(rest))
        cells[ONE], cells[self._record.stop :] = 1, rest
        bind, code = kernel.backend.bind, plain if scale == 1 else scaled
        if not bind(cells, setting, lambda status: False, True, False)(scale, None):
            raise CalibrationError("the scale must be a finite number")
        self.predict_into: Callable[[Any, Any], bool] = bind(cells, code, _refuse, True, False)
        self._predict_rows: Callable[..., int] = bind(cells, code, _refuse, True, True)
        self._in_range: Callable[..., bool] = bind(cells, check, _refuse, True, False)
        self._inputs = self.fields["inputs"].count("\t") + 1
        self._result = zeros(self.fields["outputs"].count("\t") + 1)
        self._basis: Basis | None = None
        self.notes: dict[str, str] = {}
        self.view = memoryview(cells)[self._record.start : self._record.stop]  # for `solve_into`

    @property
    def basis(self) -> "Basis":
        """Read when it is first wanted, so that a model which only predicts never holds it."""
        from calfit.terms.parser import from_fields

        self._basis = self._basis or from_fields(self.fields)
        return self._basis

    def predict(self, x: "Any") -> "Any":
        """A float, or a list of floats if there are several outputs."""
        out = self._result[:]  # since another thread may be predicting too
        if not self.predict_into(x, out):
            raise CalibrationError("the model is unsolved, or has no finite value at this input")
        return out[0] if len(out) == 1 else list(out)

    def predict_many(self, xs: "Any", out: "Any") -> int:
        """`predict_into` for flat, row-major arrays. Returns how many rows it wrote."""
        return max(self._predict_rows(xs, out, None, len(xs) // self._inputs), 0)

    def in_range(self, x: "Any") -> bool:
        """Whether every input lies within the range that was calibrated. No heap."""
        return self._in_range(x, None)

    def coefficients(self) -> list[list[float]]:
        """For each output, in the order of `terms()` and in the user's own units."""
        from calfit.derived.units import coefficients

        return [[float(value) for value in output] for output in coefficients(self.snapshot())]

    def terms(self) -> list[str]:
        return self.basis.labels()

    def statistics(self) -> "Statistics":
        from calfit.derived.statistics import Statistics

        return Statistics(self.snapshot(), float(self.notes.get("widening", 1)))

    def tare(self, x: "Any", y: "Any" = None) -> None:
        """Move the zero, so that x reads y, or 0 if y is left out."""
        from calfit.derived.units import tare

        values = self.snapshot()
        tare(values, x, y)
        self.adopt(values)

    def snapshot(self) -> "Snapshot":
        """A copy of the cells, by name."""
        from calfit.derived.snapshot import Snapshot

        return Snapshot(self.basis, array("d", self._read()))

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
        from calfit.saving import pack

        if not self._cells[self._samples]:
            raise CalibrationError("the model is unsolved, so there is nothing to save")
        return b"".join(map(bytes, pack("Model", self.fields, self.notes, self._read())))

    def save(self, path: str) -> None:
        from calfit.saving import write

        write(path, self.to_bytes())

    @staticmethod
    def from_bytes(data: bytes, scale: float = 1) -> "Model":
        return Model.load(bytes(data), scale)

    @staticmethod
    def load(path: "str | bytes", scale: float = 1) -> "Model":
        """The code that reads a file and builds programs does not stay in a board's RAM.

        Neither imports nor calls nest deeply here, since a Pico has only 8 KB of stack.
        """
        in_use = list(sys.modules)
        try:
            from calfit.kernel.program import require

            require()
            from calfit.programs import unload
            from calfit.programs.predicting import build
            from calfit.storage import fill, read, unpack

            basis, notes, values = unpack(path if isinstance(path, bytes) else read(path), "Model")
            model = Model(build(basis), scale)
            fill(model._cells, model._record, values)
        except MemoryError:
            raise MemoryError(NO_ROOM)
        model.notes = notes
        unload(in_use)
        return model
