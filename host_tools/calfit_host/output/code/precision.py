"""What exported code loses in float32, found by taking its steps in float32."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from calfit_host.analysis.curve import OPERATIONS, Curve, is_bounded, probes
from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.output.code.prediction import Number, Prediction, Ranges, Value

FLOAT32_ENOUGH = 1e-5  # of the outputs' span
_OPERATIONS: dict[str, Callable[..., Any]] = {
    **OPERATIONS,
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "if": np.where,
}


@np.errstate(all="ignore")
def float32_error(prediction: Prediction, curve: Curve, ranges: Ranges) -> float | None:
    """The worst that is found, as a share of the outputs' span. Unknown without a range."""
    if not is_bounded(ranges):
        return None
    counted = [low.is_integer() and high.is_integer() and high - low > 255 for low, high in ranges]
    x = np.where(counted, np.rint(probes(ranges)), probes(ranges))  # float32 holds 24-bit counts
    x = x[np.isfinite(curve.predict(x)).all(axis=1)]
    if not len(x):
        raise UserError("the calibration has no value anywhere in its range")
    errors = np.abs(_in_float32(prediction, x) - curve.net(x)).max(axis=0)
    gross = curve.gross(x)
    spans = [np.ptp(column) or abs(column[0]) or 1 for column in gross.T]
    worst = float(np.max(errors / spans))
    return worst if math.isfinite(worst) else math.inf


def _in_float32(prediction: Prediction, x: Floats) -> Floats:
    numbers = {field: values.astype(np.float32) for field, values in prediction.numbers.items()}
    known: dict[int | str, Any] = dict(enumerate(x.T.astype(np.float32)))
    if prediction.is_table:
        low = np.searchsorted(numbers["readings"][1:-1], known[0], "right")
        known |= {"low": low, "high": low + 1}

    def result(value: Value) -> Any:
        match value:
            case float():
                return np.float32(value)
            case Number(field, index):
                return numbers[field][known[index] if isinstance(index, str) else index]
            case tuple():
                return _OPERATIONS[value[0]](*map(result, value[1:]))
        return known[value]

    for name, value in prediction.steps:
        known[name] = result(value)
    defined = np.isfinite(np.broadcast_arrays(*map(result, prediction.checked))).all(axis=0)
    return np.where(defined, [*map(result, prediction.outputs)], np.nan).T
