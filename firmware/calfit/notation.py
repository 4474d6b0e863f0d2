"""The notation for terms, as in `log(y) ~ x + x^2 + x*t + 1/t + step(x,512)`.

Whatever the user writes is turned into one canonical form, which names inputs by position and
starts with 1 or 0 for the intercept. That form is what a file holds and `Basis` reads.
"""

import re

from calfit import CalibrationError
from calfit.formula import MAX_TERMS, join, product


_MAX_LENGTH = 4096

# A decimal that `functions.decimal` can turn into exactly the nearest double.
_NUMBER = r"(-?[0-9]+\.?[0-9]*|-?\.[0-9]+)"
_MAX_DIGITS = 15


def canonical(text: str, inputs: list[str], outputs: list[str], intercept: bool) -> str:
    if len(text) > _MAX_LENGTH:
        raise CalibrationError(f"the terms may take {_MAX_LENGTH} characters")
    parts = _split(text, "~")
    if len(parts) > 2:
        raise CalibrationError("the terms hold more than one '~'")
    terms: list[str] = []
    for part in _split(parts[-1], "+,"):
        if part in ("0", "1"):
            intercept = intercept and part == "1"
            continue
        term = _term(part, inputs)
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
    return [part.strip() for part in parts]


def _term(text: str, inputs: list[str]) -> str:
    factors: list[str] = []
    for factor in [text] if text in inputs else _split(text.replace("**", "^"), "*"):
        base, power = factor, 1
        match = re.match(r"(.+)\^ *([0-9][0-9]?)$", factor)
        if match and factor not in inputs:
            base, power = match.group(1).strip(), int(match.group(2))
        factors += [_variable(base, inputs)] * power
    if not 1 <= len(factors) < MAX_TERMS:
        raise CalibrationError(f"the degree of '{text}' must be from 1 to {MAX_TERMS - 1}")
    return product(sorted(factors))


def _variable(text: str, inputs: list[str]) -> str:
    if text in inputs:
        return _input(text, inputs)
    if text.startswith("1/"):
        return "1/" + _input(text[2:], inputs)
    match = re.match(r"(step|hinge) *\((.+), *" + _NUMBER + r" *\)$", text)
    if match:
        name, number = _input(match.group(2), inputs), _decimal(match.group(3))
        return f"{match.group(1)}({name},{number})"
    match = re.match(r"log *\((.+)/ *" + _NUMBER + r" *\)$", text)
    if match:
        if not float(match.group(2)):
            raise CalibrationError(f"'{text}' divides by zero")
        return f"log({_input(match.group(1), inputs)}/{_decimal(match.group(2))})"
    match = re.match(r"log *\((.+)\)$", text)
    return f"log({_input(match.group(1), inputs)})" if match else _input(text, inputs)


def _input(text: str, inputs: list[str]) -> str:
    text = text.strip()
    positions = ["x" + str(at + 1) for at in range(len(inputs))]
    for known in (inputs, positions, ["x"] * (len(inputs) == 1)):
        if text in known:
            return positions[known.index(text)]
    raise CalibrationError(
        f"cannot read '{text}' in the terms. The inputs are {', '.join(inputs)}; terms look like"
        " x, x^2, x1*x2, 1/x, log(x), step(x,512) and hinge(x,0.5)"
    )


def _decimal(text: str) -> str:
    if len(text.lstrip("-").replace(".", "")) > _MAX_DIGITS:
        raise CalibrationError(f"'{text}' in the terms has more than {_MAX_DIGITS} digits")
    return text


def _transform(text: str, outputs: list[str]) -> str:
    if text in outputs or text == "y":
        return ""
    if len(outputs) > 1:
        raise CalibrationError("a transform of the output needs a fit with one output")
    for opening in "(/":
        text = text.replace(opening + outputs[0], opening + "y")
    text = text.replace(" ", "")
    match = re.match(r"1/\(y\+?" + _NUMBER + r"\)$", text)
    if match:
        return "1/(y{}{})".format("" if "-" in text else "+", _decimal(match.group(1)))
    if text not in ("log(y)", "1/y"):
        raise CalibrationError(f"before '~' write log(y), 1/y or 1/(y+NUMBER), not '{text}'")
    return text
