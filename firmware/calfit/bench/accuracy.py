"""How far a calibration is from its reference points, and how far is too far."""

from array import array

if False:
    from collections.abc import Sequence

    from calfit import Model


def errors_at(model: "Model", x: "Sequence[float]", y: "Sequence[float]") -> list[float]:
    """Prediction minus reference, and infinite where the model has no value."""
    out = array("d", bytes(8 * len(y)))
    if not model.predict_into(x, out):
        return [float("inf")] * len(y)
    return [predicted - reference for predicted, reference in zip(out, y)]


def default_tolerance(references: "Sequence[Sequence[float]]") -> float:
    """A twentieth of their span. More than that is a mix-up of references, not noise."""
    return float(max(max(axis) - min(axis) for axis in zip(*references))) / 20
