"""Noise that carries over from one row to the next, and so averages out far more slowly."""

import numpy as np

from calfit_host.arrays import Floats

_FEWEST_ROWS = 30
_EVIDENCE = 7  # by how much the log-likelihood must beat that of independent noise
_SHARES = (1, 0.9, 0.7, 0.5, 0.3, 0.15, 0.05)  # of the variance that is slow


def covariance(design: Floats, residuals: Floats) -> Floats | None:
    """Of designᵀ noise, or None if the noise looks independent.

    The noise is taken as white plus first-order autoregressive, which the cosine transform all
    but diagonalises. The result is averaged over that model's parameters, each weighted by its
    restricted likelihood, which allows for the slow noise that the fit itself has absorbed.
    """
    count, scale = len(residuals), np.abs(residuals).max()
    if count < _FEWEST_ROWS + design.shape[1] or not scale:
        return None
    residuals = residuals / scale
    if residuals[1:] @ residuals[:-1] < 2 * (residuals @ residuals) / np.sqrt(count):
        return None
    table = _cosine_transform(np.column_stack([design, residuals]))
    basis = np.linalg.qr(table[:, :-1][:, design.any(axis=0)])[0]
    system, cosines = (
        np.column_stack([basis, table[:, -1]]),
        np.cos(np.pi * np.arange(count) / count),
    )

    def tried(spectrum: Floats) -> tuple[float, Floats]:
        pivots = np.abs(np.diag(np.linalg.qr(system / np.sqrt(spectrum)[:, None], mode="r")))
        freedom = count - basis.shape[1]
        likelihood = (
            -np.log(spectrum).sum() / 2 - np.log(pivots[:-1]).sum() - freedom * np.log(pivots[-1])
        )
        return likelihood, spectrum * pivots[-1] ** 2 / freedom

    trials = [
        tried(1 - share + share * (1 - carry**2) / (1 - 2 * carry * cosines + carry**2))
        for carry in 1 - np.geomspace(0.8, 4 / max(count, 100), 14)
        for share in _SHARES
    ]
    likelihoods = np.array([likelihood for likelihood, _ in trials])
    if likelihoods.max() < tried(np.ones(count))[0] + _EVIDENCE:
        return None
    weights = np.exp(likelihoods - likelihoods.max())
    spectrum = np.average([spectrum for _, spectrum in trials], axis=0, weights=weights)
    return np.asarray(scale**2 * (table[:, :-1].T * spectrum) @ table[:, :-1])


def _cosine_transform(columns: Floats) -> Floats:
    """Orthonormal."""
    count = len(columns)
    mirrored = np.fft.rfft(np.vstack([columns, columns[::-1]]), axis=0)[:count]
    result = (mirrored * np.exp(-0.5j * np.pi * np.arange(count) / count)[:, None]).real
    result[0] /= np.sqrt(2)
    return np.asarray(result / np.sqrt(2 * count))
