"""A solved calibration: all that a deployed sensor needs."""

import sys

from calfit import CalibrationError, release

if False:
    from array import array
    from collections.abc import Callable
    from typing import Any

    from calfit.basis import Basis, Record
    from calfit.kernel.program import Memory
    from calfit.statistics import Statistics

_RESTORED = ("basis", "record", "memory")  # on demand, after a load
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

    predict_into: "Callable[[Any, Any], bool]"
    predict_rows: "Callable[[Any, Any, int], int]"
    check_range: "Callable[[Any, None], bool]"
    fields: "dict[str, str]"
    basis: "Basis"
    record: "Record"
    memory: "Memory"
    cells: "array[float]"
    result: "array[float]"
    view: "memoryview[Any]"
    input_cells: range
    term_cells: range
    output_cells: range

    def __init__(self, basis: "Basis", scale: float = 1) -> None:
        from calfit.predictor import build

        self.notes: dict[str, str] = {}
        build(self, basis, scale, _refuse)

    def __getattr__(self, name: str) -> "Any":
        if name not in _RESTORED:
            raise AttributeError(name)
        from calfit.predictor import restore

        restore(self)
        return getattr(self, name)

    def predict(self, x: "Any") -> "Any":
        """A float, or a list of floats if there are several outputs."""
        out = self.result
        if len(out) == 1:
            done, y = self.predict_into(x, out), out[0]
        else:
            done, y = self.predict_into(x, out), list(out)  # type: ignore[assignment]
        if not done:
            raise CalibrationError("the model is unsolved, or has no finite value at this input")
        return y

    def predict_many(self, xs: "Any", out: "Any") -> int:
        """`predict_into` for flat, row-major arrays. Returns how many rows it wrote."""
        return self.predict_rows(xs, out, len(xs) // len(self.input_cells))

    def in_range(self, x: "Any") -> bool:
        """Whether every input lies within the range that was calibrated. No heap."""
        return self.check_range(x, None)

    def coefficients(self) -> list[list[float]]:
        """For each output, in the order of `terms()` and in the user's own units."""
        from calfit.units import coefficients

        return [[float(value) for value in output] for output in coefficients(self)]

    def terms(self) -> list[str]:
        from calfit.formula import labels

        return labels(self.basis)

    def statistics(self) -> "Statistics":
        from calfit.statistics import Statistics

        return Statistics(self)

    def tare(self, x: "Any", y: "Any" = None) -> None:
        """Move the zero, so that x reads y, or 0 if y is left out."""
        from calfit.units import tare

        tare(self, x, y)

    def to_bytes(self) -> bytes:
        from calfit.saving import pack_model

        return pack_model(self)

    def save(self, path: str) -> None:
        from calfit.saving import write

        write(path, self.to_bytes())

    @staticmethod
    def from_bytes(data: bytes, scale: float = 1) -> "Model":
        from calfit.storage import unpack_model

        return unpack_model(data, scale)

    @staticmethod
    def load(path: str, scale: float = 1) -> "Model":
        """The code that reads a file and builds programs does not stay in a board's RAM."""
        builders = ("storage", "basis", "predictor", "functions", "kernel.program")
        new = [name for name in builders if "calfit." + name not in sys.modules]
        from calfit.storage import read

        model = Model.from_bytes(read(path), scale)
        for name in _RESTORED:
            setattr(model, name, None)  # a deleted attribute's value would stay reachable
            delattr(model, name)
        release(*new)
        return model
