import numpy as np


def fed(fit, x, y, weights=None):
    """The fit, after it has accepted every row."""
    rows = zip(np.asarray(x).tolist(), np.asarray(y).tolist(), strict=True)
    for at, row in enumerate(rows):
        assert fit.add(*row) if weights is None else fit.add(*row, weights[at])
    return fit


def noisy_plane(seed=0, rows=60, inputs=3, outputs=1, noise=0.5):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, inputs)) * rng.uniform(1, 5, inputs) + rng.uniform(-9, 9, inputs)
    y = x @ rng.uniform(1, 3, (inputs, outputs)) + 7 + noise * rng.normal(size=(rows, outputs))
    return x, y
