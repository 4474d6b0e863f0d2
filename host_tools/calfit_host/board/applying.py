"""Applying a finished calibration to a log: finding its columns there, and predicting."""

import argparse
from array import array

import numpy as np

from calfit import Model
from calfit_host import logs
from calfit_host.arrays import Floats
from calfit_host.board import session_log
from calfit_host.errors import UserError
from calfit_host.logs.columns import find_columns
from calfit_host.logs.log import Log, read_log
from calfit_host.logs.rows import SEPARATORS
from calfit_host.logs.samples import Samples
from calfit_host.logs.source import Source


def samples_for(
    model: Model, args: argparse.Namespace, source: Source, has_output: bool
) -> Samples:
    """Columns are those the user names, else those named as in the calibration, else by order."""
    inputs, outputs = model.basis.inputs, model.basis.outputs
    if session_log.is_session_log(source):
        samples = session_log.read(source).samples(source)
    else:
        log = read_log(
            source,
            separator=SEPARATORS.get(args.separator),
            header_line=args.header,
            sheet=args.sheet,
        )
        chosen = argparse.Namespace(**vars(args))
        if args.x is None and not args.wide:
            chosen.x = _positions(log, inputs, "-x")
        if args.y is None and has_output and not (args.wide or args.label or args.y_log):
            chosen.y = _positions(log, outputs, "-y")
        samples = logs.samples_from(chosen, source, has_output=has_output)
    _require_count(samples.inputs, inputs, "-x")
    if has_output:
        _require_count(samples.outputs, outputs, "-y")
    return samples


def _positions(log: Log, names: list[str], option: str) -> list[int] | None:
    found = [_position(log, name) for name in names]
    if any(found) and not all(found):
        raise UserError(
            f"{log.name} has no column {names[found.index(0)]!r}, which the calibration uses: "
            f"give the columns for {', '.join(names)} with {option}"
        )
    return found if all(found) else None


def _position(log: Log, name: str) -> int:
    try:
        return 0 if name.isdecimal() else find_columns(log, [name])[0].index + 1
    except UserError:
        return 0


def _require_count(columns: tuple[str, ...], names: list[str], option: str) -> None:
    if len(columns) != len(names):
        raise UserError(
            f"the calibration needs {', '.join(names)} and the log offers "
            f"{', '.join(columns) or 'nothing'}: choose the columns with {option}"
        )


def predictions(model: Model, x: Floats) -> Floats:
    """The library's own, so a board gives the same bits. NaN where the model has no value."""
    predicted = np.full((len(x), len(model.basis.outputs)), np.nan)
    out = array("d", bytes(8 * predicted.shape[1]))
    for number, row in enumerate(x.tolist()):
        if model.predict_into(row, out):
            predicted[number] = out
    return predicted
