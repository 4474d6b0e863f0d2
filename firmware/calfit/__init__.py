"""Least-squares sensor calibration, in double precision and without the heap."""

if False:
    from calfit.errors import CalibrationError as CalibrationError
    from calfit.fit import Fit as Fit
    from calfit.model import Model as Model
    from calfit.points import PointFit as PointFit

__version__ = "0.2.0"

# The module that holds each name. MicroPython asks here for `from calfit import named` too.
_EXPORTS = {
    "CalibrationError": "errors",
    "Fit": "fit",
    "Model": "model",
    "PointFit": "points",
    "bench": "bench",
    "kernel": "kernel",
    "named": "named",
    "recipes": "recipes",
    "robust": "robust",
}


def __getattr__(name: str) -> object:
    """Import on first use, so that a board which only predicts never loads the fitting code."""
    if name not in _EXPORTS:
        raise AttributeError("calfit has no " + name)
    module = __import__("calfit." + _EXPORTS[name], None, None, (name,))
    return module if name == _EXPORTS[name] else getattr(module, name)
