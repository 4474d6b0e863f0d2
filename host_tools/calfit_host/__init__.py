"""Host tools for calfit. The names here are the Python API; docs/host-api.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING

from calfit_host.errors import UserError

if TYPE_CHECKING:
    from calfit_host.api import assert_close, compare, fit, read_samples
    from calfit_host.estimator import Regressor

__all__ = ["Regressor", "UserError", "assert_close", "compare", "fit", "read_samples"]


def __getattr__(name: str) -> object:
    """Imports on first use, since `calfit --help` must not wait for numpy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"{__name__}.{'estimator' if name == 'Regressor' else 'api'}"), name
    )
