"""Accumulates the normal equations sample by sample, and solves them on demand."""

import sys

from calfit.errors import NO_ROOM, CalibrationError
from calfit.kernel import array
from calfit.model import Model
from calfit.refusals import BUSY, OTHER_MODEL, Refusal

if False:
    from collections.abc import Sequence
    from typing import Any

    from calfit.derived.diagnosis import Diagnosis
    from calfit.derived.snapshot import Snapshot
    from calfit.kernel.program import Memory
    from calfit.programs.state import State
    from calfit.programs.steps import Steps
    from calfit.terms import Basis

_MOST_REJECTED = (1 << 30) - 1  # a larger int would need the heap
_UNGIVEN = object()


class Fit:
    """A least-squares fit. All its memory is taken here.

    A recipe is a subclass with its own `recipe` and `steps`. `cells` holds the numbers,
    `state` names those that are saved, and `counter` is the one that counts samples.
    """

    recipe = ""
    steps: "Steps | None" = None
    features: tuple[str, ...] = ()  # options that the class itself brings
    settings: "dict[str, Any]" = {}  # noqa: RUF012  # values for cells of `state`, by name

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
        prior: Model | None = None,
    ) -> None:
        in_use = list(sys.modules)
        from calfit.programs import load_kernel, unload

        load_kernel(pooling=bool(self.features))
        from calfit.programs.starting import options_of, start

        needed = list(sys.modules) + ["calfit.terms"]
        from calfit.terms.parser import describe

        options = options_of(ranges, weighted, forget, ridge, prior) + list(self.features)
        basis = describe(inputs, outputs, terms, options, self.recipe, degree, intercept)
        del describe
        unload(needed)
        memory, state = self._build(basis)
        start(memory, state, ranges, forget, ridge, prior)
        for name, value in self.settings.items():
            memory.write(getattr(state, name), value)
        unload(in_use)

    def _build(self, basis: "Basis") -> "tuple[Memory, State]":
        """For a new fit or a loaded one."""
        from calfit.programs import collect_often

        restore = collect_often(len(basis.terms))
        try:
            from calfit.programs.fitting import Programs

            built = Programs(basis, self.steps, self._reject, self._refuse)
        except OverflowError:
            raise CalibrationError("too many inputs and terms to pool: use fewer, or a Fit")
        except MemoryError:
            raise MemoryError(NO_ROOM)
        finally:
            restore()
        self.code, self.table = built.code, built.table
        self._add_rows, self._weighted = built.add_rows, "weighted" in basis.options
        self._add: Any = self._add_weighted if self._weighted else built.add
        if type(self).add is Fit.add:  # or else a subclass has its own
            self.add = self._add  # type: ignore[method-assign]  # which saves a call
        self._freeze, self._solve = built.freeze, built.solve
        self._publish, self._release = built.publish, built.release
        if built.table:
            self._end = built.end, (0,) * len(basis.outputs), (1,) * len(basis.outputs)
            self._freeze = self._freeze_points
        self._tally, self._tallies = built.tally, array("i", (0, 0))
        self.cells, self._frozen, self.counter = built.memory.cells, built.frozen, built.count
        self._blank, self.fields = built.blank, basis.fields
        self._inputs = len(basis.inputs)
        self._state: State | None = None
        self._refusal = Refusal(self.explain)
        self.rejected = 0
        self.rejection = 0  # the status of the last sample that was rejected
        return built.memory, built.state

    @property
    def state(self) -> "State":
        """Names the saved cells. Like `Model.basis`, it is made when it is first wanted."""
        from calfit.kernel.program import Memory
        from calfit.programs.state import State
        from calfit.terms.parser import from_fields

        self._state = self._state or State(from_fields(self.fields), Memory())
        return self._state

    @property
    def basis(self) -> "Basis":
        return self.state.basis

    @property
    def memory(self) -> "Memory":
        from calfit.kernel.program import Memory

        return Memory(self.cells)

    @property
    def samples(self) -> int:
        return self.memory.count(self.counter)

    def add(self, x: "Any", y: "Any", weight: "Any" = _UNGIVEN) -> bool:
        """Take one sample with no heap; return False if it was rejected."""
        return self._add(x, y) if weight is _UNGIVEN else self._add(x, y, weight)  # type: ignore[no-any-return]

    def add_many(self, xs: "Any", ys: "Any", weight: "Any" = _UNGIVEN) -> int:
        """Take the rows of two flat, row-major arrays with no heap; return how many were good."""
        if weight is _UNGIVEN:
            weight = 1
        elif not self._weighted:
            raise TypeError("a weight needs a fit with weighted=True")
        rows = -(-len(xs) // self._inputs)
        weight = self._add_rows(xs, ys, weight, rows)  # a name of its own would need the heap
        return self._count_rejected(rows, weight)

    def new_model(self, scale: float = 1) -> Model:
        return Model(self._blank, scale)

    def solve(self, scale: float = 1) -> Model:
        model = self.new_model(scale)
        self.solve_into(model)
        return model

    def solve_into(self, model: Model) -> None:
        """Solve with no heap. The model changes at once, or on a refusal not at all."""
        if model.fields is not self.fields and model.fields != self.fields:
            self._refuse(OTHER_MODEL)
        try:
            if self._freeze(None, None):
                self._solve(None, None)
                self._publish(model.view, None)
                return
        except BaseException:
            self._release(None, None)
            raise
        self._refuse(BUSY)

    def tally(self) -> "array[int]":
        """Copy the sums as for a solve, and count the samples and distinct references there."""
        if self.table:
            self._add_rows(self._end[0], self._end[1], 1, 1)
        self._tally(self._tallies, None)
        return self._tallies

    def snapshot(self) -> "Snapshot":
        """The sums so far, with zero coefficients."""
        from calfit.derived.snapshot import Snapshot

        self.tally()
        values = Snapshot(self.basis, self.memory.read(self._frozen))
        for cells in values.record.coefficients:
            values.write(cells, [0] * len(cells))
        return values

    def diagnose(self) -> "Diagnosis":
        from calfit.derived.diagnosis import Diagnosis

        return Diagnosis(self.snapshot())

    @staticmethod
    def parameters(model: Model) -> "dict[str, Any]":
        """A recipe's own way of stating its result."""
        return {}

    def explain(self, refusal: Refusal) -> str:
        from calfit.derived.messages import explain

        return explain(self.state, refusal, self.explain_rejection(refusal.rejection))

    def explain_rejection(self, status: int) -> str:
        """What a sample was rejected for, such as "the wrong number of values"."""
        from calfit.derived.messages import rejection

        return rejection(status)

    def to_bytes(self) -> bytes:
        from calfit.saving import joined

        return joined(self._packed())

    def save(self, path: str) -> None:
        from calfit.saving import write

        write(path, *self._packed())

    def _packed(self) -> "list[Any]":
        from calfit.saving import pack

        cells, values = self.state.cells, None
        view = memoryview(self.cells)[cells.start : cells.stop]
        # A board may have no block for a table's empty rows. An interrupt may fill one meanwhile.
        while not values or any(view[len(values) :]):
            used = len(cells)
            while self.table and not any(bytes(view[used - 1 : used])):
                used -= 1
            values = self.memory.read(cells[:used])
        return pack("Fit", self.fields, {}, values)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Any":
        return cls.load(bytes(data))

    @classmethod
    def load(cls, path: "str | bytes") -> "Any":
        """Of the class that saved it."""
        in_use = list(sys.modules)
        from calfit.programs import load_kernel, unload

        load_kernel(pooling=True)
        from calfit.storage import MALFORMED, read, unpack, version_of

        basis, _, values, _ = unpack(path if isinstance(path, bytes) else read(path), "Fit")
        trimmed = version_of(basis.fields) > 1  # format 2 leaves out the zeros at the end
        if basis.recipe or "points" in basis.options or cls.recipe:
            from calfit.recipes import reopen

            kind, basis, values = reopen(basis, values)
            cls = cls if issubclass(cls, kind) and cls.recipe == basis.recipe else kind
        fit = object.__new__(cls)
        memory, state = fit._build(basis)
        try:
            memory.write(state.cells[: len(values)] if trimmed else state.cells, values)
        except ValueError:
            raise CalibrationError(MALFORMED)
        unload(in_use)
        return fit

    def __reduce__(self) -> "tuple[Any, tuple[bytes]]":
        return self.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        basis, unit = self.basis, "points" if self.table else "samples"
        return (
            f"{type(self).__name__} of {', '.join(basis.outputs)} from {', '.join(basis.labels())}:"
            f" {self.samples} {unit}, {self.rejected} rejected"
        )

    def _freeze_points(self, _x: None, _y: None) -> bool:
        status = self._add_rows(self._end[0], self._end[2], 1, 1)
        if status < 0 and status != -BUSY:
            self._refuse(-status)
        return bool(status == 1)

    def _add_weighted(self, x: "Any", y: "Any", weight: "Any" = 1) -> bool:
        status = self._add_rows(x, y, weight, 1)
        return status > 0 or self._reject(-status)

    def _reject(self, status: int) -> bool:
        return self._count_rejected(1, -status) > 0

    def _count_rejected(self, rows: int, accepted: int) -> int:
        if accepted < 0:
            self.rejection, accepted = -accepted, 0
        if accepted < rows:
            self.rejected += min(rows - accepted, _MOST_REJECTED - self.rejected)
        return accepted

    def _refuse(self, status: int) -> None:
        try:
            refusal = Refusal(self._refusal.explain)
        except MemoryError:
            # Raised with the heap unlocked, this one would keep a longer traceback each time.
            refusal = self._refusal
        self._tally(self._tallies, None)
        refusal.samples, refusal.references = self._tallies[0], self._tallies[1]
        refusal.status, refusal.rejected, refusal.rejection = status, self.rejected, self.rejection
        raise refusal
