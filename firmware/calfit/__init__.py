"""Least-squares sensor calibration, in double precision and without the heap."""

from calfit.errors import CalibrationError

__version__ = "0.1.0"
