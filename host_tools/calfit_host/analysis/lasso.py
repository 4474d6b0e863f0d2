"""The sets of terms that the lasso keeps as its penalty weakens."""

import numpy as np

from calfit_host.analysis.linear import Triangle

_PENALTIES = np.geomspace(1, 1e-6, 120)  # as shares of the one that keeps nothing
_MOST_STEPS = 20_000


def lasso_path(triangle: Triangle) -> list[tuple[int, ...]]:
    """The distinct sets, smallest first. Several outputs keep or drop a term together.

    All penalties are solved side by side, by accelerated proximal gradient descent: powers of
    one input are too alike for coordinate descent.
    """
    terms, outputs, _ = triangle.standardised
    gram = terms.T @ terms
    moments = terms.T @ outputs / np.maximum(np.linalg.norm(outputs, axis=0), 1e-300)
    step = 1 / max(float(np.linalg.norm(gram, 2)), 1)
    cuts = step * np.linalg.norm(moments, axis=1).max() * _PENALTIES[:, None, None]
    slopes = ahead = np.zeros((len(_PENALTIES), *moments.shape))
    for count in range(_MOST_STEPS):
        moved = ahead - step * (gram @ ahead - moments)
        sizes = np.linalg.norm(moved, axis=2, keepdims=True)
        shrunk = moved * np.maximum(sizes - cuts, 0) / np.maximum(sizes, 1e-300)
        if np.abs(shrunk - ahead).max() < 1e-11:
            break
        slopes, ahead = shrunk, shrunk + count / (count + 3) * (shrunk - slopes)
    sets = {tuple(np.flatnonzero(found.any(axis=1)).tolist()) for found in slopes}
    return sorted(sets - {()}, key=lambda kept: (len(kept), kept))
