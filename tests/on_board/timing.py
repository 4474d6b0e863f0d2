"""Times whole public calls on a board. `tests/benchmarks/pico.py` drives it."""

import gc
import json
import random
from array import array
from struct import calcsize
from time import ticks_diff, ticks_us

from calfit import Fit, PointFit
from calfit.recipes import find

SAMPLES = 192
BLOCK = 64


def flat(source, length, start=0):
    """Values from the file that the host made, whose first byte is their typecode."""
    with open(source, "rb") as file:
        typecode = chr(file.read(1)[0])
        file.seek(1 + start * calcsize(typecode))
        values = array(typecode, range(length))
        file.readinto(values)
    return values


def pieces(values, width):
    """One argument for each sample: a lone number where a user would pass one."""
    if width == 1 and len(bytes(values[:1])) < 8:
        return list(values)
    view = memoryview(values)
    return [view[at : at + width] for at in range(0, len(values), width)]


def measure(function, xs, ys, per=1):
    """[mean us, worst us, heap bytes] for each of `per` rows in a call. `ys` may be None."""
    times = array("i", range(len(xs)))
    gc.collect()
    before = gc.mem_alloc()
    function(xs[0], ys[0]) if ys else function(xs[0])
    heap = gc.mem_alloc() - before
    idle = 0
    for at in range(1, len(xs)):
        x, y = xs[at], ys and ys[at]
        if ys:
            start = ticks_us()
            middle = ticks_us()
            function(x, y)
            end = ticks_us()
        else:
            start = ticks_us()
            middle = ticks_us()
            function(x)
            end = ticks_us()
        idle += ticks_diff(middle, start)
        times[at] = ticks_diff(end, middle)
    calls = len(xs) - 1
    mean = (sum(times) - idle) / calls
    return [mean / per, (max(times) - idle / calls) / per, heap]


def time_fit(fit, source, data=None, weight=None, rows=SAMPLES):
    empty, model = fit.memory.read(fit.state.cells), fit.new_model()
    inputs, outputs = len(fit.basis.inputs), len(fit.basis.outputs)
    xs, ys = data or (flat(source, rows * inputs), flat(source, rows * outputs, 6000))
    x_rows, y_rows = pieces(xs, inputs), pieces(ys, outputs)
    add = fit.add if weight is None else lambda x, y: fit.add(x, y, weight)
    result = {"add": measure(add, x_rows, y_rows)}
    solve = fit.solve_into
    result["solve_into"] = measure(lambda x, y: solve(model), (0, 0), (0, 0))
    wrapper = measure(lambda x, y: None, (0, 0, 0), (0, 0, 0))[0]
    result["solve_into"][:2] = [value - wrapper for value in result["solve_into"][:2]]
    out = array("i", range(len(model.basis.outputs)))
    result["predict_into"] = measure(model.predict_into, x_rows[:32], [out] * 32)
    fit.memory.write(fit.state.cells, empty)  # so that blocks start from no samples too
    blocks = pieces(xs, BLOCK * inputs), pieces(ys, BLOCK * outputs)
    result["add_many"] = measure(fit.add_many, *blocks, per=BLOCK)
    return result


def linear(size, source):
    return time_fit(Fit(size - 1), source, rows=SAMPLES if size < 32 else 2 * BLOCK)  # for room


def add_only(size, source):
    fit = Fit(size - 1)
    xs, ys = flat(source, SAMPLES * (size - 1)), flat(source, SAMPLES, 6000)
    return {"add": measure(fit.add, pieces(xs, size - 1), pieces(ys, 1))}


def curve_samples():
    """16-bit counts, and float references along a curve."""
    xs = flat("16-bit", SAMPLES)
    return xs, array("f", (3.3 + x * (0.0013 + x * 2e-9) + random.random() / 10 for x in xs))


def once(function, per=1):
    """[us] for each of `per` rows in one call, and its result."""
    gc.collect()
    start = ticks_us()
    result = function()
    return [ticks_diff(ticks_us(), start) / per], result


def everyday(degree):
    """The calls of the README, for a curve of one input. A set-up call is timed the second time."""
    xs, ys = curve_samples()
    result = {"add": measure(Fit(degree=degree).add, list(xs), list(ys))}
    result["Fit"], fit = once(lambda: Fit(degree=degree))
    model, out = fit.new_model(), array("f", (0,))
    result["whole fit"], _ = once(lambda: (fit.add_many(xs, ys), fit.solve_into(model)), SAMPLES)
    result["predict"] = measure(model.predict, list(xs), None)
    result["predict_into"] = measure(model.predict_into, list(xs), [out] * SAMPLES)
    result["predict_many"] = measure(model.predict_many, [xs] * 2, [ys[:]] * 2, SAMPLES)
    for name, call in (
        ("solve", fit.solve),
        ("coefficients", model.coefficients),
        ("standard_errors", lambda: model.statistics().standard_errors()),
    ):
        call()  # which imports what it needs
        result[name], _ = once(call)
    return result


def pooled(degree):
    """Points of 48 readings each."""
    ys = [at // 48 * 12.5 for at in range(2 * SAMPLES)]
    xs = [int(y * 600) + 4000 + random.randint(-40, 40) for y in ys]
    return {"pooled add": measure(PointFit(degree=degree).add, xs, ys)}


def recipe_data(name):
    noise = random.randint
    if name == "ellipsoid":
        xs = array("h")
        for _ in range(SAMPLES):
            axes = [random.random() - 0.5 for _ in range(3)]
            scale = 900 / sum(value * value for value in axes) ** 0.5
            xs.extend(array("h", (int(value * scale) + 300 for value in axes)))
        return xs, array("h", range(SAMPLES))
    if name == "load-cell":
        ys = array("i", (at // 48 * 500 for at in range(SAMPLES)))
        return array("i", (y * 420 + noise(-90, 90) for y in ys)), ys
    if name == "thermistor":
        ys = array("f", (random.random() * 80 for _ in range(SAMPLES)))
        return array("f", (3e4 * 0.96**y for y in ys)), ys
    if name in ("adc", "rp2040-adc"):
        xs = flat("12-bit", SAMPLES)
        return xs, array("H", (x * 4 // 5 + noise(0, 3) for x in xs))
    return None


def variant(name):
    if name == "cubic":
        return time_fit(Fit(1, 1, 3), "12-bit")
    if name == "3 outputs":
        return time_fit(Fit(3, 3), "16-bit")
    if name == "weights":
        return time_fit(Fit(3, weighted=True), "16-bit", weight=3)
    if name == "forgetting":
        return time_fit(Fit(3, forget=0.99), "16-bit")
    options = {"unit": "ohm"} if name == "thermistor" else {}
    return time_fit(find(name)(**options), "12-bit", recipe_data(name))


def report(function, *arguments):
    random.seed(1)
    print(json.dumps(function(*arguments)))
