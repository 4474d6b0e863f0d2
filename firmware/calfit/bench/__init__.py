"""Calibrating at the bench: steady readings, guided sessions, and the log that they print."""
