"""Least-squares sensor calibration, in double precision and without the heap."""

import sys

if False:
    from calfit.fit import Fit as Fit
    from calfit.model import Model as Model

__version__ = "0.1.0"


class CalibrationError(ValueError):
    """A fit, a setting or a file that calfit refuses. The message says why."""


def release(*names: str) -> None:
    """On a board, give back the RAM of modules that have done their work of building programs."""
    for name in names if sys.implementation.name == "micropython" else ():
        if sys.modules.pop("calfit." + name, None):
            package, module = ("calfit." + name).rsplit(".", 1)
            delattr(sys.modules[package], module)


def __getattr__(name: str) -> object:
    """Import on first use, so that a board which only predicts never loads the fitting code."""
    try:
        module = __import__("calfit." + name.lower(), None, None, (name,))
    except ImportError:
        raise AttributeError(name)
    # MicroPython comes here for `from calfit import submodule` too.
    return module if name.islower() else getattr(module, name)
