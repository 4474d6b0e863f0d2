"""Proof that a newly installed library works on this chip."""

import calfit


def fit_a_line() -> str:
    """Fit y = 2x + 1, and return the library's version if that comes out right."""
    fit = calfit.Fit(inputs=1, outputs=1, degree=1)
    for x in (0, 1, 2, 3):
        fit.add(x, 2 * x + 1)
    intercept, slope = fit.solve().coefficients()[0]
    if abs(intercept - 1) + abs(slope - 2) > 1e-6:
        raise calfit.CalibrationError("the library fits y = 2x + 1 wrongly on this MicroPython")
    return calfit.__version__
