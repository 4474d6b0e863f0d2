"""Reads names and terms, as in `log(y) ~ x + x^2 + x*t`. Other factors go to `expressions.py`.

The user's terms and a file's go through the same parser. It uses no regular expressions:
MicroPython's take stack for each character that they match.
"""

from calfit.errors import CalibrationError
from calfit.terms import MOST_KNOTS, Basis, positions

if False:
    from collections.abc import Sequence

    from calfit.terms import Variable

    Names = int | str | Sequence[str]

MAX_TERMS = 36  # with the intercept: a full quadratic in seven inputs
MAX_OUTPUTS = 8
MAX_LENGTH = 16384
_SPACE = " \t\r\n"  # MicroPython knows no other, and must agree with the host
_last: Basis | None = None


def describe(
    inputs: "Names",
    outputs: "Names",
    terms: str | None,
    options: list[str],
    recipe: str = "",
    degree: int = 1,
    intercept: bool = True,
    stored: bool = False,
) -> Basis:
    """In a recipe's terms, and `stored` ones, x1 is the first input whatever has that name."""
    by_position = stored or recipe
    inputs, outputs = names(inputs, "x"), names(outputs, "y")
    transform = None
    if terms is None:
        products = _polynomial(len(inputs), degree)
    elif degree != 1:
        raise CalibrationError("give a degree or terms, not both")
    elif not isinstance(terms, str) or len(terms) > MAX_LENGTH:
        raise CalibrationError(f"the terms must be one text, of up to {MAX_LENGTH} characters")
    else:
        sides = _split(terms, "~")
        if len(sides) > 2:
            raise CalibrationError("the terms hold more than one '~'")
        parts = [part for piece in _split(sides[-1], "+") for part in _split(piece, ",")]
        products = _products(parts, positions(len(inputs)) if by_position else inputs)
        intercept = intercept and "0" not in parts
        functions = {variable for product in products for variable in product if variable[1:]}
        if functions or len(sides) == 2:
            import calfit.terms.expressions as expressions

            options = expressions.checked(functions, options)
        if len(sides) == 2:
            transform = expressions.transform(
                sides[0], ["y"] * len(outputs) if by_position else outputs
            )
    if len(products) + intercept > MAX_TERMS:
        raise CalibrationError(
            f"a fit takes {MAX_TERMS} terms at most: use a lower degree or fewer inputs"
        )
    return Basis(inputs, outputs, (transform, bool(intercept), products), options, recipe)


def names(given: "Names", letter: str) -> list[str]:
    """Of the inputs, for "x", or else the outputs: from a count, one name or several."""
    what, limit = ("inputs", MAX_TERMS - 1) if letter == "x" else ("outputs", MAX_OUTPUTS)
    if isinstance(given, str):
        given = (given,)
    count = given if isinstance(given, int) else len(given)
    if not 1 <= count <= limit:
        raise CalibrationError(f"a fit takes 1 to {limit} {what}, not {count}")
    if isinstance(given, int):
        return [letter] if count == 1 else [letter + str(at + 1) for at in range(count)]
    for name in given:
        if not isinstance(name, str) or not name or min(name.encode()) < 32:
            raise CalibrationError(f"the names of the {what} must be plain text: {name!r}")
    if len(set(given)) < count:
        raise CalibrationError(f"two of the {what} have the same name")
    return list(given)


def from_fields(fields: dict[str, str]) -> Basis:
    """The inverse of `Basis.fields`. The models of one fit ask for the same in turn."""
    global _last
    if (last := _last) and last.fields == fields:
        return last
    inputs, outputs = fields["inputs"].split("\t"), fields["outputs"].split("\t")
    options = fields["options"].split()
    basis = describe(inputs, outputs, fields["terms"], options, fields["recipe"], 1, True, True)
    if "knots" in fields and basis.recipe == "table" and len(inputs + outputs) == 2:
        basis.knots = min(max(int(fields["knots"]), 2), MOST_KNOTS)
        basis.fields["knots"] = str(basis.knots)
    _last = basis
    return basis


def _polynomial(inputs: int, degree: int) -> "list[list[Variable]]":
    """Every product of up to `degree` inputs, by rising degree."""
    if not isinstance(degree, int) or degree < 1:
        raise CalibrationError(f"the degree must be a whole number from 1, not {degree!r}")
    products: list[list[Variable]] = [[]]
    for product in products:  # grows as it goes
        if len(product) < degree and len(products) <= MAX_TERMS + 1:
            first = int(product[-1][0]) if product else 0
            products += [product + [(number,)] for number in range(first, inputs)]
    return products[1:]


def _split(text: str, separator: str) -> list[str]:
    """Split outside parentheses, and not within a number such as 1e+3."""
    parts: list[str] = []
    depth = 0
    for piece in text.split(separator):
        within = separator == "+" and parts and piece[:1].isdigit() and _ends_in_exponent(parts[-1])
        parts.append(parts.pop() + separator + piece if depth or within else piece)
        depth += piece.count("(") - piece.count(")")
    return [part.strip(_SPACE) for part in parts]


def _ends_in_exponent(text: str) -> bool:
    before = text[:-1].rstrip("0123456789.")
    return text[-1:] in ("e", "E") and before != text[:-1] and before[-1:] in " */^-"


def _products(parts: list[str], inputs: list[str]) -> "list[list[Variable]]":
    products: list[list[Variable]] = []
    for part in parts:
        if part not in ("0", "1") and len(products) <= MAX_TERMS:
            product = sorted(_factors(part, inputs), key=str)
            if product in products:
                raise CalibrationError(f"the term '{part}' is given twice")
            products.append(product)
    if not products:
        raise CalibrationError("a fit needs a term besides the intercept")
    return products


def _factors(text: str, inputs: list[str]) -> "list[Variable]":
    factors: list[Variable] = []
    for factor in [text] if text in inputs else _split(text.replace("**", "^"), "*"):
        base, _, power = factor.rpartition("^")
        base, power = base.strip(_SPACE), power.strip(_SPACE)
        if factor in inputs or not base or not 0 < len(power) < 3 or power.strip("0123456789"):
            base, power = factor, "1"
        if base in inputs:
            variable: Variable = (inputs.index(base),)
        else:
            from calfit.terms.expressions import is_whole, read

            variable = read(base, inputs)
            if not is_whole(variable):
                variable, power = read(factor, inputs), "1"
                if variable in factors:
                    raise CalibrationError(f"write ({factor})^2 in place of '{text}'")
        factors += [variable] * int(power)
        if len(factors) >= MAX_TERMS:
            break
    if not 1 <= len(factors) < MAX_TERMS:
        raise CalibrationError(f"the degree of '{text}' must be from 1 to {MAX_TERMS - 1}")
    return factors
