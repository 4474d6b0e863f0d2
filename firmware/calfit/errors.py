"""The error that calfit raises."""

NO_ROOM = (
    "calfit has no room: load the calibration, or make the fit, before the program takes its"
    " large buffers, and delete fits that are finished"
)


class CalibrationError(ValueError):
    """A fit, a setting or a file that calfit refuses. The message says why."""
