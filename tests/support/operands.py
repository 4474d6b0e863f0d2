"""Seeded operands for the kernel's operations, and the results that CPython's doubles give."""

import math
import operator
import random
import struct
from array import array

from calfit.kernel.plain import _polynomial

TINY, HUGE = 2.0**-991, 2.0**993
REFUSED = -7.0  # what a result is filled with beforehand; no operation below gives it by chance
DEGREES = (1, 2, 3, 4)
EDGES = [
    sign * value
    for sign in (1, -1)
    for value in (
        *(1.0, 2.0, 3.0, 0.5, 0.1, 1 + 2**-52, 2 - 2**-52, 1 + 2**-26, 1 + 2**-27, 1.5),
        *(2.0**-53, 2.0**-54, 3 * 2.0**-54, 2.0**-53 + 2.0**-105, 2.0**53, 2.0**53 - 1),
        *(TINY, TINY * (1 + 2**-52), math.nextafter(HUGE, 0), 2.0**496, 2.0**-496, 992.5, 993.0),
    )
] + [0.0]


def number(rng, spread=40):
    """Mantissas of every length, with runs of ones and zeros that make ties and carries."""
    bits = rng.choice((1, 2, 12, 24, 26, 27, 53, 53, 53))
    mantissa = rng.getrandbits(bits) | 1 << bits - 1
    if rng.random() < 0.25:
        mantissa = (1 << bits) - (1 << rng.randrange(bits)) | rng.getrandbits(1)
    return rng.choice((1, -1)) * math.ldexp(mantissa, rng.randint(-spread, spread) - bits)


def triples(seed, count, edges=True):
    """Rows of (old target, a, b)."""
    rng = random.Random(seed)
    rows = [(rng.choice(EDGES), a, b) for a in EDGES for b in EDGES] if edges else []
    for _ in range(count):
        spread = rng.choice((1, 10, 40, 40, 980))
        old, a, b = (number(rng, spread) for _ in range(3))
        if spread < 100 and rng.random() < 0.25:  # nearly or wholly cancelling
            b = rng.choice((1, -1)) * a * (1 + rng.randint(-2, 2) * 2.0 ** -rng.randint(1, 52))
            b = b or 0.0
            old = rng.choice((1, -1)) * a * b * (1 + rng.randint(-2, 2) * 2**-52) or 0.0
        rows.append((old, a, b))
    return rows


def in_range(value):
    if not abs(value) < HUGE:
        raise OverflowError
    return float(value) if abs(value) >= TINY else 0.0


def binary(function):
    return lambda old, a, b: function(a, b)


ELEMENTWISE = {
    "add": binary(operator.add),
    "subtract": binary(operator.sub),
    "multiply": binary(operator.mul),
    "divide": binary(operator.truediv),
    "min": binary(min),
    "max": binary(max),
    "step": binary(operator.ge),
    "add_product": lambda old, a, b: old + in_range(a * b),
    "subtract_product": lambda old, a, b: old - in_range(a * b),
    "copy": lambda old, a, b: a,
    "sqrt": lambda old, a, b: math.sqrt(a),
    "exponent": lambda old, a, b: (
        (struct.unpack("<Q", struct.pack("<d", a))[0] >> 52) % 2048 - 1023
    ),
    "power2": lambda old, a, b: 2.0 ** max(math.floor(a), -2000),
}


def results(name, rows):
    values = array("d")
    for row in rows:
        try:
            values.append(in_range(ELEMENTWISE[name](*row)))
        except (OverflowError, ZeroDivisionError, ValueError):
            values.append(REFUSED)
    return values


def polynomials(seed, count, degree):
    """Rows of (base, origin, x, constant, coefficients...), whose terms are often of like size."""
    rng = random.Random(seed)
    rows = []
    for _ in range(count):
        spread = rng.choice((1, 10, 10, 70, 240))
        origin, x = rng.choice(
            ((number(rng, spread), number(rng, spread)), (short(rng), short(rng)))
        )
        if rng.random() < 0.2:  # as for a timestamp
            x = origin * (1 + rng.randint(-9, 9) * 2.0 ** -rng.randint(4, 52))
        size, gaps = abs(x - origin) or 1, rng.choice((0, 2, 30, 70))
        row = [number(rng, gaps), origin + 0.0, x + 0.0, number(rng, gaps)]
        row += [number(rng, gaps) / size**power for power in range(1, degree + 1) if spread < 100]
        row += [number(rng, 980) for _ in range(4 + degree - len(row))]
        if rng.random() < 0.3:
            row[rng.randrange(len(row))] = rng.choice((0.0, 0.0, -row[0], rng.choice(EDGES)))
        rows.append([in_range(value) for value in row])
    largest = 2 - 2**-52  # every limb is full, and no sum cancels
    for t, c in ((largest / 2, largest), (-largest / 2, largest), (largest / 2, -largest)):
        rows.append([c, 0.0, t, c] + [c * (t / abs(t)) ** (k + 1) for k in range(degree)])
    edges = [[base, 0.0, 1.0, edge] + [0.0] * degree for base in EDGES[::3] for edge in EDGES[::4]]
    return rows + edges


def polynomial_results(rows):
    """By the specification, which its own test holds to exact fractions."""
    values = (
        _polynomial(x, origin, rest, constant, base) for base, origin, x, constant, *rest in rows
    )
    return array("d", (value if abs(value) < HUGE else REFUSED for value in values))


def polynomial_files(count):
    """What `operations.py` reads, the lines of its plan, and how many results those check."""
    files, plan, checked = {}, [], 0
    for degree in DEGREES:
        rows = polynomials(degree, count, degree)
        files[f"{degree}.rows"] = array("d", [value for row in rows for value in row]).tobytes()
        files[f"{degree}.values"] = polynomial_results(rows).tobytes()
        plan.append(f"polynomial {degree}.rows {degree}.values {degree}")
        checked += len(rows)
    return files, plan, checked


def updates(seed, count, width, short_only=False):
    """Rows of (sums, vector) for one rank-1 update each, and the sums afterwards."""
    rng = random.Random(seed)
    rows, after = array("d"), array("d")
    for _ in range(count):
        vector = [math.ldexp(short(rng), rng.choice((0, 0, -3, -30))) for _ in range(width)]
        if not short_only and rng.random() < 0.2:
            vector[rng.randrange(width)] = rng.choice((number(rng), 2.0**-400, 2.0**-401, 2.0**399))
        if not short_only and rng.random() < 0.3:  # as a curve's row is
            vector = [1.0, *(rng.choice((number(rng), value)) for value in vector[1:])]
        used = [value if abs(value) >= 2.0**-400 else 0.0 for value in vector]
        products = [a * b for at, a in enumerate(used) for b in used[at:]]
        sums = [running_sum(rng, product, short_only) for product in products]
        rows.extend(sums + vector)
        after.extend(total + product for total, product in zip(sums, products, strict=True))
    return rows, after


def short(rng):
    bits = rng.choice((1, 3, 12, 16, 24, 25, 26))
    return rng.choice((1, -1)) * rng.choice((rng.getrandbits(bits), (1 << bits) - 1))


def running_sum(rng, product, larger):
    """From far smaller than the product to far larger, and often beside a power of two."""
    if larger:  # large enough to keep its exponent, so that the fused path is taken
        return (
            product * rng.choice((1, -1)) * rng.uniform(1.3, 1.7) * 2 ** rng.randint(12, 56) or 1.0
        )
    if rng.random() < 0.1:
        return rng.choice((0.0, -product or 0.0))
    return math.ldexp(number(rng, 0), math.frexp(product)[1] + rng.randint(-4, 70))
