"""The notation for terms, as in `log(y) ~ x + x^2 + x*t + 1/t + step(x,512)`.

Whatever the user writes is turned into one canonical form, which names inputs by position and
starts with 1 or 0 for the intercept. That form is what a file holds and `Basis` reads.

It uses no regular expressions: MicroPython's take stack for each character that they match.
"""

from calfit import CalibrationError
from calfit.formula import MAX_TERMS, join, product

_MAX_LENGTH = 4096
_MAX_DIGITS = 15  # which `functions.decimal` can turn into exactly the nearest double
_DIGITS = "0123456789"
_SPACE = " \t\r\n"  # MicroPython knows no other, and must agree with the host


def canonical(text: str, inputs: list[str], outputs: list[str], intercept: bool) -> str:
    if not isinstance(text, str) or len(text) > _MAX_LENGTH:
        raise CalibrationError(f"the terms must be one text, of up to {_MAX_LENGTH} characters")
    parts = _split(text, "~")
    if len(parts) > 2:
        raise CalibrationError("the terms hold more than one '~'")
    terms: list[str] = []
    functions: set[str] = set()
    for part in _split(parts[-1], "+,"):
        if part in ("0", "1"):
            intercept = intercept and part == "1"
            continue
        factors = _factors(part, inputs)
        functions.update(factor for factor in factors if factor[0] != "x")
        if len(functions) > MAX_TERMS:  # each takes cells of its own
            raise CalibrationError(f"the terms may hold {MAX_TERMS} different functions at most")
        term = product(sorted(factors))
        if term in terms:
            raise CalibrationError(f"the term '{part}' is given twice")
        terms.append(term)
    if not terms:
        raise CalibrationError("a fit needs a term besides the intercept")
    transform = _transform(parts[0], outputs) if len(parts) == 2 else ""
    return (transform and transform + " ~ ") + join(terms, intercept)


def _split(text: str, separators: str) -> list[str]:
    """Split outside parentheses."""
    parts = [""]
    depth = 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character in separators and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip(_SPACE) for part in parts]


def _factors(text: str, inputs: list[str]) -> list[str]:
    factors: list[str] = []
    for factor in [text] if text in inputs else _split(text.replace("**", "^"), "*"):
        base, _, power = factor.rpartition("^")
        power = power.strip(_SPACE)
        if factor in inputs or not base or not 0 < len(power) < 3 or power.strip(_DIGITS):
            base, power = factor, "1"
        factors += [_variable(base.strip(_SPACE), inputs)] * int(power)
        if len(factors) >= MAX_TERMS:
            break
    if not 1 <= len(factors) < MAX_TERMS:
        raise CalibrationError(f"the degree of '{text}' must be from 1 to {MAX_TERMS - 1}")
    return factors


def _variable(text: str, inputs: list[str]) -> str:
    if text in inputs:
        return _input(text, inputs)
    one, _, divisor = text.partition("/")
    if divisor and one.strip(_SPACE) == "1":
        return "1/" + _input(divisor, inputs)
    function, _, rest = text.partition("(")
    function, inside = function.strip(_SPACE), rest[:-1].strip(_SPACE)
    name, _, number = inside.rpartition("/" if function == "log" else ",")
    number = number.strip(_SPACE)
    has_number = name and inside not in inputs and _is_decimal(number)
    if rest.endswith(")"):
        if function in ("step", "hinge") and has_number:
            return f"{function}({_input(name, inputs)},{number})"
        if function == "log" and has_number:
            if not number.strip("-0."):
                raise CalibrationError(f"'{text}' divides by zero")
            return f"log({_input(name, inputs)}/{number})"
        if function == "log":
            return f"log({_input(inside, inputs)})"
    return _input(text, inputs)


def _input(text: str, inputs: list[str]) -> str:
    text = text.strip(_SPACE)
    positions = ["x" + str(at + 1) for at in range(len(inputs))]
    for known in (inputs, positions, ["x"] * (len(inputs) == 1)):
        if text in known:
            return positions[known.index(text)]
    raise CalibrationError(
        f"cannot read '{text}' in the terms. The inputs are {', '.join(inputs)}; terms look like"
        " x, x^2, x1*x2, 1/x, log(x), step(x,512) and hinge(x,0.5)"
    )


def _is_decimal(text: str) -> bool:
    digits = text[int(text.startswith("-")) :].replace(".", "", 1)
    if not digits or digits.strip(_DIGITS):
        return False
    if len(digits) > _MAX_DIGITS:
        raise CalibrationError(f"'{text}' in the terms has more than {_MAX_DIGITS} digits")
    return True


def _transform(text: str, outputs: list[str]) -> str:
    if text in outputs or text == "y":
        return ""
    if len(outputs) > 1:
        raise CalibrationError("a transform of the output needs a fit with one output")
    text = text.replace(" ", "")
    for opening in "(/":
        text = text.replace(opening + outputs[0].replace(" ", ""), opening + "y")
    text = text.replace("+-", "-")
    if text[:5] in ("1/(y+", "1/(y-") and text[-1] == ")" and _is_decimal("-" + text[5:-1]):
        return text
    if text not in ("log(y)", "1/y"):
        raise CalibrationError(f"before '~' write log(y), 1/y or 1/(y+NUMBER), not '{text}'")
    return text
