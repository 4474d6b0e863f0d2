"""Least-squares sensor calibration, in double precision and without the heap."""

if False:
    from calfit.fit import Fit
    from calfit.model import Model

__version__ = "0.1.0"
__all__ = ("CalibrationError", "Fit", "Model")


class CalibrationError(ValueError):
    """A fit, a setting or a file that calfit refuses. The message says why."""


def __getattr__(name: str) -> object:
    """Import on first use, so that a board which only predicts never loads the fitting code."""
    try:
        module = __import__("calfit." + name.lower(), None, None, (name,))
    except ImportError:
        raise AttributeError(name)
    # MicroPython comes here for `from calfit import submodule` too.
    return module if name.islower() else getattr(module, name)
