"""A model's terms, and how they are written. `parser.py` reads them.

The canonical text, which a file holds, names inputs by position and starts with 1 or 0 for the
intercept: `log(y) ~ 1 + x1 + x1^2*x2 + log(x1/(4095-x1))`.
"""

if False:
    from collections.abc import Sequence
    from typing import Any

    # An input or an expression, as its tokens, in which an input is its number: ("1", "/", 0).
    Variable = tuple[int | str, ...]
    # What is fitted in place of y, as (function, constant): ("1/", "+273.15").
    Transform = tuple[str, str]

MOST_KNOTS = 256


def positions(count: int) -> list[str]:
    return ["x" + str(number + 1) for number in range(count)]


def spell(variable: "Variable", names: "Sequence[str]") -> str:
    return "".join([names[token] if isinstance(token, int) else token for token in variable])


def spell_product(factors: list[str]) -> str:
    return "*".join(
        factor + ("^" + str(factors.count(factor)) if factors.count(factor) > 1 else "")
        for at, factor in enumerate(factors)
        if factors.index(factor) == at
    )


class Basis:
    """The description of a fit or a model, from which its cells and programs are built.

    A term is a sorted tuple of numbers of `variables`, so x1^2*x2 is (0, 0, 1). `terms` leaves
    out the intercept. `fields` is all of this as the text that a file holds.

    Subtracting an origin keeps the sums well conditioned. A variable is `shifted` only if that
    cannot change the model, that is if every lower power is there too. A term with any other
    variable is `centred` instead: the origin comes off its value.

    The model of a table has `knots`, which take the place of its terms.
    """

    knots = 0
    record: "Any" = None  # where a snapshot has its cells, which is slow to work out again

    def __init__(
        self,
        inputs: list[str],
        outputs: list[str],
        formula: "tuple[Transform | None, bool, Sequence[Sequence[Variable]]]",
        options: list[str],
        recipe: str,
    ) -> None:
        self.inputs, self.outputs, self.options, self.recipe = inputs, outputs, options, recipe
        self.transform, self.intercept, products = formula
        self.variables: list[Variable] = [(number,) for number in range(len(inputs))]
        self.terms: list[tuple[int, ...]] = []
        names, written = positions(len(inputs)), [str(int(self.intercept))]
        for product in products:
            factors = sorted((spell(variable, names), variable) for variable in product)
            for _, variable in factors:
                if variable not in self.variables:
                    self.variables.append(variable)
            self.terms.append(tuple(sorted(map(self.variables.index, product))))
            written.append(spell_product([text for text, _ in factors]))
        left = self.fitted("y") + " ~ " if self.transform else ""
        self.fields = {
            "recipe": recipe,
            "inputs": "\t".join(inputs),
            "outputs": "\t".join(outputs),
            "terms": left + " + ".join(written),
            "options": " ".join(options),
        }

        # Ridge penalises the user's own terms, which must not depend on the first sample.
        fixed = set(range(len(self.variables)) if "ridge" in options else ())
        for term in self.terms:
            for at, number in enumerate(term):
                lower = term[:at] + term[at + 1 :]
                if not (lower in self.terms if lower else self.intercept):
                    fixed.add(number)
        self.shifted = [number for number in range(len(self.variables)) if number not in fixed]
        self.centred = [
            at for at, term in enumerate(self.terms) if self.intercept and fixed & set(term)
        ]

    def labels(self, names: "Sequence[str]" = ()) -> list[str]:
        """The terms as the user would write them, the intercept first."""
        spelt = [spell(variable, names or self.inputs) for variable in self.variables]
        products = [spell_product([spelt[at] for at in term]) for term in self.terms]
        return ["1"] * self.intercept + products

    def varied(self) -> set[int]:
        """The inputs that samples must vary: not one that only shares an expression with another,
        as a temperature does in mv/(t+273.15).
        """
        alone: set[int] = set()
        for number in {number for term in self.terms for number in term}:
            inputs = {token for token in self.variables[number] if isinstance(token, int)}
            alone |= inputs if len(inputs) == 1 else set()
        return alone

    def fitted(self, output: str) -> str:
        """An output under the transform, as in `log(ppm)`."""
        function, constant = self.transform or ("", "")
        return function + (
            "(" + output + constant + ")" if constant or function == "log" else output
        )
