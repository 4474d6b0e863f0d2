"""Every back end against CPython's doubles."""

import math
import random
import struct
from array import array
from fractions import Fraction

import numpy as np
import pytest

from calfit import Fit
from support import operands, targets

SLOW = ["pico-viper", *targets.ESP32]
every_target = pytest.mark.parametrize("target", targets.slow_on(targets.EVERY, *SLOW))


@every_target
def test_elementwise_operations_equal_cpython_doubles(target):
    rows = operands.triples(seed=1, count=1800 if target in targets.BOARDS else 20_000)
    if target == "pico-viper":  # slow to emulate, and tests/chips runs this code on every edge
        rows = rows[::5]
    files, plan = {}, []
    for start in range(0, len(rows), 500):  # a piece that fits in any board's RAM
        piece = rows[start : start + 500]
        files[f"{start}.in"] = array("d", [value for row in piece for value in row]).tobytes()
        for name in operands.ELEMENTWISE:
            files[f"{start}.{name}"] = operands.results(name, piece).tobytes()
            plan.append(f"{name} {start}.in {start}.{name} 0")
    files["plan"] = "\n".join(plan).encode()
    checked = len(rows) * len(operands.ELEMENTWISE)
    assert targets.run(target, "operations.py", files) == f"checked {checked}\n"


@pytest.mark.parametrize("target", targets.slow_on(targets.EVERY, "pico-viper"))
def test_rank_one_update_equals_cpython_doubles(target):
    files, plan = {}, []
    pieces = 16 if target in targets.BOARDS else 120
    for seed in range(pieces):
        rows, after = operands.updates(seed, count=100, width=4)
        files |= {f"{seed}.in": rows.tobytes(), f"{seed}.out": after.tobytes()}
        plan.append(f"update {seed}.in {seed}.out 4")
    files["plan"] = "\n".join(plan).encode()
    assert targets.run(target, "operations.py", files) == f"checked {pieces * 1000}\n"


@pytest.mark.parametrize("degree", operands.DEGREES)
def test_a_polynomial_is_near_its_exact_value_or_refused(degree):
    rows = operands.polynomials(9, 1500, degree)
    for row, value in zip(rows, operands.polynomial_results(rows), strict=True):
        base, origin, x, *coefficients = map(Fraction, row)
        terms = [base, *(c * (x - origin) ** power for power, c in enumerate(coefficients))]
        error = sum(map(abs, terms)) / 2**47 + Fraction(operands.TINY)
        if value == operands.REFUSED:
            assert abs(sum(terms)) + error >= operands.HUGE, row
        else:
            assert abs(Fraction(value) - sum(terms)) <= error, row


def test_a_polynomial_is_exact_for_small_whole_numbers_and_for_a_gain_of_one():
    rng = random.Random(10)
    rows = [[rng.randint(-99, 99) for _ in range(4 + rng.randint(1, 4))] for _ in range(500)]
    exact = [base + np.polyval(rest[::-1], x - origin) for base, origin, x, *rest in rows]
    assert operands.polynomial_results(rows).tolist() == exact
    values = [operands.number(rng, 980) for _ in range(500)]
    assert operands.polynomial_results([[0, 0, x, 0, 1] for x in values]).tolist() == values


@every_target
def test_a_polynomial_has_the_same_bits_on_every_back_end(target):
    files, plan, checked = operands.polynomial_files(150 if target in targets.BOARDS else 5000)
    files["plan"] = "\n".join(plan).encode()
    assert targets.run(target, "operations.py", files) == f"checked {checked}\n"


@pytest.mark.parametrize("degree", [*operands.DEGREES, 5])
def test_a_curve_that_swings_as_widely_as_it_can_is_predicted_to_1e_12_of_its_span(degree):
    x = np.linspace(0, 4200, 200)
    fit = Fit(degree=degree)
    fit.add_many(x, np.polynomial.Chebyshev.basis(degree, [0, 4200])(x))
    model, predicted = fit.solve(), np.zeros(len(x))
    assert model.predict_many(x, predicted) == len(x)
    values = model.snapshot()
    origin, (coefficients,) = values.record.output_origins, values.record.coefficients
    base, *coefficients = map(Fraction, values.read(origin) + values.read(coefficients))
    exact = [base + sum(c * Fraction(t) ** k for k, c in enumerate(coefficients)) for t in x]
    assert predicted == pytest.approx(np.array(exact, float), rel=0, abs=2e-12)


PRELUDE = """
from array import array
from binascii import hexlify, unhexlify
from calfit.kernel.program import Memory, Program, doubles, require
def show(values):
    print(hexlify(bytes(values)).decode())
def lone(values):
    do, results = Program(Memory()), array("d", [0] * len(values))
    cell = do.memory.take(1)
    do("load", cell)
    do("store", cell, 1)
    run = do.bind()
    for at, value in enumerate(values):
        assert run(value, memoryview(results)[at : at + 1])
    return results
"""


def printed_arrays(target, script, typecode="d"):
    lines = targets.run(target, PRELUDE + script).split("\n")[:-1]
    return [array(typecode, bytes.fromhex(line)).tolist() for line in lines]


def integer_limits(typecode):
    bits = 8 * struct.calcsize(typecode)
    return (-(1 << bits - 1), (1 << bits - 1) - 1) if typecode.islower() else (0, (1 << bits) - 1)


@every_target
def test_integers_of_every_width_load_as_the_nearest_double(target):
    rng = random.Random(2)
    ints = [0, 1, -1, 2**24 + 1, 2**30 - 1, 2**30, -(2**30), -(2**30) - 1, 2**53 + 1, 2**53 + 3]
    ints += [2**30 + 1, 2**31 + 1, 1 - 2**30, 1 - 2**31]
    ints += [2**62, -(2**62), 2**63 + 2**10, 2**63 + 2**10 + 1, 2**64 - 1, 1 - 2**64]
    ints += [rng.choice((1, -1)) * rng.getrandbits(bits) for bits in range(1, 65) for _ in "ab"]
    script, expected = f"show(doubles({ints}))\nshow(doubles({tuple(ints)}))\n", [ints, ints]
    script += f"show(lone({ints}))\n"
    expected.append(ints)
    for typecode in "bBhHiIqQ":
        low, high = integer_limits(typecode)
        values = [low, high, *(value for value in ints if low <= value <= high)]
        script += (
            f"a = array('{typecode}', unhexlify('{array(typecode, values).tobytes().hex()}'))\n"
        )
        script += "show(doubles(a))\nshow(doubles(memoryview(a)[1:]))\n"
        expected += [values, values[1:]]
    script += "show(doubles(bytearray((0, 200))))\nshow(doubles([True, False]))\n"
    script += "show(doubles(array('l', (-5, 7))))\nshow(doubles(array('L', (5, 7))))\n"
    expected += [[0, 200], [1, 0], [-5, 7], [5, 7]]
    assert printed_arrays(target, script) == [[float(v) for v in values] for values in expected]


@every_target
def test_float32_loads_exactly_and_stores_to_nearest(target):
    rng = random.Random(3)
    singles = array("f", [0.0, -0.0, 1e-45, -1e-40, 2.0**-126, 3.4e38])
    singles.extend(operands.number(rng, 120) for _ in range(200))
    doubles = [1 + 2**-24, 1 + 3 * 2**-24, 1 + 2**-24 + 2**-52, 2 - 2**-30, 2.0**-126, 1e39, -1e200]
    doubles += [operands.number(rng, 120) for _ in range(200)]
    loaded, listed, alone = printed_arrays(
        target,
        f"a = array('f', unhexlify('{singles.tobytes().hex()}'))\n"
        "show(doubles(a))\nshow(doubles(list(a)))\nshow(lone(list(a)))",
    )
    assert loaded == listed == alone == singles.tolist()
    doubles += [math.nextafter(2.0**128, 0), 2.0**128, -(2.0**127), -1 - 2**-24, 0.0]
    with np.errstate(over="ignore"):
        expected = [[*np.float32(doubles).tolist(), 0]]
    assert stored(target, [*doubles, 1e-39], "f") == expected
    script = f"""
memory, values = Memory(), array("d", unhexlify("{array("d", [*doubles, 1e-39]).tobytes().hex()}"))
do, one, results = Program(memory), array("f", (7,)), b""
do("load", memory.take(1))
do("store", memory.used - 1, 1)
run = do.bind()
for at in range(len(values)):
    run(values[at : at + 1], one)
    results += bytes(one)
show(results)
"""
    assert printed_arrays(target, script, "f") == expected  # one at a time


def stored(target, values, typecodes):
    script = f"""
memory = Memory()
cells = memory.take({len(values)})
memory.write(cells, array('d', unhexlify('{array("d", values).tobytes().hex()}')))
for typecode in '{typecodes}':
    show(memory.read(cells, typecode))
"""
    lines = targets.run(target, PRELUDE + script).split()
    pairs = zip(typecodes, lines, strict=True)
    return [array(typecode, bytes.fromhex(line)).tolist() for typecode, line in pairs]


@every_target
def test_integer_arrays_are_rounded_to_even_and_saturated(target):
    rng = random.Random(4)
    values = [0, 0.49999999999999994, 0.5, 1.5, 2.5, 2**52 - 0.5, 1e-200, 1e200]
    values += [2.0**bits + step for bits in (7, 8, 15, 16, 31, 32) for step in (-1, -0.5, 0, 0.6)]
    values += [
        math.nextafter(2.0**bits, to) for bits in (52, 63, 64) for to in (0, 2.0**bits, 1e99)
    ]
    values += [math.ldexp(rng.random(), bits) for bits in range(66)]
    values += [-value for value in values]
    limits = [integer_limits(typecode) for typecode in "bBhHiIqQ"]
    expected = [[min(max(round(value), low), high) for value in values] for low, high in limits]
    assert stored(target, values, "bBhHiIqQ") == expected


@every_target
def test_a_port_is_read_rightly_or_refused(target):
    script = """
do = Program(Memory())
do("load", do.memory.take(2))
load = do.bind(lambda status: status)
inf = float("inf")
for port in ((1, 2), 1, (1,), [1, 2, 3], array("f", (1,)), memoryview(array("h", (1, 2, 3)))[2:]):
    print(load(port, None), end=" ")
for item in (None, "1", (1,), inf, -inf, inf - inf, 1 << 64, -1 << 200):
    print(load((1, item), None), end=" ")
for typecode in "fd":
    print(load(array(typecode, (1, inf)), None), end=" ")
print(load("12", None) is True, load(b"12", None) is True, load({0: 1, 1: 2}, None) is True)
do = Program(Memory())
do("store", 1)
store = do.bind(lambda status: status)
print(store([0], None), store((0,), None), store(0, None), store(None, None), store(0.5, None))
print(store(array("f"), None), store(array("f", (0, 0)), None), store(bytearray(1), None))
do = Program(Memory())
do("load", 2)
load = do.bind(lambda status: status)
for port in (inf, inf - inf, array("f", (-inf,)), array("f", (1, 2)), array("f"), None, "1"):
    print(load(port, None), end=" ")
"""
    lines = targets.run(target, PRELUDE + script).split("\n")
    assert lines == [
        "True 1 1 1 1 1 2 2 2 3 3 3 3 3 3 3 False False False",
        "2 2 2 2 2",
        "1 1 True",
        "3 3 3 1 1 2 2 ",
    ]


@pytest.mark.parametrize(
    "target", targets.slow_on(["cpython-plain", *targets.NATIVE], *targets.ESP32)
)
def test_a_read_only_view_is_not_written_to(target):
    script = """
do = Program(Memory())
do("store", 1)
print(do.bind()(memoryview(b"0"), None))
"""
    assert targets.run(target, PRELUDE + script) == "False\n"


@every_target
def test_pivot_widen_and_sort_order_numbers_as_cpython_does(target):
    rng = random.Random(5)
    pool = [0, 1, -1, 1 + 2**-52, -1 - 2**-52, 1 + 2**-21, -1 - 2**-21, 2.5, -2.5]
    cases = [[rng.choice(pool) for _ in range(9)] for _ in range(150)]
    script = f"""
require("pivot", "sort")  # before the rows take an ESP32's RAM for code
rows = array('d', unhexlify('{np.array(cases, "d").tobytes().hex()}'))
for name in ("pivot", "widen", "sort"):
    do = Program(Memory())
    cells = do.memory.take(9)
    do("load", cells)
    if name == "pivot":
        do(name, cells[:3], cells[::3], 3)
    elif name == "sort":
        do(name, cells[::2])
    else:
        do(name, cells[:3], cells[3:6], cells[6:])
    do("store", cells, 1)
    out = rows[:]
    do.bind(many=True)(rows, out, None, {len(cases)})
    show(out)
"""
    pivoted, widened, ordered = np.reshape(printed_arrays(target, script), (3, -1, 3, 3))
    expected = np.array(cases)
    expected[:, ::2].sort()
    assert (ordered.reshape(-1, 9) == expected).all()
    for matrix, after_pivot, after_widen in zip(
        np.reshape(cases, (-1, 3, 3)), pivoted, widened, strict=True
    ):
        order, best = [0, 1, 2], np.abs(matrix[:, 0]).argmax()
        order[0], order[best] = best, 0
        assert (after_pivot == matrix[order]).all()
        assert (after_widen == [matrix[:2].min(0), matrix[1], matrix[1:].max(0)]).all()


@every_target
def test_each_row_finds_its_own_items_in_every_port(target):
    script = """
do = Program(Memory())
cells = do.memory.take(5)
do("load", cells[:2])
do("load", cells[2], 2)
do("load", cells[3], 1)
do("add_product", cells[3], cells[:2], cells[2])
do("store", cells[3], 1)
run = do.bind(many=True)
for x in ([1, 2, 3, None, 5, 6], (1, 2.0, 3, "4", 5, 6), memoryview(array("h", range(7)))[1:]):
    y = array("i", (100, 200, 300))
    print(run(x, y, 10, 3), list(y), run(x, y, 10, 2), run(x, y, (1, 2), 3), run(1, y, 10, 3))
"""
    assert targets.run(target, PRELUDE + script).splitlines() == [
        "2 [130, 200, 410] -1 -1 -1",
        "2 [130, 200, 410] -1 -1 -1",
        "3 [130, 270, 410] -1 -1 -1",
    ]


@every_target
def test_predict_returns_a_new_float_or_raises(target):
    script = """
from calfit import Fit
fit = Fit()
fit.add_many((0, 8), (1, 3))
model = fit.solve()
print([model.predict(x) for x in (2, -4.0, [0], array("h", (-2,)), 2)])
for call in (lambda: model.predict(None), lambda: model.predict((1, 2)), model.predict,
             lambda: fit.new_model().predict(1), lambda: model.predict_into(1, 0.5)):
    try:
        call()
    except Exception as error:
        print(type(error).__name__, end=" ")
"""
    assert targets.run(target, PRELUDE + script).splitlines() == [
        "[1.5, 0.0, 1.0, 0.5, 1.5]",
        "ValueError ValueError TypeError CalibrationError ValueError ",
    ]


def check_ports_and_ordering(target):
    """For tests/chips, which repeats these with each compiler."""
    test_integers_of_every_width_load_as_the_nearest_double(target)
    test_float32_loads_exactly_and_stores_to_nearest(target)
    test_integer_arrays_are_rounded_to_even_and_saturated(target)
    test_a_port_is_read_rightly_or_refused(target)
    test_a_read_only_view_is_not_written_to(target)
    test_each_row_finds_its_own_items_in_every_port(target)
    test_pivot_widen_and_sort_order_numbers_as_cpython_does(target)


@pytest.mark.parametrize("target", targets.slow_on(targets.EVERY, *targets.ESP32))
def test_a_wrong_number_of_arguments_is_a_type_error(target):
    script = """
run = Program(Memory()).bind()
for call in (lambda: run(), lambda: run(1), lambda: run(1, 2, 3), lambda: run(1, y=2),
             lambda: run(1, 2, weight=3)):
    try:
        call()
    except TypeError:
        print("refused", end=" ")
"""
    assert targets.run(target, PRELUDE + script) == "refused " * 5


@pytest.mark.parametrize("target", targets.slow_on(["unix-viper", *SLOW], *SLOW))
def test_the_short_cut_for_counts_gives_the_sums_that_cpython_does(target):
    script = """
from calfit import Fit
from binascii import crc32
state = 1
def draw(bits):
    global state
    state = (state * 1103515245 + 12345) % (1 << 40)
    return (state >> 40 - bits) - (1 << bits - 1)
for bits, typecode, ranges in (
    (3, "b", None), (12, "h", [(0, 4095)] * 2), (24, "i", None), (24, "i", [(0.25, 1)] * 2),
    (26, "i", None), (31, "i", None), (16, "H", None), (32, "I", None), (8, "B", None),
):
    fit = Fit(2, ranges=ranges)
    for at in range(ROWS):
        x = [draw(bits) + (typecode < "a") * (1 << bits - 1) for _ in "ab"]
        fit.add((x, tuple(x), array(typecode, x))[at % 3], draw(min(bits, 30)))
        assert not fit.add((1 << 20, None), 1) and not fit.add(x, (1, 2)) and not fit.add(1, 1)
    assert fit.add_many(array(typecode, x + x), [3, 4]) == 2
    print(crc32(fit.to_bytes()[:-4]))
""".replace("ROWS", {"pico-viper": "24", "unix-viper": "2000"}.get(target, "200"))
    assert targets.run(target, PRELUDE + script) == targets.run("cpython-plain", PRELUDE + script)
