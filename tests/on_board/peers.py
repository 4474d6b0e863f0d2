"""The same job in float32, as a careful MicroPython programmer would write it without calfit."""

from array import array

from timing import BLOCK, flat, measure, pieces

CALLS = 12


def plain_add(size):
    sums, row = array("f", range(size * (size + 3) // 2)), array("f", range(size + 1))
    row[0] = 1

    def fill(x, y):
        for at in range(1, size):
            row[at] = x[at - 1]
        row[size] = y

    def add_row(sums, row, start, at):
        a = row[start]
        for b in range(start, len(row)):
            sums[at + b] += a * row[b]

    def add(x, y):
        fill(x, y)
        at = 0
        for start in range(size):
            add_row(sums, row, start, at)
            at += size - start

    return add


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
    for at in range(start + 1, len(row)):
        row[at] -= factor * top[at]


def substitute(row, solution, index):
    total = row[-1]
    for at in range(index + 1, len(solution)):
        total -= row[at] * solution[at]
    solution[index] = total / row[index]


def bring_up_pivot(rows, column):
    best = column
    for at in range(column + 1, len(rows)):
        if abs(rows[at][column]) > abs(rows[best][column]):
            best = at
    rows[column], rows[best] = rows[best], rows[column]


def plain_solve(rows, solution):
    rows = [row[:] for row in rows]
    for column in range(len(rows)):
        bring_up_pivot(rows, column)
        for at in range(column + 1, len(rows)):
            subtract_row(rows[at], rows[column], column)
    for column in range(len(rows) - 1, -1, -1):
        substitute(rows[column], solution, column)


def plain_predict(x, coefficients):
    total = coefficients[0]
    for at in range(len(x)):
        total += coefficients[at + 1] * x[at]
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


def ulab(size):
    try:
        from ulab import numpy as np
    except ImportError:
        return {}
    sums = np.zeros((size + 1, size + 1))

    def add(rows, transposed):
        nonlocal sums
        sums += np.dot(transposed, rows)

    def timed(rows):
        blocks = pieces(flat("float32", 4 * rows * (size + 1)), rows * (size + 1))
        blocks = [np.array(list(block)).reshape((rows, size + 1)) for block in blocks]
        return measure(add, blocks, [block.transpose() for block in blocks], rows)

    return {"add": timed(1), "add_many": timed(BLOCK)}
