"""Calibrating at the bench: steady readings, guided sessions, and the log that they print."""

from calfit.programs import load_kernel_early

load_kernel_early()
