"""The terms of a model, and the cells that describe one fit of them."""

if False:
    from calfit.kernel.program import Memory, Program


class Basis:
    """Built from a file's text fields; `formula.py` writes those.

    A variable is an input, or a function of one such as `log(x1)`. A term is a sorted tuple of
    variable numbers, so x1^2*x2 is (0, 0, 1). `terms` leaves out the intercept.

    Subtracting an origin keeps the sums well conditioned. A variable is `shifted` only if that
    cannot change the model, that is if every lower power is there too. A term with any other
    variable is `centred` instead: the origin comes off its value.
    """

    def __init__(self, fields: dict[str, str]) -> None:
        self.fields = fields
        self.inputs = fields["inputs"].split("\t")
        self.outputs = fields["outputs"].split("\t")
        self.options = fields["options"].split()
        self.transform, _, formula = fields["terms"].rpartition(" ~ ")
        self.intercept = formula[0] == "1"
        self.variables = ["x" + str(number + 1) for number in range(len(self.inputs))]
        self.terms: list[tuple[int, ...]] = []
        for text in formula.split(" + ")[1:]:
            term = []
            for factor in text.split("*"):
                variable, _, power = factor.partition("^")
                if variable not in self.variables:
                    self.variables.append(variable)
                term += [self.variables.index(variable)] * int(power or 1)
            self.terms.append(tuple(sorted(term)))

        # Ridge penalises the user's own terms, which must not depend on the first sample.
        fixed = set(range(len(self.variables)) if "ridge" in self.options else ())
        for known in self.terms:
            for at, number in enumerate(known):
                lower = known[:at] + known[at + 1 :]
                if not (lower in self.terms if lower else self.intercept):
                    fixed.add(number)
        self.shifted = [number for number in range(len(self.variables)) if number not in fixed]
        self.centred = [
            at for at, known in enumerate(self.terms) if self.intercept and fixed & set(known)
        ]

    def evaluate(self, do: "Program", inputs: range) -> list[int]:
        """The cells that will hold the variables."""
        cells = list(inputs)
        for text in self.variables[len(inputs) :]:
            from calfit.functions import apply

            cells.append(apply(do, text, inputs))
        return cells

    def multiply(self, do: "Program", variables: list[int], origins: range, terms: range) -> None:
        """Shift the variables, and form the terms from them."""
        products: set[tuple[int, ...]] = {(number,) for term in self.terms for number in term}
        for term in self.terms:
            products.update(term[:length] for length in range(2, len(term) + 1))
        cells: dict[tuple[int, ...], int] = {}
        for _, term in sorted((len(term), term) for term in products):
            known = term in self.terms
            cell = cells[term] = terms[self.terms.index(term)] if known else do.memory.take(1)[0]
            if len(term) == 1:
                do("subtract", cell, variables[term[0]], origins[term[0]])
            else:
                do("multiply", cell, cells[term[:-1]], cells[term[-1:]])

    def centre(self, do: "Program", origins: range, terms: range) -> None:
        for at in self.centred:
            do("subtract", terms[at], terms[at], origins[at])


class Record:
    """Consecutive cells, in the order that a file holds them."""

    def __init__(self, basis: Basis, memory: "Memory") -> None:
        take = memory.take
        terms, outputs = len(basis.terms), len(basis.outputs)
        self.width = 1 + terms + outputs
        triangle = self.width * (self.width + 1) // 2
        self.origins = take(len(basis.variables))
        self.output_origins = take(outputs)
        self.term_origins = take(terms)
        self.low = take(len(basis.inputs) + outputs)
        self.high = take(len(self.low))
        self.samples, self.remembered = take(2)  # the second fades with a forgetting factor
        # The upper triangle of the sum of row * row.T, where a row is [1, terms, outputs].
        self.sums = take(triangle)
        # The same with rows weighted into the output's own units, then the sums of [1, y].
        self.unit_sums = take(triangle + 3 if basis.transform else 0)
        self.penalties = take(terms if "ridge" in basis.options else 0)
        self.spreads = take(terms if "prior" in basis.options else 0)  # the prior's variances
        self.coefficients = [take(terms + basis.intercept) for _ in range(outputs)]
        self.cells = range(self.origins.start, self.coefficients[-1].stop)

    def row(self, index: int) -> range:
        """One row of `sums`, from the diagonal on."""
        return self.sums[index * (2 * self.width + 1 - index) // 2 :][: self.width - index]
