"""Every call that promises no heap, from its first, with the heap locked and unlocked."""

import gc
from array import array

from micropython import heap_lock, heap_unlock

from calfit import CalibrationError, Fit, Model
from calfit.recipes import find
from calfit.robust import Burst, Gate

XS, YS = [10, 25, 30, 70, 45, 20, 90, 110, 65, 5], [3, 9, 14, 20, 33]


def check(name, function, x, y=None, locked=True):
    before = 0 if locked else gc.mem_alloc()
    if locked:
        heap_lock()
    try:
        result = function(x) if y is None else function(x, y)
    finally:
        if locked:
            heap_unlock()
    taken = 0 if locked else gc.mem_alloc() - before
    if taken or result is False:
        print(name, "took", taken, "bytes and gave", result)


def exercise(name, fit, xs, ys, locked):
    width = len(fit.basis.inputs)
    model, out = fit.new_model(), array("i", range(len(fit.basis.outputs)))
    for at, y in enumerate(ys):
        check(name + " add", fit.add, xs[at * width : (at + 1) * width], y, locked)
    check(name + " add_many", fit.add_many, xs, ys, locked)
    check(name + " solve_into", fit.solve_into, model, None, locked)
    check(name + " predict_into", model.predict_into, xs[:width], out, locked)
    check(name + " in_range", model.in_range, xs[:width], None, locked)
    return model


def refused(fit, model):
    try:
        fit.solve_into(model)
    except CalibrationError:
        return True
    return False


def misused(model, out):
    try:
        model.predict_into(1, out)
    except ValueError:
        return True
    return False


def pooled():
    exercise("load cell", find("load-cell")(), XS[:5], YS, False)
    exercise("thermistor", find("thermistor")(unit="kohm"), XS[:5], YS, True)


def screened():
    for locked in (True, False):
        check("ellipsoid", find("ellipsoid")().add, (1, 2, 3), None, locked)
        burst = Burst()
        check("burst", burst.add, 5, None, locked)
        check("burst", burst.reduce_into, array("f", (0,)), None, locked)
        check("gate", lambda gate: gate.passes(1) or None, Gate(5), None, locked)


def plain():
    for locked in (True, False):
        fit, model = Fit(2), None
        for typecode in "bBhHiIlLqQfd":
            xs = array(typecode, XS)
            check(typecode, fit.add, xs[:2], xs[2:3], locked)
            check(typecode, fit.add_many, memoryview(xs), array(typecode, YS), locked)
            model = model or fit.solve()
            check(typecode, model.predict_into, xs[:2], xs[:1], locked)
        for x in ((1, 2.5), [1 << 40, True], bytearray(2)):
            check("objects", fit.add, x, 1.5, locked)

    prior = exercise("cubic", Fit(1, 1, 3), XS[:5], YS, True)
    exercise("prior", Fit(1, 1, 3, ridge=1, prior=prior), XS[:5], YS, True)
    exercise("functions", Fit(2, terms="log(y) ~ log(x1) + 1/x2 + hinge(x1,40)"), XS, YS, False)
    exercise("forgetting", Fit(2, forget=0.9), XS, YS, True)
    for locked in (True, False):
        fit = Fit(2, weighted=True)
        exercise("weights", fit, XS, YS, locked)
        check("weight", lambda x, y: fit.add(x, y, 2.5), (1, 2), 3, locked)  # noqa: B023

    fit = None
    prior.save("model")
    loaded = Model.load("model")
    check("loaded", loaded.predict_into, 20, array("i", (0,)))

    # Past 2**30 samples, where a counter in Python would start to allocate.
    fit = Fit()
    model = exercise("line", fit, XS[:5], YS, True)
    fit.memory.write(fit.state.record.sums[0], (1 << 30) - 1)
    fit.rejected = (1 << 30) - 1
    for _ in range(3):
        check("many samples", fit.add, 1, 2)
        check("many rejections", lambda x: fit.add(x, x) or None, "bad")
    check("many samples", fit.solve_into, model)
    print(fit.samples)

    fit = Fit()
    for function, a, b in ((refused, fit, fit.new_model()), (misused, model, array("f"))):
        check("refusal", function, a, b)
        kept = []
        for _ in range(2):
            for _ in range(30):
                function(a, b)
            gc.collect()
            kept.append(gc.mem_alloc())
        print("leaked" if kept[1] - kept[0] > 200 else "clean")
