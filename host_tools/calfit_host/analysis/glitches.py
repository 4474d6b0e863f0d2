"""Finds the glitches of an ellipsoid's log that lie among its good readings. Only a shape can show
those, and the library has none until it has taken them in.
"""

import numpy as np

from calfit_host.arrays import Floats, Ints, Mask

_FEWEST = 24  # readings
_STUDIED = 1000
_TRIES = 200
_GRID = {2: 128, 3: 16}  # cells across, by the number of axes: a circle meets fewer than a sphere
_WILD = 12  # times the median miss, or 8 standard deviations
_CLOUD = 0.3  # the median miss over the radius squared, where lengths spread by over a fifth


@np.errstate(all="ignore")
def off_the_ellipsoid(x: Floats) -> Mask:
    """Of the quadrics through a few readings picked at random, the one with the least misses
    is the judge. It names nothing unless three quarters of the readings lie close to it, and
    in a shell: to the cloud of a long rest, the turns that follow would all be glitches.
    """
    none = np.zeros(len(x), dtype=bool)
    axes = x.shape[1]
    if axes not in _GRID or len(x) < _FEWEST:
        return none
    low, high = np.quantile(x, [0.15, 0.85], axis=0)
    u = np.clip(np.nan_to_num((x - (low + high) / 2) / np.max(high - low)), -100, 100)
    squares = u * u
    products = (u * np.roll(u, 1, axis=1))[:, : axes * (axes - 1) // 2]
    terms = np.column_stack([u, products, np.diff(squares), np.ones(len(u))])
    lengths = squares.sum(axis=1)

    def misses(fitted: Ints, at: Ints | slice = slice(None)) -> Floats:
        quadric = np.linalg.lstsq(terms[fitted], lengths[fitted], rcond=None)[0]
        return np.asarray(np.abs(terms[at] @ quadric - lengths[at]))

    # A board at rest repeats itself, so it counts once.
    apart = np.unique(np.rint(_GRID[axes] * u), axis=0, return_index=True)[1]
    if len(apart) < _FEWEST:
        return none
    rng = np.random.default_rng(0)
    studied = rng.permutation(apart)[:_STUDIED]
    picks = (rng.choice(studied, 4 * axes, replace=False) for _ in range(_TRIES))
    kept = min(picks, key=lambda pick: np.quantile(misses(pick, studied), 0.7))
    for _ in range(3):
        found = misses(kept)
        limit = max(_WILD * np.median(found[studied]), 1 / 32)
        kept = studied[found[studied] <= limit]
    if len(kept) < 0.75 * len(studied) or np.median(found[kept]) > _CLOUD * u[kept].var(0).sum():
        return none
    return np.asarray(found > limit)
