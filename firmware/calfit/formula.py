"""Names, limits, and the canonical text of a fit's terms, as in `1 + x1 + x1^2*x2`."""

import re

from calfit import CalibrationError

if False:
    from collections.abc import Sequence

    from calfit.basis import Basis

MAX_TERMS = 36  # with the intercept: a full quadratic in seven inputs
MAX_OUTPUTS = 8


def names(given: "int | str | Sequence[str]", letter: str, limit: int) -> list[str]:
    """Names from a count, one name or several."""
    what = "inputs" if letter == "x" else "outputs"
    if isinstance(given, str):
        given = (given,)
    count = given if isinstance(given, int) else len(given)
    if not 1 <= count <= limit:
        raise CalibrationError(f"a fit takes 1 to {limit} {what}, not {count}")
    if isinstance(given, int):
        return [letter] if count == 1 else [letter + str(at + 1) for at in range(count)]
    for name in given:
        if not isinstance(name, str) or not name or min(name) < " ":
            raise CalibrationError(f"the names of the {what} must be plain text: {name!r}")
    if len(set(given)) < count:
        raise CalibrationError(f"two of the {what} have the same name")
    return list(given)


def polynomial(inputs: int, degree: int, intercept: bool = True) -> str:
    """Every product of up to `degree` inputs, by rising degree."""
    if not isinstance(degree, int) or degree < 1:
        raise CalibrationError(f"the degree must be a whole number from 1, not {degree!r}")
    terms: list[tuple[int, ...]] = [()]
    for term in terms:  # grows as it goes
        if len(term) < degree and len(terms) <= MAX_TERMS + 1:
            terms += [term + (at,) for at in range(term[-1] if term else 0, inputs)]
    return join([product(sorted(f"x{at + 1}" for at in term)) for term in terms[1:]], intercept)


def labels(basis: "Basis") -> list[str]:
    """The terms as the user would write them, the intercept first."""
    variables = [
        re.sub("x([0-9]+)", lambda match: basis.inputs[int(match.group(1)) - 1], text)
        for text in basis.variables
    ]
    return ["1"] * basis.intercept + [product([variables[at] for at in t]) for t in basis.terms]


def uses(basis: "Basis", number: int) -> bool:
    """Whether any term depends on an input."""
    return bool(re.search(f"x{number + 1}([^0-9]|$)", basis.fields["terms"]))


def product(factors: list[str]) -> str:
    powers = [(factor, factors.count(factor)) for factor in factors]
    return "*".join(
        factor if power == 1 else f"{factor}^{power}"
        for at, (factor, power) in enumerate(powers)
        if factors.index(factor) == at
    )


def join(terms: list[str], intercept: bool) -> str:
    if len(terms) + intercept > MAX_TERMS:
        raise CalibrationError(
            f"a fit takes {MAX_TERMS} terms at most: use a lower degree or fewer inputs"
        )
    return " + ".join([str(int(intercept))] + terms)
