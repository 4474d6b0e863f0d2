"""Calibrates a platform with the heap locked, saving and loading it in mid-point."""

import gc

from micropython import heap_lock, heap_unlock

from calfit import Fit
from calfit.recipes.load_cell import LoadCell


def calibrate(cells, climates=(), **options):
    fit = LoadCell(cells + bool(climates), cells=cells, **options)
    for celsius in climates or (0,):
        for place in range(cells + 3):
            shares = [(place > 0) + cells * (place == at + 1) for at in range(cells)]
            grams = 100 * sum(shares)
            for count in range(12):
                x = [
                    30 * celsius + 100 * (20 + at) * share + (count + at) * 7 % 12
                    for at, share in enumerate(shares)
                ] + [celsius] * bool(climates)
                heap_lock()
                fit.add(x, grams)
                heap_unlock()
                if (place, count) == (2, 5):
                    fit.save("corners.fit")
                    fit = None
                    gc.collect()
                    fit = Fit.load("corners.fit")
    model = fit.solve()
    model.save("corners.cal")
    print([round(gain, 1) for gain in LoadCell.parameters(model)["counts_per_unit"]])
