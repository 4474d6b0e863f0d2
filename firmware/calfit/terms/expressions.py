"""Reads a factor that is no plain input, such as `log(raw/(4095-raw))`, and a transform.

Nothing here recurses: a Pico's stack has no room for that.
"""

from calfit.errors import CalibrationError
from calfit.terms import positions

if False:
    from calfit.terms import Transform, Variable

    # An operation and its operands. Each is a number as text, or counts the inputs and then the
    # results of the steps before.
    Step = tuple[str, list[int | str]]

_FUNCTIONS = {"log": 1, "exp": 1, "sqrt": 1, "step": 2, "hinge": 2}  # by their operands
_RANKS = {"+": 1, "-": 1, "*": 2, "/": 2, "negate": 3, "^": 4}
_DIGITS = "0123456789"
MAX_TOKENS = 100
MAX_DEPTH = 10
_MOST_FUNCTIONS = 36


def read(text: str, inputs: list[str]) -> "Variable":
    """Its tokens, with each input as its number. A sum must stand in parentheses."""
    names = {"x": 0} if len(inputs) == 1 else {}
    for spelling in (positions(len(inputs)), inputs):
        names.update(zip(spelling, range(len(inputs))))
    tokens: list[int | str] = []
    rest = text.strip(" \t\r\n")
    while rest and len(tokens) <= MAX_TOKENS:
        word = _first_word(rest)
        called = word in _FUNCTIONS and rest[len(word) :].lstrip(" \t\r\n").startswith("(")
        name = ""
        for known in () if called or ratio(word) else names:
            if rest.startswith(known) and len(known) >= max(len(word), len(name)):
                name = known
        if name:
            tokens.append(names[name])
        elif called or word in "+-*/^()," or ratio(word):
            tokens.append(word)
        else:
            raise CalibrationError(
                f"cannot read '{text}' in the terms. The inputs are {', '.join(inputs)}; a term may"
                " have + - * / ^, log, exp, sqrt, step(x,512) and hinge(x,0.5)"
            )
        rest = rest[len(name or word) :].lstrip(" \t\r\n")
    try:
        if rest or len(tokens) > MAX_TOKENS:
            raise ValueError(f"it has over {MAX_TOKENS} parts")
        steps(tuple(tokens), len(inputs))
    except ValueError as error:
        raise CalibrationError(f"cannot read '{text[:80]}' in the terms: {error}")
    return tuple(tokens)


def names_in(text: str) -> list[str]:
    """The words that are no function or number, in the order in which they first come."""
    found: list[str] = []
    while text and len(found) < MAX_TOKENS:
        word = _first_word(text)
        if _is_letter(word[0]) and word not in _FUNCTIONS and word not in found:
            found.append(word)
        text = text[len(word) :]
    return found


def _is_letter(character: str) -> bool:
    """MicroPython's `isalpha` knows only ASCII, and must agree with the host."""
    return character > "\x7f" or character == "_" or character.isalpha()


def _first_word(text: str) -> str:
    """A name, a number such as 1.5e-3, or else one character."""
    number, end = text[0] in _DIGITS + ".", 0
    while end < len(text) and (
        _is_letter(text[end])
        or text[end] in _DIGITS
        or (number and (text[end] == "." or (text[end] in "+-" and text[end - 1] in "eE")))
    ):
        end += 1
    return text[: end or 1]


def ratio(text: str) -> tuple[int, int] | None:
    """A number as the quotient of two ints, which a board's `float` would round to 24 bits."""
    mantissa, mark, power = text.lower().partition("e")
    whole, _, fraction = mantissa.partition(".")
    digits = whole[int(whole[:1] == "-") :] + fraction
    shift = power[int(power[:1] in "+-") :]
    if not digits or (digits + shift).strip(_DIGITS) or (mark and not 0 < len(shift) < 3):
        return None
    if len(digits) > 40 or len(digits.lstrip("0")) > 18:
        raise CalibrationError(f"'{text[:40]}' in the terms has more than 18 digits")
    places = len(fraction) - int(power or "0")
    return int(whole + fraction) * 10 ** max(-places, 0), 10 ** max(places, 0)


def steps(variable: "Variable", inputs: int) -> "list[Step]":
    """In the order to work them out. Raises ValueError with what is wrong, if anything is.

    Operators and open parentheses wait on a stack until what they apply to has been read. A comma
    takes the place of its parenthesis there.
    """
    found: list[Step] = []
    values: list[int | str] = []
    waiting, wanted, depth = ["("], True, 0  # `wanted`: a value comes next, and no operator
    closed = 0
    for token in variable + (")",):
        if not wanted:
            if token not in _RANKS and token not in (")", ","):
                raise ValueError("an operator is missing")
            rank = _RANKS.get(token, 0) + (token == "^")
            while waiting and waiting[-1] in _RANKS and _RANKS[waiting[-1]] >= rank:
                _take_step(waiting.pop(), values, found, inputs)
            wanted = token != ")"
            if token == ",":
                if waiting[-1:] != ["("] or len(waiting) < 2 or _FUNCTIONS.get(waiting[-2]) != 2:
                    raise ValueError("a comma is out of place")
                waiting[-1] = ","
            elif wanted:
                if rank == 1 and not depth:
                    raise ValueError("put a difference in parentheses")
                waiting.append(str(token))
            else:
                operands, depth = 1 + (waiting[-1:] == [","]), depth - 1
                del waiting[-1:]
                if waiting and waiting[-1] in _FUNCTIONS:
                    if _FUNCTIONS[waiting[-1]] != operands:
                        raise ValueError(waiting[-1] + " needs a knot after a comma")
                    _take_step(waiting.pop(), values, found, inputs)
        elif token in ("(", "-") or token in _FUNCTIONS:
            waiting.append("negate" if token == "-" else str(token))
            depth += token == "("
        elif token in _RANKS or token in (")", ","):
            raise ValueError("a value is missing")
        else:
            values.append(token)
            wanted = False
        if depth > MAX_DEPTH:
            raise ValueError(f"it nests over {MAX_DEPTH} deep")
        if depth < 0:
            closed += 1
    if closed != 1:
        raise ValueError("its parentheses do not match")
    if not any(isinstance(token, int) for token in variable):
        raise ValueError("it has no input; the fit finds each term's factor")
    return found or [("+", [values[0], "0"])]


def _take_step(name: str, values: list[int | str], found: "list[Step]", inputs: int) -> None:
    operands = [values.pop()]
    last = operands[0]
    if name == "negate":
        if isinstance(last, str):
            values.append(last[1:] if last[0] == "-" else "-" + last)
            return
        name, operands = "-", ["0", last]
    elif _FUNCTIONS.get(name) != 1:
        operands.insert(0, values.pop())
    if name == "/" and isinstance(last, str) and not last.lower().split("e")[0].strip("-0."):
        raise ValueError("it divides by zero")
    values.append(inputs + len(found))
    found.append((name, operands))


def whole_power(operand: int | str) -> int | None:
    """One that is worked out by multiplying, and so suits a negative base too."""
    whole = isinstance(operand, str) and len(operand) < 4 and operand.lstrip("-").isdigit()
    return int(operand) if whole else None


def is_whole(variable: "Variable") -> bool:
    """Whether a power that follows it is one of all of it."""
    depth = outside = 0
    for token in variable:
        depth += (token == "(") - (token == ")")
        outside += not depth and token in _RANKS
    return not outside or (
        variable[:2] == ("1", "/") and isinstance(variable[2], int) and outside == 1
    )


def checked(functions: "set[Variable]", options: list[str]) -> list[str]:
    """A fit's options, which say whether it has an expression that format 1 cannot hold."""
    costly = sum([variable.count(name) for variable in functions for name in ("log", "exp", "^")])
    if max(len(functions), costly) > _MOST_FUNCTIONS:  # each takes cells of its own
        raise CalibrationError(f"the terms may hold {_MOST_FUNCTIONS} different functions at most")
    if sum(map(len, functions)) > 5 * MAX_TOKENS:
        raise CalibrationError(f"the terms' expressions may have {5 * MAX_TOKENS} parts in all")
    if "expressions" in options or all(map(_is_of_format_1, functions)):
        return options
    return ["expressions"] + options


def _is_of_format_1(variable: "Variable") -> bool:
    shape = ["x" if isinstance(t, int) else "n" if _is_plain(t) else t for t in variable]
    text = "".join(shape).replace(",-n", ",n").replace("/-n", "/n")
    reciprocal = text == "n/x" and variable[0] == "1"
    return reciprocal or text in ("log(x)", "log(x/n)", "step(x,n)", "hinge(x,n)")


def _is_plain(number: str) -> bool:
    """A decimal of up to 15 digits, with no exponent."""
    digits = number.replace(".", "", 1)
    return 0 < len(digits) < 16 and not digits.strip(_DIGITS)


def transform(text: str, outputs: list[str]) -> "Transform | None":
    if text in outputs or text == "y":
        return None
    if len(outputs) > 1:
        raise CalibrationError("a transform of the output needs a fit with one output")
    text = text.replace(" ", "")
    for opening in "(/":
        text = text.replace(opening + outputs[0].replace(" ", ""), opening + "y")
    text = text.replace("+-", "-")
    if text[:5] in ("1/(y+", "1/(y-") and text[-1] == ")" and _is_plain(text[5:-1]):
        return "1/", text[4:-1]
    if text not in ("log(y)", "1/y"):
        raise CalibrationError(f"before '~' write log(y), 1/y or 1/(y+NUMBER), not '{text}'")
    return "log" if text == "log(y)" else "1/", ""
