"""The viper kernel, as each release compiles it for ARM, against CPython's doubles."""

import random
from array import array
from functools import cache
from itertools import product

import numpy as np
import pytest

from calfit import Fit
from chips import compilers
from chips.scripts import run_here
from library import test_kernel
from support import operands, targets

every_pair = pytest.mark.parametrize(
    ("architecture", "release"), list(product(compilers.ARM, compilers.RELEASES))
)


@cache
def operation_files(every_edge):
    """The files that `operations.py` reads, and how many results they hold."""
    rows = operands.triples(seed=6, count=400)
    rows = rows if every_edge else rows[:-400:5] + rows[-400:]
    files, plan, count = operands.polynomial_files(300)
    files["rows"] = array("d", [value for row in rows for value in row]).tobytes()
    count += len(rows) * len(operands.ELEMENTWISE)
    for name in operands.ELEMENTWISE:
        files[name] = operands.results(name, rows).tobytes()
        plan.append(f"{name} rows {name} 0")
    for name, width, short_only in (("mixed", 4, False), ("fused", 5, True), ("lone", 1, False)):
        before, after = operands.updates(width, 250, width, short_only)
        files |= {f"{name}.in": before.tobytes(), f"{name}.out": after.tobytes()}
        plan.append(f"update {name}.in {name}.out {width}")
        count += len(after)
    return files | {"plan": "\n".join(plan).encode()}, count


@every_pair
def test_arithmetic_equals_cpython_doubles(start_chip, architecture, release):
    files, count = operation_files(every_edge=release == compilers.RELEASES[-1])
    start_chip(architecture, release)
    assert run_here(architecture, "operations.py", files) == f"checked {count}\n"


@every_pair
def test_ports_and_ordering_pass_the_tests_of_every_back_end(
    start_chip, architecture, release, monkeypatch
):
    monkeypatch.setattr(targets, "run", run_here)
    start_chip(architecture, release)
    test_kernel.check_ports_and_ordering(architecture)


@cache
def on_cpython(job):
    return job()


def calibrations():
    """The saved bytes and the predictions of fits to counts, and of one to floats."""
    rng = np.random.default_rng(7)
    counts = rng.integers(-(2**23), 2**23, (40, 2))
    levels = rng.uniform(1, 9, (40, 2)).astype(np.float32)
    results = []
    for x, y, options in (
        (counts, counts @ (3, -2) + rng.integers(99, size=40), {"degree": 2}),
        (counts, counts @ (3, -2), {"terms": "x1 + x1^2 + x1^3 + x2"}),
        (levels, levels.prod(1), {"terms": "log(y) ~ x1 + log(x1) + 1/x2", "forget": 0.875}),
    ):
        fit = Fit(2, **options)
        assert fit.add(x[0].tolist(), y[0].item())
        xs, ys = array(x.dtype.char, x[1:].flat), array(y.dtype.char, y[1:])
        assert fit.add_many(xs, ys) == len(ys)
        model, predictions = fit.solve(), array("d", ys)
        assert model.predict_many(xs, predictions) == len(ys)
        results += [fit.to_bytes(), model.to_bytes(), predictions]
    return results


@every_pair
def test_whole_fits_give_the_bits_that_cpython_gives(start_chip, architecture, release):
    expected = on_cpython(calibrations)
    start_chip(architecture, release)
    assert calibrations() == expected


def straight_line_fits():
    """Fits that can take the short cut for counts, fed with values on both sides of its limits."""
    rng = random.Random(8)
    saved = []
    for typecode, bits, inputs, ranged in (
        *(("h", 15, 1, False), ("B", 8, 3, True), ("H", 12, 2, True), ("b", 7, 1, False)),
        *(("i", 23, 1, False), ("i", 25, 2, True), ("I", 26, 1, True), ("i", 31, 2, False)),
    ):
        low, high = -(1 << bits) if typecode.islower() else 0, (1 << bits) - 1
        edges = (low, high, 0, 1, high // 2)
        xs, ys = (
            [rng.choice((rng.choice(edges), rng.randint(low, high))) >> rng.choice((0, 0, 5, 7))
             for _ in range(30 * count)]
            for count in (inputs, 1)
        )  # fmt: skip
        fit = Fit(inputs, ranges=[(low, high)] * inputs if ranged else None)
        for at, form in enumerate((tuple, list) * 3):
            x = xs[at] if inputs == 1 and at else form(xs[at : at + inputs])
            assert fit.add(x, ys[at] if at != 3 else 0.5)
        assert not fit.add(xs[: inputs + 1], 0)
        assert not fit.add(xs[:inputs], None)
        assert fit.add_many(array(typecode, xs), array(typecode, ys)) == len(ys)
        assert fit.add_many(xs, tuple(ys)) == len(ys)
        saved.append(fit.to_bytes())
    return saved


@every_pair
def test_the_short_cut_for_counts_gives_the_bits_that_cpython_gives(
    start_chip, architecture, release
):
    expected = on_cpython(straight_line_fits)
    start_chip(architecture, release)
    assert straight_line_fits() == expected
