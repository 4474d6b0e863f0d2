"""A solved calibration: all that a deployed sensor needs."""

from array import array

from calfit import CalibrationError, storage
from calfit.basis import Basis, Record
from calfit.kernel import FLAG, NOT_FINITE, ONE, ZERO, Memory, Program

if False:
    from typing import Any

    from calfit.statistics import Statistics

_MISUSE = ValueError("x needs a number for each input, and out an array item for each output")


def _refuse(status: int) -> bool:
    if status < NOT_FINITE:
        _MISUSE.__traceback__ = None  # or it would grow with every raise
        raise _MISUSE
    return False


class Model:
    """Comes from `Fit.solve`, `Fit.new_model` or `Model.load`.

    `predict_into(x, out)` writes the outputs, times `scale`, to an array, with no heap. It
    returns False and leaves `out` alone if the model is not solved yet or has no value at x.
    `notes` is a dict of text that is saved with the model.
    """

    def __init__(self, basis: Basis, scale: float = 1) -> None:
        self.basis = basis
        self.notes: dict[str, str] = {}
        self.memory = memory = Memory()
        self.record = record = Record(basis, memory)
        x = memory.take(len(basis.inputs))
        self.term_cells = terms = memory.take(max(len(basis.terms), len(x)))
        self.output_cells = y = memory.take(len(basis.outputs))

        do = Program(memory)
        do("load", x)
        with do.unless(record.samples):
            do("halt", NOT_FINITE)
        basis.multiply(do, basis.evaluate(do, x), record.origins, terms)
        basis.centre(do, record.term_origins, terms)
        for cell, coefficients in zip(y, record.coefficients):
            do("copy", cell, coefficients[0] if basis.intercept else ZERO)
            do("add_product", cell, coefficients[int(basis.intercept) :], terms)
        do("add", y, y, record.output_origins)
        if basis.transform:
            from calfit.functions import undo_transform

            undo_transform(do, basis.transform, y[0])
        if scale != 1:
            do("multiply", y, y, memory.constant(scale))
        do("store", y, 1)
        self.predict_into = do.bind(_refuse)
        self._predict_rows = do.bind(many=True)
        self._result = array("d", bytes(8 * len(y)))

        do = Program(memory)
        do("load", x)
        do("step", terms[: len(x)], x, record.low)
        do("step", x, record.high, x)
        do("min", FLAG, record.samples, ONE)
        do("min", FLAG, FLAG, x)
        do("min", FLAG, FLAG, terms[: len(x)])
        with do.unless(FLAG):
            do("halt", NOT_FINITE)
        self._in_range = do.bind(_refuse)
        # Where `Fit.solve_into` writes. The memory must not grow, and so move, from here on.
        self.view = memoryview(memory.cells)[record.cells.start : record.cells.stop]

    def predict(self, x: "Any") -> "Any":
        """A float, or a list of floats if there are several outputs."""
        out = self._result
        if len(out) == 1:
            done, y = self.predict_into(x, out), out[0]
        else:
            done, y = self.predict_into(x, out), list(out)  # type: ignore[assignment]
        if not done:
            raise CalibrationError("the model is unsolved, or has no finite value at this input")
        return y

    def predict_many(self, xs: "Any", out: "Any") -> int:
        """`predict_into` for flat, row-major arrays. Returns how many rows it wrote."""
        return int(self._predict_rows(xs, out, len(xs) // len(self.basis.inputs)))

    def in_range(self, x: "Any") -> bool:
        """Whether every input lies within the range that was calibrated. No heap."""
        return bool(self._in_range(x, None))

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

    @classmethod
    def from_bytes(cls, data: bytes, scale: float = 1) -> "Model":
        fields, values = storage.unpack(data, "Model")
        notes = {key[1:]: fields.pop(key) for key in list(fields) if key[0] == "#"}
        model = cls(Basis(fields), scale)
        model.memory.write(model.record.cells, values)
        model.notes = notes
        return model

    @classmethod
    def load(cls, path: str, scale: float = 1) -> "Model":
        return cls.from_bytes(storage.read(path), scale)
