"""Finds a finished calibration's columns in a log."""

import argparse

from calfit import Model
from calfit_host.errors import UserError
from calfit_host.logs import session_log, thermistor
from calfit_host.logs.columns import find_columns
from calfit_host.logs.log import Log
from calfit_host.logs.options import log_from, samples_in, with_noted_options
from calfit_host.logs.samples import Samples
from calfit_host.logs.source import Source


def samples_for(
    model: Model, args: argparse.Namespace, source: Source, predicting: bool = False
) -> Samples:
    """Columns are those the user names, else those named as in the calibration, else by order."""
    inputs, outputs = model.basis.inputs, model.basis.outputs
    has_output = not predicting and model.basis.recipe != "ellipsoid"
    if session_log.is_session_log(source):
        samples = session_log.read(source).samples(source)
    else:
        same_log = model.notes.get("log_sha256") == source.sha256
        args = with_noted_options(args, model.notes.get("log_options", ""), same_log, predicting)
        log = log_from(args, source)
        if args.x is None and not args.wide:
            args.x = _positions(log, inputs, "-x")
        if args.y is None and has_output and not (args.wide or args.label or args.y_log):
            args.y = _positions(log, outputs, "-y")
        samples = samples_in(log, args, has_output, square=len(inputs) == len(outputs))
    _require_count(samples.inputs, inputs, "-x")
    if has_output:
        _require_count(samples.outputs, outputs, "-y")
    if model.basis.recipe == "thermistor":
        return thermistor.in_recipe_units(samples, thermistor.unit_of(model), calibrated=True)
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
