"""The kernel in plain Python, for platforms with real doubles. It is the specification.

Each result is rounded to nearest, ties to even; a product is rounded before it is added.
Cells never hold a subnormal, a negative zero, an infinity or a NaN: a result below 2**-991
becomes zero, and one from 2**993 up stops the program with NOT_FINITE.
"""

import _thread
import math
from array import array

from calfit.kernel import NOT_FINITE, WRONG_SIZE, WRONG_TYPE

if False:
    from collections.abc import Callable
    from typing import Any

_TINY = math.ldexp(1, -991)
_HUGE = math.ldexp(1, 993)
# The limits on a value that "update" squares, within which its sums need no checks.
_TINY_FACTOR = math.ldexp(1, -400)
_HUGE_FACTOR = math.ldexp(1, 400)
_TINY_FLOAT32 = math.ldexp(1, -126)
_HUGE_INT = 1 << 64
_NOTHING = 0, -8192  # zero, as `_plus` has it

# Threads share cells even unawares, as those of `Double`. A signal handler comes in on the thread
# that holds the lock. MicroPython has no lock that allows for that.
_lock = getattr(_thread, "RLock", _thread.allocate_lock)()
_running: "list[Any]" = [None]


def _product(a: float, b: float) -> float:
    value = abs(a * b)
    return 0.0 if value < _TINY else a * b if value < _HUGE else _HUGE * 4


def _power2(value: float) -> float:
    return math.ldexp(1, math.floor(value)) if -1024 < value < 1024 else _HUGE * (value > 0)


# Each takes the target's old value, a and b.
_ELEMENTWISE: "dict[str, Callable[[float, float, float], float]]" = {
    "copy": lambda old, a, b: a,
    "add": lambda old, a, b: a + b,
    "subtract": lambda old, a, b: a - b,
    "multiply": lambda old, a, b: a * b,
    "divide": lambda old, a, b: a / b if b else _HUGE,
    "add_product": lambda old, a, b: old + _product(a, b),
    "subtract_product": lambda old, a, b: old - _product(a, b),
    "sqrt": lambda old, a, b: math.sqrt(a) if a >= 0 else _HUGE,
    "exponent": lambda old, a, b: math.frexp(a)[1] - 1 if a else -1023,  # floor(log2(|a|))
    "power2": lambda old, a, b: _power2(a),  # 2 ** floor(a)
    "min": lambda old, a, b: b if a >= b else a,
    "max": lambda old, a, b: a if a >= b else b,
    "step": lambda old, a, b: a >= b,
}

# halt    ends the program, with `target` as its status; 0 is success
# skip    passes over the next `target` eight-byte units of code, unless a is zero
# load    fills the target's consecutive cells from port number `a`
# store   writes the target's consecutive cells to the array in port number `a`
# update  adds the upper triangle of a * a.T to the cells from `target` on; `b` is the first
#         of two scratch cells for each element of a
# pivot   swaps the target row with the one that has the largest of the first `b` cells of a
# widen   lowers the target's cells and raises those of b, so that they enclose those of a
# search  copies to the cells from `target` on the last row that starts with no more than a, or else
#         the first; b is the rows' first cells, which rise
# sort    puts the target's cells in rising order
# polynomial  sets y = base + constant + c1 * t + c2 * t**2 ..., where t = x - origin, for up to 4
#         coefficients. An operand's start and its step each name a cell: the target's are the base
#         and y, a's the origin and x, and b's the constant and c1
OPERATIONS: tuple[str, ...] = ("halt", "skip", "load", "store", "update", "pivot", "widen") + tuple(
    _ELEMENTWISE
)
OPERATIONS += ("search", "sort", "polynomial")
pending: set[str] = set()  # the operations whose machine code a back end has yet to `load`


def _load(cells: "array[float]", first: int, count: int, port: "Any", row: int, rows: int) -> int:
    if isinstance(port, (str, bytes, dict)) or port is None:
        return WRONG_TYPE
    try:
        if len(port) != count * rows:
            return WRONG_SIZE
    except TypeError:
        return _load(cells, first, count, (port,), row, rows)
    for value in port[row * count : (row + 1) * count]:
        try:
            number = float(value + 0)  # adding refuses text, which float() would parse
        except (TypeError, OverflowError):
            return NOT_FINITE if isinstance(value, int) else WRONG_TYPE
        if not -1e19 < number < 1e19 and (
            not abs(number) < _HUGE or (isinstance(value, int) and abs(value) >= _HUGE_INT)
        ):
            return NOT_FINITE
        cells[first] = 0.0 if -_TINY < number < _TINY else number
        first += 1
    return 0


def _typecode(port: "Any") -> str:
    """MicroPython shows one only in an array's repr. A view is taken if it is of doubles."""
    if isinstance(port, memoryview):
        return "d" if len(bytes(port[:1])) == 8 and isinstance(port[0], float) else "?"
    return "B" if isinstance(port, bytearray) else repr(port[:0])[7]


def _store(values: "array[float]", port: "Any", row: int, rows: int, writes: "list[Any]") -> int:
    count = len(values)
    try:
        view = memoryview(port)
    except TypeError:
        return WRONG_TYPE
    typecode = getattr(view, "format", None) or _typecode(port)
    if typecode not in "bBhHiIlLqQfd" or getattr(view, "readonly", False):
        return WRONG_TYPE
    if len(view) != count * rows or getattr(view, "ndim", 1) != 1:
        return WRONG_SIZE
    limit = 1 << 8 * len(bytes(view[:1]))
    lowest = -limit // 2 if typecode.islower() else 0
    items: Any = values
    if typecode == "f":
        items = [0.0 if abs(value) < _TINY_FLOAT32 else value for value in values]
    elif typecode != "d":
        items = [min(max(round(value), lowest), lowest + limit - 1) for value in values]
    writes.append((view, row * count, (row + 1) * count, array(typecode, items)))
    return 0


def _update(cells: "array[float]", total: int, count: int, first: int) -> int:
    vector = []
    for value in cells[first : first + count]:
        if not -_HUGE_FACTOR < value < _HUGE_FACTOR:
            return NOT_FINITE
        vector.append(0.0 if -_TINY_FACTOR < value < _TINY_FACTOR else value)
    for start, a in enumerate(vector):
        for b in vector[start:]:
            cells[total] += a * b
            total += 1
    return 0


def _pivot(cells: "array[float]", top: int, width: int, column: range) -> None:
    best = max(column, key=lambda cell: abs(cells[cell])) - column[0] + top
    row = cells[best : best + width]
    cells[best : best + width] = cells[top : top + width]
    cells[top : top + width] = row


def _search(cells: "array[float]", target: int, value: float, rows: range) -> None:
    while len(rows) > 1:
        half = len(rows) // 2
        rows = rows[half:] if value >= cells[rows[half]] else rows[:half]
    cells[target : target + rows.step] = cells[rows[0] : rows[0] + rows.step]


def _widen(cells: "array[float]", low: int, count: int, first: int, high: int) -> None:
    for index, value in enumerate(cells[first : first + count]):
        if value < cells[low + index]:
            cells[low + index] = value
        if value > cells[high + index]:
            cells[high + index] = value


def _plus(number: tuple[int, int], value: float) -> tuple[int, int]:
    """A number is a total with 54 bits after its point, and a biased exponent; below 0 is zero."""
    if not value:
        return number
    total, exponent = number
    fraction, power = math.frexp(value)
    mantissa, power = int(math.ldexp(fraction, 55)), power + 1022
    if exponent < 0:
        return mantissa, power
    if power < exponent:
        return total + (mantissa >> exponent - power), exponent
    return mantissa + (total >> power - exponent), power


def _normal(total: int, exponent: int) -> tuple[int, int, int]:
    """The sign, the magnitude in 59 bits, and its exponent."""
    shift = 61 - len(bin(abs(total)))
    return -1 if total < 0 else 1, abs(total) << shift, exponent - shift if total else _NOTHING[1]


def _polynomial(
    x: float, origin: float, coefficients: "Any", constant: float, base: float
) -> float:
    """Horner's form on integers, which a board neither normalises nor rounds until the end.

    A product leaves out the lowest 6 of the 16 products of 14-bit limbs. The error is below 2**-47
    of the sum of the terms' sizes. A fifth power could make that more than 1e-12 of a curve's span.
    """
    sign, t, scale = _normal(*_plus(_plus(_NOTHING, -origin), x))
    t3, t2, t1, t0 = [sign * (t >> shift & 0x3FFF) for shift in (45, 31, 17, 3)]
    number = _NOTHING
    for value in reversed(coefficients):
        total, exponent = _plus(number, value)
        total = t3 * total + t2 * (total >> 14) + t1 * (total >> 28) + t0 * (total >> 42) >> 14
        number = total, exponent + scale - 1018
    sign, total, exponent = _normal(*_plus(_plus(number, constant), base))
    value = sign * math.ldexp(total + 32 >> 6, max(min(exponent, 2020), 0) - 1071)
    return 0.0 if -_TINY < value < _TINY else value


def _execute(
    cells: "array[float]", code: "list[Any]", ports: "Any", row: int, rows: int, writes: "list[Any]"
) -> int:
    at = status = 0
    while not status:
        name, count, target, target_step, a, a_step, b, b_step = code[at]
        at += 1
        operation = _ELEMENTWISE.get(name)
        if name == "copy" and target_step == a_step == 1 and not a < target < a + count:
            cells[target : target + count] = cells[a : a + count]
        elif operation:
            for _ in range(count):
                value = operation(cells[target], cells[a], cells[b])
                if not -_HUGE < value < _HUGE:
                    return NOT_FINITE
                cells[target] = 0.0 if -_TINY < value < _TINY else value
                target += target_step
                a += a_step
                b += b_step
        elif name == "skip":
            at += target // 2 if cells[a] else 0
        elif name == "load":
            status = _load(cells, target, count, ports[a], *((row, rows) if a < 2 else (0, 1)))
        elif name == "update":
            status = _update(cells, target, count, a)
        elif name == "widen":
            _widen(cells, target, count, a, b)
        elif name == "store":
            status = _store(cells[target : target + count], ports[a], row, rows, writes)
        elif name == "polynomial":
            powers = cells[b_step : b_step + count]
            value = _polynomial(cells[a_step], cells[a], powers, cells[b], cells[target])
            if not -_HUGE < value < _HUGE:
                return NOT_FINITE
            cells[target_step] = value
        elif name == "search":
            _search(cells, target, cells[a], range(b, b + count * b_step, b_step))
        elif name == "sort":
            column = range(target, target + count * target_step, target_step)
            for cell, value in zip(column, sorted([cells[cell] for cell in column])):
                cells[cell] = value
        elif name == "pivot":
            _pivot(cells, target, count, range(a, a + b * a_step, a_step))
        else:
            return int(target)
    return status


def _run(call: "list[Any]") -> int:
    """Run a program whole, as a board does with interrupts held off.

    A signal handler cannot be held off, so it first finishes the call that it interrupted.
    """
    with _lock:
        interrupted = _running[0]
        if interrupted:
            _finish(interrupted)
        try:
            _running[0] = call
            _finish(call)
        finally:
            _running[0] = interrupted
    return call[0]  # type: ignore[no-any-return]


def _finish(call: "list[Any]") -> None:
    """Work on a copy, so that neither a handler nor Ctrl-C finds a program half done."""
    status, cells, code, ports, row, rows = call
    if status is None:
        work = cells[:]
        writes: list[Any] = []
        status = _execute(work, code, ports, row, rows, writes)
        if call[0] is None:
            call[0], cells[:] = status, work
            for view, start, stop, items in writes:
                view[start:stop] = items


def bind(
    cells: "array[float]",
    words: "array[int]",
    refuse: "Callable[[int], Any]",
    atomic: bool,
    many: bool,
) -> "Callable[..., Any]":
    code = [
        [OPERATIONS[words[at]], words[at + 1]] + [word // 8 for word in words[at + 2 : at + 8]]
        for at in range(0, len(words), 8)
    ]

    def run(__x: "Any", __y: "Any") -> "Any":  # positional, as on the other back ends
        status = _run([None, cells, code, (__x, __y), 0, 1])
        return refuse(status) if status else True

    def run_many(x: "Any", y: "Any", shared: "Any", rows: int) -> int:
        accepted = status = 0
        for row in range(rows):
            status = _run([None, cells, code, (x, y, shared), row, rows])
            accepted += not status
        return accepted or -status

    return run_many if many else run


def bind_value(
    cells: "array[float]", code: "array[int]", refuse: "Callable[[int], Any]"
) -> "Callable[[Any], float]":
    """A function of port 0 that returns the one cell stored to port 1. `refuse` must raise."""
    run = bind(cells, code, refuse, True, False)

    def value(x: "Any") -> float:
        result = array("d", (0,))
        run(x, result)
        return result[0]

    return value
