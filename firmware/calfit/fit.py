"""Accumulates the normal equations sample by sample, and solves them on demand."""

from calfit import refusals, release
from calfit.kernel import ONE

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    from calfit.basis import Basis, Record
    from calfit.diagnosis import Diagnosis
    from calfit.drift import Drift
    from calfit.kernel.program import Memory, Program
    from calfit.model import Model
    from calfit.references import References
    from calfit.tiers import Tiers

_BUILDERS = ("builder", "formula", "notation", "ranges", "checks", "solver")
_MOST_REJECTED = (1 << 30) - 1  # a larger int would need the heap


class Fit:
    """A least-squares fit. All its memory is taken here.

    `add(x, y)` takes one sample with no heap, and returns False if it was rejected.
    A recipe is a subclass that overrides the methods which build the programs.
    """

    recipe = ""

    # `builder.py` sets these.
    add: "Callable[..., bool]"
    basis: "Basis"
    memory: "Memory"
    live: "Record"
    references: "References | None"
    weighted: bool
    rejected: int
    rejection: int  # the status of the last sample that `add` rejected
    forget: int  # this and the following ints are cells
    ridge: int
    _count: int
    _weight: int
    _scratch: int
    _state: range  # what a file holds
    _sample: range
    _row: range
    _drift: "Drift | None"
    _tiers: "Tiers | None"
    _fields: "dict[str, str]"
    _solving: "list[bool]"
    _refusal: refusals.Refusal
    _add_rows: "Callable[..., int]"
    _freeze: "Callable[..., bool]"
    _solve: "Callable[..., bool]"
    _publish: "Callable[..., bool]"

    def __init__(
        self,
        inputs: "int | str | Sequence[str]" = 1,
        outputs: "int | str | Sequence[str]" = 1,
        degree: int = 1,
        *,
        intercept: bool = True,
        terms: str | None = None,
        ranges: "Sequence[Any] | None" = None,
        weighted: bool = False,
        forget: float = 1,
        ridge: float = 0,
        prior: "Model | None" = None,
    ) -> None:
        from calfit.builder import create

        create(
            self, inputs, outputs, degree, intercept, terms, ranges, weighted, forget, ridge, prior
        )
        release(*_BUILDERS)

    @property
    def samples(self) -> int:
        return self.memory.count(self._count)

    def add_many(self, xs: "Any", ys: "Any") -> int:
        """Take the rows of two flat, row-major arrays with no heap; return how many were good."""
        rows = -(-len(xs) // len(self.basis.inputs))
        accepted: int = self._add_rows(xs, ys, rows)
        if accepted < rows:
            self.rejected += min(rows - accepted, _MOST_REJECTED - self.rejected)
        return accepted

    def new_model(self, scale: float = 1) -> "Model":
        from calfit.model import Model

        model = Model(self.basis, scale)
        release("predictor")
        return model

    def solve(self, scale: float = 1) -> "Model":
        model = self.new_model(scale)
        self.solve_into(model)
        return model

    def solve_into(self, model: "Model") -> None:
        """Solve with no heap. The model changes at once, or on a refusal not at all."""
        if model.fields is not self._fields and model.fields != self._fields:
            self._refuse(refusals.OTHER_MODEL)
        solving = self._solving
        if solving[0]:
            self._refuse(refusals.BUSY)
        solving[0] = True
        try:
            self._freeze(None, None)
            self._solve(None, None)
            self._publish(model.view, None)
        finally:
            solving[0] = False

    def unsolved_model(self) -> "Model":
        """A model with the sums so far and zero coefficients, to inspect or to fill in."""
        model = Fit.new_model(self)
        self._refresh()
        self._publish(model.view, None)
        for cells in model.record.coefficients:
            model.memory.write(cells, [0] * len(cells))
        return model

    def diagnose(self) -> "Diagnosis":
        from calfit.diagnosis import Diagnosis

        return Diagnosis(self.unsolved_model())

    @staticmethod
    def parameters(model: "Model") -> "dict[str, Any]":
        """A recipe's own way of stating its result."""
        return {}

    def explain(self, status: int) -> str:
        from calfit.messages import explain

        return explain(self, status)

    def to_bytes(self) -> bytes:
        from calfit.saving import pack

        return pack("Fit", self.basis.fields, self.memory.read(self._state))

    def save(self, path: str) -> None:
        from calfit.saving import write

        write(path, self.to_bytes())

    @staticmethod
    def from_bytes(data: bytes) -> "Fit":
        from calfit.storage import fill, unpack

        fields, values = unpack(data, "Fit")
        kind = Fit
        if fields["recipe"]:
            from calfit.recipes import find

            kind = find(fields["recipe"])
        fit: Fit = object.__new__(kind)
        fit._build(fields)
        fill(fit.memory, fit._state, values)
        release(*_BUILDERS)
        return fit

    @staticmethod
    def load(path: str) -> "Fit":
        from calfit.storage import read

        return Fit.from_bytes(read(path))

    def _build(self, fields: dict[str, str]) -> None:
        from calfit.builder import build

        build(self, fields)

    def _references_needed(self) -> int:
        basis = self.basis
        return len(basis.terms) + basis.intercept if len(basis.inputs) == 1 else 0

    def _reserve(self) -> None:
        """Take the cells that a recipe saves with the fit."""

    def _own_weight(self) -> int:
        """The cell in which a recipe weighs its samples."""
        return ONE

    def _take(self, do: "Program", x: range, y: range) -> None:
        do("load", x)
        do("load", y, 1)
        self._accumulate(do, x, y)

    def _accumulate(self, do: "Program", x: range, y: range) -> None:
        from calfit.builder import accumulate

        accumulate(self, do, x, y)

    def _finish_row(self, do: "Program", row: range) -> None:
        """A recipe's last word on [1, terms, outputs]."""

    def _copy_sums(self, do: "Program", frozen: "Record") -> None:
        do("copy", frozen.cells, self.live.cells)
        if self._count != self.live.samples:
            do("copy", range(frozen.samples, frozen.remembered + 1), self._count)
        if self._tiers:
            self._tiers.include(do, frozen)
        if self.references:
            self.references.freeze(do)

    def _check(self, do: "Program", frozen: "Record") -> None:
        from calfit.checks import check

        check(do, self, frozen)
        if self._drift and not frozen.spreads:
            self._drift.check(do, frozen)

    def _refresh(self) -> None:
        """Copy the sums, unless that would upset a solve which this call has interrupted."""
        if not self._solving[0]:
            self._freeze(None, None)

    def _reject(self, status: int) -> bool:
        self.rejection = status
        if self.rejected < _MOST_REJECTED:
            self.rejected += 1
        return False

    def _refuse(self, status: int) -> None:
        try:
            error = refusals.Refusal(self, status)
        except MemoryError:
            # Raised with the heap unlocked, this one would keep a longer traceback each time.
            error = self._refusal
            error.status = status
        raise error
