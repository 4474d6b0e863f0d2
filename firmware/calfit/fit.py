"""Accumulates the normal equations sample by sample, and solves them on demand."""

from calfit import CalibrationError, refusals, release
from calfit.basis import Basis, Record
from calfit.kernel import ONE, ZERO
from calfit.kernel.program import Memory, Program

if False:
    from collections.abc import Callable, Sequence
    from typing import Any

    from calfit.diagnosis import Diagnosis
    from calfit.model import Model

_BUILDERS = ("calfit.formula", "calfit.notation", "calfit.ranges", "calfit.checks", "calfit.solver")
_MOST_REJECTED = (1 << 30) - 1  # a larger int would need the heap


class Fit:
    """A least-squares fit. All its memory is taken here.

    `add(x, y)` takes one sample with no heap, and returns False if it was rejected.
    A recipe is a subclass that overrides the methods which build the programs.
    """

    recipe = ""
    add: "Callable[..., bool]"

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
        from calfit import formula

        inputs = formula.names(inputs, "x", formula.MAX_TERMS - 1)
        outputs = formula.names(outputs, "y", formula.MAX_OUTPUTS)
        if terms is None:
            text = formula.polynomial(len(inputs), degree, intercept)
        elif degree != 1:
            raise CalibrationError("give a degree or terms, not both")
        else:
            from calfit.notation import canonical

            text = canonical(terms, inputs, outputs, intercept)
        if not 0 < forget <= 1:
            raise CalibrationError("forget must be above 0 and at most 1, such as 0.99")
        if not 0 <= ridge < 1e30 or (prior and not ridge):
            raise CalibrationError("ridge must be a number above 0, and a prior needs it")
        options = (
            ("ranged", ranges is not None),
            ("weighted", weighted),
            ("forgetting", forget != 1),
            ("ridge", ridge),
            ("prior", prior),
        )
        self._build({
            "recipe": self.recipe,
            "inputs": "\t".join(inputs),
            "outputs": "\t".join(outputs),
            "terms": text,
            "options": " ".join(name for name, chosen in options if chosen),
        })  # fmt: skip
        self._start(forget, ridge)
        if ranges is not None:
            from calfit.ranges import origins

            self.memory.write(self.live.origins, origins(self.basis, ranges))
        if prior:
            from calfit.ridge import adopt

            adopt(self, prior)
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
        release("calfit.predictor")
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
        from calfit.solver import solve

        self._fields = fields
        self.basis = basis = Basis(fields)
        self.memory = memory = Memory()
        self.weighted = "weighted" in basis.options
        self.rejected = self.rejection = 0
        self._solving = [False]  # setting an attribute would take ten times as long
        self._refusal = refusals.Refusal(self, 0)

        self.live = Record(basis, memory)
        self.forget, self.ridge = memory.take(2)
        needed = 0 if "ridge" in basis.options else self._references_needed()
        self.references = self._drift = self._tiers = None
        if needed > 2 * basis.intercept:  # the check for a constant output makes sure of two
            from calfit.references import References

            self.references = References(memory, needed, not basis.intercept)
        if "forgetting" in basis.options:
            from calfit.drift import Drift

            self._drift = Drift(self)
        elif max(map(len, basis.terms)) > 1:
            from calfit.tiers import Tiers

            self._tiers = Tiers(memory, self.live)
        self._reserve()
        self._state = range(self.live.cells.start, memory.used)  # what a file holds

        # The root of the weight, if samples have one. Otherwise the first sum counts them.
        self._weight = memory.constant(1) if self.weighted else self._own_weight()
        counted = self._weight != ONE or self._drift
        self._count = self.live.samples if counted else self.live.sums[0]
        self._sample = memory.take(len(self.live.low))
        self._row = memory.take(self.live.width)
        self._scratch = memory.take(2 * self.live.width)[0]
        memory.write(self._row[0], 1)

        do = Program(memory)
        self._take(do, self._sample[: len(basis.inputs)], self._sample[len(basis.inputs) :])
        self.add = do.bind(self._reject)
        self._add_rows = do.bind(many=True)
        if self.weighted:
            from calfit.weights import Weights

            Weights(self, self._weight)

        frozen = Record(basis, memory)
        do = Program(memory)
        self._copy_sums(do, frozen)
        self._freeze = do.bind()
        do = Program(memory)
        do.flag = memory.take(1)[0]
        self._check(do, frozen)
        upper = [frozen.row(at) for at in range(1 - basis.intercept, len(basis.terms) + 1)]
        if frozen.penalties:
            from calfit.ridge import penalise

            upper = penalise(do, self, frozen, upper)
        solve(do, upper, frozen.coefficients)
        self._solve = do.bind(self._refuse, False)
        do = Program(memory)
        do("store", frozen.cells)
        self._publish = do.bind(self._refuse)

    def _start(self, forget: float, ridge: float) -> None:
        """Set up an empty fit, as opposed to a loaded one."""
        do = Program(self.memory)
        do("load", range(self.forget, self.ridge + 1))
        for holder in (self.live, self._drift):
            if holder:  # a range that the first value will replace
                do("power2", holder.low, self.memory.constant(990))
                do("subtract", holder.high, ZERO, holder.low)
        do.bind()((forget, ridge), None)

    def _references_needed(self) -> int:
        basis = self.basis
        return len(basis.terms) + basis.intercept if len(basis.inputs) == 1 else 0

    def _reserve(self) -> None:
        """Take the cells that a recipe saves with the fit."""

    def _own_weight(self) -> int:
        """The cell in which a recipe weighs its samples."""
        return ONE

    def _take(self, do: Program, x: range, y: range) -> None:
        do("load", x)
        do("load", y, 1)
        self._accumulate(do, x, y)

    def _accumulate(self, do: Program, x: range, y: range) -> None:
        """Whatever can fail comes before the update, so a bad sample changes nothing."""
        basis, live = self.basis, self.live
        row = self._row
        terms, outputs = row[1 : -len(y)], row[-len(y) :]
        variables = basis.evaluate(do, x)
        target: int | range = y
        if basis.transform:
            from calfit.functions import transform

            target, slope = transform(do, basis.transform, y[0])
        with do.unless(self._count):  # the first sample is the origin
            if "ranged" not in basis.options:
                for at in basis.shifted:
                    do("copy", live.origins[at], variables[at])
            do("copy", live.output_origins, target if basis.intercept else ZERO)
        basis.multiply(do, variables, live.origins, terms)
        do("subtract", outputs, target, live.output_origins)
        if basis.centred:
            with do.unless(self._count):
                for at in basis.centred:
                    do("copy", live.term_origins[at], terms[at])
            basis.centre(do, live.term_origins, terms)
        self._finish_row(do, row)

        if self._weight != ONE or basis.transform:
            from calfit import weights

            row, root = weights.weigh(do, row, self._weight)
            extra = weights.in_units(do, live, row, root, slope, y[0]) if basis.transform else ()
        else:
            extra = ()
        for sums, vector in ((live.sums, row),) + extra:
            do("update", sums[: len(vector)], vector, self._scratch)
        do("widen", live.low, self._sample, live.high)
        if self._count == live.samples:
            counts = range(live.samples, live.remembered + 1)
            do("add", counts, counts, ONE)
        if self._drift:
            self._drift.fade(do, terms)
        if self._tiers:
            self._tiers.carry(do, self._count)
        if self.references:
            self.references.note(do, y)

    def _finish_row(self, do: Program, row: range) -> None:
        """A recipe's last word on [1, terms, outputs]."""

    def _copy_sums(self, do: Program, frozen: Record) -> None:
        do("copy", frozen.cells, self.live.cells)
        if self._count != self.live.samples:
            do("copy", range(frozen.samples, frozen.remembered + 1), self._count)
        if self._tiers:
            self._tiers.include(do, frozen)
        if self.references:
            self.references.freeze(do)

    def _check(self, do: Program, frozen: Record) -> None:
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
