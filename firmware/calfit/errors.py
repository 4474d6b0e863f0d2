"""The error that calfit raises."""


class CalibrationError(ValueError):
    """A fit, a setting or a file that calfit refuses. The message says why."""
