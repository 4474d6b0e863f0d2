"""Saving a calibration under a name."""

from calfit import Model, named


def store(name: str, data: bytes) -> bytes:
    """Save only what this board can load, and return what then loads."""
    Model.from_bytes(data)
    named.replace(name, data)
    return named.load(name).to_bytes()
