"""Prints a checksum of each kind of fit and its model, from integers that every platform has."""

import gc
from array import array
from binascii import crc32

from calfit import Fit, Model
from calfit.recipes import find
from calfit.recipes.affine import SIX_POSITIONS

state = [1]


def noise(size):
    state[0] = (state[0] * 75 + 74) % 65537
    return state[0] % (2 * size + 1) - size


def saved(fit, samples):
    for sample in samples:
        fit.add(*sample)
    fit.save("fit")
    with open("fit", "rb") as file:  # it ends in its own checksum
        file.seek(-4, 2)
        print(fit.recipe, file.read().hex(), end=" ")


def show(make, samples):
    saved(make(), samples)
    gc.collect()
    model = Fit.load("fit").solve()
    model.save("model")
    out = array("d", range(len(model.basis.outputs)))
    Model.load("model").predict_into(samples[1][0], out)
    print(crc32(model.to_bytes()[:-4]), crc32(bytes(out)))
    return model


def on_sphere():
    x, y, z = noise(99), noise(99), noise(99) * 2 + 1
    length = next(n for n in range(1, 999, 2) if n * n > x * x + y * y + z * z)
    return ((x * 900 // length + 200, y * 700 // length - 50, z * 800 // length),)


ramp = [(max(min(at * 150 + noise(9), 4095), 0), at * 110) for at in range(30)]


def load_cell():
    weights = [(grams, celsius) for celsius in (5, 20, 40) for grams in (0, 500, 1000)]
    show(
        lambda: find("load-cell")(("counts", "°C")),
        [((420 * g + 30 * t + noise(40), t), g) for g, t in weights for _ in range(3)]
        + [((9_000_000 if at == 7 else 8000 + noise(40), 20), 20) for at in range(34)],
    )


def ellipsoid():
    show(find("ellipsoid"), [on_sphere() for _ in range(40)])


def adcs():
    show(find("adc"), ramp)
    show(find("rp2040-adc"), ramp)


def thermistor():
    show(
        lambda: find("thermistor")(unit="kohm"),
        [(329, -50), (68, -20), (27, 0), (10, 25), (3, 60), (1, 100)],
    )


def affine():
    poses = [[int(value) for value in pose] for pose in SIX_POSITIONS]
    show(find("affine"), [([value * 208 + noise(30) for value in pose], pose) for pose in poses])


def options():
    prior = show(lambda: Fit(degree=4, ranges=[(0, 4095)]), ramp)
    show(lambda: Fit(degree=4, ridge=2, prior=prior), [(100, 90), (4000, 2950)])
    show(lambda: Fit(terms="log(y) ~ 1/x + hinge(x,1000.1)", forget=0.875), ramp[2:])
    show(lambda: Fit(weighted=True), [(x, y, 1 + x % 3) for x, y in ramp])
    timestamps = show(Fit, [(1_800_000_001 + at, 16_777_217 + 2 * at) for at in range(5)])
    exact = array("q", (0,))
    timestamps.predict_into(1_800_000_002, exact)
    print(exact[0])
