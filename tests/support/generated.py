"""Generated logs whose true degree is known."""

import numpy as np

from calfit_host.logs.samples import Samples

DESIGNS = ("scattered", "sweep", "levels")


def polynomial_log(design, seed):
    """120 rows with noise of about 0.3 % of the span. Returns them and their degree, 1 to 4."""
    generator = np.random.default_rng(seed)
    degree = 1 + seed % 4
    u = {
        "scattered": generator.uniform(-1, 1, 120),
        "sweep": np.linspace(-1, 1, 120),
        "levels": np.repeat(np.linspace(-1, 1, 12), 10),
    }[design]
    bends = generator.uniform(0.05, 0.12, degree - 1) * generator.choice([-1, 1], degree - 1)
    curve = np.polynomial.Polynomial([0, 1, *bends])
    noise = generator.normal(0, 0.005, 120)
    # At a level the reference is exact, and it is the reading that is noisy.
    u, y = (u + noise, curve(u)) if design == "levels" else (u, curve(u) + noise)
    x = 2048 + 2000 * u
    return Samples(x[:, None], y[:, None], ("x",), ("y",), np.arange(2, 122)), degree
