"""The same job in float32, as a careful MicroPython programmer would write it without calfit."""

from array import array

from timing import BLOCK, SAMPLES, curve_samples, flat, measure, pieces

CALLS = 12


def update(sums, row, at):
    """A frame of more than 11 words would be allocated on every call, hence the bare loops."""
    start = len(row) - 1
    while start:
        a = row[start]
        b = start + 1
        while b:
            b -= 1
            at -= 1
            sums[at] += a * row[b]
        start -= 1


def plain_add(size):
    global sums, row
    sums, row = array("f", range(size * (size + 3) // 2)), array("f", range(size + 1))
    row[size] = 1
    return add


def add(x, y):
    row[0] = y
    row[1:-1] = x
    update(sums, row, len(sums))


def native_add(size):
    """Unrolled, which is the fastest form for the native emitter."""
    names = [f"x{at}" for at in range(1, size)] + ["y"]
    lines = [f"{name} = x[{at}]" for at, name in enumerate(names[:-1])]
    terms = ["1"] + names + [a + "*" + b for at, a in enumerate(names[:-1]) for b in names[at:]]
    lines += [f"s[{at}] += {term}" for at, term in enumerate(terms)]
    scope = {"sums": array("f", range(len(terms)))}
    exec("@micropython.native\ndef add(x, y):\n s = sums\n " + "\n ".join(lines), scope)
    return scope["add"]


def subtract_row(row, top, start):
    factor = row[start] / top[start]
    at = len(row) - 1
    while at > start:
        row[at] -= factor * top[at]
        at -= 1


def substitute(row, solution, index):
    at = len(solution)
    total = row[at]
    while at > index + 1:
        at -= 1
        total -= row[at] * solution[at]
    solution[index] = total / row[index]


def bring_up_pivot(rows, column):
    best = at = len(rows) - 1
    while at > column:
        at -= 1
        if abs(rows[at][column]) > abs(rows[best][column]):
            best = at
    rows[column], rows[best] = rows[best], rows[column]


def eliminate(rows, column):
    at = len(rows) - 1
    while at > column:
        subtract_row(rows[at], rows[column], column)
        at -= 1


def plain_solve(rows, solution):
    rows = [row[:] for row in rows]
    for column in range(len(rows) - 1):
        bring_up_pivot(rows, column)
        eliminate(rows, column)
    for column in range(len(rows) - 1, -1, -1):
        substitute(rows[column], solution, column)


def plain_predict(x, coefficients):
    at = len(x)
    total = coefficients[at]
    while at:
        at -= 1
        total += coefficients[at] * x[at]
    return total


def samples(size, rows):
    view = memoryview(flat("float32", rows * (size - 1)))
    return [view[at : at + size - 1] for at in range(0, len(view), size - 1)], flat("float32", rows)


def plain(size):
    xs, ys = samples(size, CALLS)
    rows = [flat("float32", size + 1, at * (size + 1)) for at in range(size)]
    solution = flat("float32", size)
    return {
        "add": measure(plain_add(size), xs, list(ys)),
        "solve_into": measure(plain_solve, [rows] * 2, [solution] * 2),
        "predict_into": measure(plain_predict, xs, [solution] * CALLS),
    }


def native(size):
    xs, ys = samples(size, CALLS)
    return {"add": measure(native_add(size), xs, list(ys))} if size <= 16 else {}


FORMULAS = (
    lambda x: 3.3 + x * 0.0013,
    lambda x: 3.3 + x * (0.0013 + x * 2e-9),
    lambda x: 3.3 + x * (0.0013 + x * (2e-9 + x * 1e-15)),
)


def add_powers(x, y):
    row[0] = y
    at = len(row) - 1
    while at > 1:
        row[at - 1] = row[at] * x
        at -= 1
    update(sums, row, len(sums))


def predict_rows(xs, out):
    for at in range(len(xs)):
        out[at] = formula(xs[at])


def everyday(degree):
    """A curve of one input: its formula in Horner's form, and its sums."""
    global formula
    formula, (xs, ys) = FORMULAS[degree - 1], curve_samples()
    plain_add(degree + 1)
    predict = measure(formula, list(xs), None)
    return {
        "predict": predict,
        "predict_into": predict,
        "predict_many": measure(predict_rows, [xs] * 2, [ys[:]] * 2, SAMPLES),
        "add": measure(add_powers, list(xs[:CALLS]), list(ys[:CALLS])),
    }


def ulab(size):
    try:
        from ulab import numpy as np
    except ImportError:
        return {}
    sums = np.zeros((size + 1, size + 1))

    def add_block(rows, transposed):
        nonlocal sums
        sums += np.dot(transposed, rows)

    def timed(rows):
        blocks = pieces(flat("float32", 4 * rows * (size + 1)), rows * (size + 1))
        blocks = [np.array(list(block)).reshape((rows, size + 1)) for block in blocks]
        return measure(add_block, blocks, [block.transpose() for block in blocks], rows)

    return {"add": timed(1), "add_many": timed(BLOCK)}
