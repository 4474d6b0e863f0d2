"""Long runs of the kernel against numpy's doubles, and of whole fits against exact answers.

`make soak` runs every part; name some to run only those. It fails at the first wrong bit.
"""

import argparse
import sys
import time
import zlib
from fractions import Fraction
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from calfit import Model
from chips import compilers
from chips.chip import Chip
from chips.scripts import run_here
from support import esp32, pico, targets
from support.operands import HUGE, REFUSED, TINY

ANY_LENGTH = (1, 2, 12, 24, 26, 27, 53, 53, 53)
SHORT = (1, 3, 12, 16, 24, 25, 26)
BATCH = 5000  # rows; MicroPython reads a large file slowly


def numbers(rng, shape, lengths, spread):
    """`support.operands.number`, for a whole array."""
    bits = rng.choice(lengths, shape)
    run_of_ones = (1 << bits) - (1 << rng.integers(bits)) | rng.integers(2, size=shape)
    mantissa = np.where(
        rng.random(shape) < 0.25, run_of_ones, rng.integers(1 << bits - 1, 1 << bits)
    )
    exponent = rng.integers(-spread, spread + 1, shape) - bits
    return rng.choice((1.0, -1.0), shape) * np.ldexp(mantissa, exponent)


def in_range(values):
    """NaN where the kernel must refuse."""
    return np.where(abs(values) < HUGE, np.where(abs(values) < TINY, 0.0, values), np.nan)


@np.errstate(all="ignore")
def elementwise(rng, count, lengths=ANY_LENGTH):
    """Rows of (old target, a, b), and each operation's results."""
    spread = rng.choice((1, 10, 40, 40, 980), count)
    old, a, b = numbers(rng, (3, count), lengths, spread)
    cancelling = (spread < 100) & (rng.random(count) < 0.25)
    signs, nudges = rng.choice((1, -1), (2, count)), rng.integers(-2, 3, (2, count))
    near_a = signs[0] * a * (1 + np.ldexp(nudges[0], -rng.integers(1, 53, count)))
    b = np.where(cancelling, near_a + 0.0, b)
    old = np.where(cancelling, signs[1] * a * b * (1 + np.ldexp(nudges[1], -52)) + 0.0, old)
    results = {
        "add": a + b,
        "subtract": a - b,
        "multiply": a * b,
        "divide": a / b,
        "add_product": old + in_range(a * b),
        "subtract_product": old - in_range(a * b),
        "sqrt": np.sqrt(a),
        "min": np.minimum(a, b),
        "max": np.maximum(a, b),
        "step": 1.0 * (a >= b),
        "copy": a,
        "exponent": np.frexp(a)[1] - 1.0,
        "power2": np.ldexp(1.0, np.floor(a).clip(-2000, 2000).astype(int)),
    }
    results = {name: np.nan_to_num(in_range(value), nan=REFUSED) for name, value in results.items()}
    return np.column_stack((old, a, b)), results


def updates(rng, count, width):
    """Rows of (sums, vector), and the sums afterwards. A fifth of the vectors are not short."""
    shape = (count, width)
    short, long = numbers(rng, shape, SHORT, 30), numbers(rng, shape, ANY_LENGTH, 30)
    vectors = np.where(rng.random((count, 1)) < 0.2, long, short) * (rng.random(shape) > 0.02) + 0.0
    i, j = np.triu_indices(width)
    products = vectors[:, i] * vectors[:, j]
    above = np.frexp(products)[1] + rng.integers(-4, 71, products.shape)
    sums = np.ldexp(numbers(rng, products.shape, ANY_LENGTH, 0), above)
    chance = rng.random(products.shape)
    sums = np.select((chance < 0.05, chance < 0.1), (0.0, 0.0 - products), sums)
    return np.hstack((sums, vectors)), sums + products


def check_operations(run, target, least, batch=BATCH):
    """A board with little RAM gets several small batches for each time that it boots."""
    rng = np.random.default_rng(list(target.encode()))
    checked = refused = 0
    while checked - refused < least:
        files, plan, answers = {}, [], []
        for at in range(min(BATCH // batch, 16)):
            rows, results = elementwise(rng, batch)
            plan += [f"{name} {at}.rows {at}.{name} 0" for name in results]
            plan.append(f"update {at}.sums {at}.update 4")
            sums, results["update"] = updates(rng, batch // 2, 4)
            for name, data in {"rows": rows, "sums": sums, **results}.items():
                files[f"{at}.{name}"] = data.tobytes()
            answers += results.values()
        count = sum(values.size for values in answers)
        printed = run(target, "operations.py", files | {"plan": "\n".join(plan).encode()})
        assert printed == f"checked {count}\n", printed
        checked += count
        refused += sum(np.count_nonzero(values == REFUSED) for values in answers)
    print(f"{target}: {checked - refused:,} results and {refused:,} refusals equal numpy's")


def viper():
    check_operations(targets.run, "unix-viper", 10**8)


def arm():
    for architecture in compilers.ARM:
        with Chip(architecture, compilers.RELEASES[-1]):
            check_operations(run_here, architecture, 10**6)


def espressif():
    for name, chip in esp32.CHIPS.items():
        if chip.missing:
            print(f"{name}: skipped, missing {chip.missing}")
        else:
            check_operations(targets.run, f"{name}-viper", 10**6, batch=200)


WIDTH, ROWS = 16, 25
ACCUMULATE = f"""
from array import array
from binascii import crc32
from calfit.kernel.program import Memory, Program
do = Program(Memory())
sums, vector = do.memory.take({WIDTH * (WIDTH + 1) // 2}), do.memory.take({WIDTH})
do("load", vector)
do("update", sums[:{WIDTH}], vector, do.memory.take({2 * WIDTH})[0])
do("store", sums, 1)
run = do.bind(many=True)
history = array("d", bytes(8 * len(sums) * {ROWS}))
with open("blocks", "rb") as file:
    while first := file.read(8 * len(sums)):
        do.memory.write(sums, array("d", first))
        print(run(array("i", file.read({4 * WIDTH * ROWS})), history, None, {ROWS}), crc32(history))
"""


def block_of_counts(rng):
    """First sums and rows of counts, the sums after each row, and how many steps are fused.

    The fused path takes factors of up to 26 bits, if the sum is at least four times the product
    of their leading bits and keeps its exponent.
    """
    bits = rng.choice(SHORT, WIDTH)
    counts = rng.integers(1, 1 << bits, (ROWS, WIDTH)) * rng.choice((1, -1), (ROWS, WIDTH))
    i, j = np.triu_indices(WIDTH)
    first = np.ldexp(
        numbers(rng, len(i), (53,), 0), bits[i] + bits[j] + rng.integers(60, size=len(i))
    )
    sums = np.vstack((first, counts[:, i] * counts[:, j])).cumsum(axis=0)
    leading, exponent = np.frexp(counts)[1] - 1, np.frexp(sums)[1] - 1
    fused = (exponent[:-1] >= leading[:, i] + leading[:, j] + 2) & (exponent[:-1] == exponent[1:])
    fused &= sums[:-1] * sums[1:] > 0
    return first.tobytes() + counts.astype("<i4").tobytes(), sums[1:], np.count_nonzero(fused)


def rp2040():
    if not pico.IMAGE.exists():
        print("pico-rp2040: skipped,", pico.NO_IMAGE)
        return
    rng = np.random.default_rng(2040)
    blocks, expected, total, fused = b"", "", 0, 0
    while fused < 10**6:
        data, history, count = block_of_counts(rng)
        blocks, expected = blocks + data, f"{expected}{ROWS} {zlib.crc32(history.tobytes())}\n"
        total, fused = total + history.size, fused + count
    assert targets.run("pico-rp2040", ACCUMULATE, {"blocks": blocks}) == expected
    print(f"pico-rp2040: {total:,} multiply-adds equal numpy's, {fused:,} on the fused path")

    files, plan, count = {}, [], 0
    for piece in range(20):  # each fits in a Pico's RAM, and all in its flash
        rows, results = elementwise(rng, 1000, (*SHORT, 27, 27, 28, 53, 53))
        files[f"{piece}"] = rows.tobytes()
        for name in ("multiply", "add_product", "subtract_product"):
            files[f"{piece}.{name}"] = results[name].tobytes()
            plan.append(f"{name} {piece} {piece}.{name} 0")
            count += len(rows)
    printed = targets.run(
        "pico-rp2040", "operations.py", files | {"plan": "\n".join(plan).encode()}
    )
    assert printed == f"checked {count}\n", printed
    print(f"pico-rp2040: {count:,} products of short and long mantissas equal numpy's")


SAMPLES, CHUNK, GRID = 10**7, 250_000, 2**40
RESUME = """
from array import array
from binascii import hexlify
from calfit import Fit
read = lambda name: open(name, "rb").read({size})  # far quicker with a size
fit = Fit.from_bytes(read("fit")) if read("fit") else Fit({inputs}, 1, {degree})
fit.add_many(array("{typecode}", read("x")), array("{typecode}", read("y")))
print(fit.samples, hexlify(fit.to_bytes()).decode(), hexlify(fit.solve().to_bytes()).decode())
"""
# The type, the inputs' range, the degree, the true coefficients and the noise.
SENSORS = {
    "24-bit counts, 3 inputs": ("i", (-(2**23), 2**23), 1, (81_000, 0.61, -0.27, 0.043), 40),
    "24-bit counts, quadratic": ("i", (2**20, 2**24), 2, (-52_000, 0.83, 2.1e-9), 40),
    "12-bit counts, cubic": ("i", (50, 4000), 3, (14_000, 790, 4.1e-3, -1.3e-6), 900),
    "float32, 3 inputs": ("f", (10, 90), 1, (310.7, 1.02, -0.31, 0.057), 0.05),
    "doubles, 3 inputs": ("d", (10, 90), 1, (310.7, 1.02, -0.31, 0.057), 0.05),
}


def exact_products(columns):
    """columns.T @ columns for int64, as Python's ints. Limbs of 18 bits cannot overflow."""
    limbs = (columns & 2**18 - 1, columns >> 18 & 2**18 - 1, columns >> 36)
    return sum(
        (a.T @ b).astype(object) << 18 * (i + j)
        for i, a in enumerate(limbs)
        for j, b in enumerate(limbs)
    )


def exact_solution(products):
    rows = products[:-1] * Fraction(1)
    for at in range(len(rows)):
        pivot = rows[at] / rows[at, at]
        rows -= np.outer(rows[:, at], pivot)
        rows[at] = pivot
    return rows[:, -1]


def correct_digits(typecode, limits, degree, truth, noise):
    """Of the worst coefficient, and of the curve relative to its span, against exact fractions."""
    rng = np.random.default_rng(9)
    inputs, grid = (len(truth) - 1) // degree, 1 if typecode == "i" else GRID
    script = RESUME.format(inputs=inputs, degree=degree, typecode=typecode, size=8 * inputs * CHUNK)
    saved, products = "", 0
    for _ in range(SAMPLES // CHUNK):
        x = (np.rint(rng.uniform(*limits, (CHUNK, inputs)) * grid) / grid).astype(typecode)
        terms = np.hstack(
            [np.ones((CHUNK, 1))] + [x.astype(float) ** (n + 1) for n in range(degree)]
        )
        y = (np.rint(rng.normal(terms @ truth, noise) * grid) / grid).astype(typecode)
        columns = np.column_stack((terms, y)) * grid
        assert (columns == np.rint(columns)).all() and abs(columns).max() < 2**53
        products += exact_products(columns.astype(np.int64))
        files = {"fit": bytes.fromhex(saved), "x": x.tobytes(), "y": y.tobytes()}
        samples, saved, model = targets.run("unix-viper", script, files).split()
    assert int(samples) == SAMPLES
    found = Model.from_bytes(bytes.fromhex(model)).coefficients()[0]
    exact = exact_solution(products)
    errors = (np.array([Fraction(value) for value in found]) - exact).astype(float)
    worst = abs(errors / exact.astype(float)).max(), abs(terms @ errors).max() / np.ptp(y)
    return -np.log10(worst)


def digits():
    short = []
    for name, sensor in SENSORS.items():
        coefficient, curve = correct_digits(*sensor)
        print(
            f"{SAMPLES:,} samples of {name}: {coefficient:.1f} correct digits in the worst"
            f" coefficient, {curve:.1f} in the curve"
        )
        if min(coefficient, curve) < 9:
            short.append(name)
    if short:
        sys.exit(f"fewer than 9 correct digits: {'; '.join(short)}")


def main():
    parts = {part.__name__: part for part in (viper, arm, espressif, rp2040, digits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    chosen = parser.parse_args().parts or parts
    if set(chosen) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    for name in chosen:
        start = time.monotonic()
        parts[name]()
        print(f"({name} took {time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
