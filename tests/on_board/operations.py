"""Runs each operation named in `plan` over a file of rows, and prints where it differs."""

from array import array
from binascii import hexlify

from calfit.kernel.program import Memory, Program
from calfit.programs.predicting import polynomial


def read(name):
    with open(name, "rb") as file:
        return array("d", file.read())


def check(name, source, answers, width):
    width = int(width)
    rows, expected = read(source), read(answers)
    do = Program(Memory())
    targets = width * (width + 1) // 2 if name == "update" else 1
    cells = do.memory.take(targets + (width + 3 if name == "polynomial" else width or 2))
    do("load", cells)
    if name == "update":
        do(name, cells[:width], cells[targets:], do.memory.take(2 * width)[0])
    elif name == "polynomial":
        base, origin, x, constant, first = cells[:5]
        polynomial(do, base, x, first, width, origin, constant, base)
    else:
        do(name, cells[0], cells[1], cells[2])
    do("store", cells[:targets], 1)
    results = array("d", bytes(array("d", (-7,))) * len(expected))
    do.bind(many=True)(rows, results, None, len(rows) // len(cells))
    if bytes(results) != bytes(expected):
        for at in range(len(expected)):
            if bytes(results[at : at + 1]) != bytes(expected[at : at + 1]):
                start = at // targets * len(cells)
                print(name, at, hexlify(rows[start : start + len(cells)]), end=" ")
                print(hexlify(results[at : at + 1]), hexlify(expected[at : at + 1]))
                break
    return len(expected)


with open("plan") as plan:
    print("checked", sum(check(*line.split()) for line in plan))
