"""`calfit predict`: apply a calibration to a log or to the live sensor, and print CSV."""

import argparse
import csv
import math
import sys
import time
from collections.abc import Iterable, Sequence
from itertools import count

from calfit import Model
from calfit_host import logs
from calfit_host.arguments import finite, whole
from calfit_host.board import calibrations, sensor
from calfit_host.board.connection import add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.errors import UserError
from calfit_host.logs.source import read_source
from calfit_host.output.results import as_cell
from calfit_host.wording import on_lines

LIVE_INTERVAL_S = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("calibration", help=calibrations.HELP)
    parser.add_argument("log", nargs="?", help="the readings; without it, the live sensor's")
    add_port(parser)
    sensor.add_arguments(parser)
    parser.add_argument(
        "--count",
        metavar="N",
        type=whole(1, digits=9),
        help="live readings to take (default: until Ctrl-C)",
    )
    parser.add_argument(
        "--invert", metavar="Y", type=finite, nargs="+", help="print the reading that gives each"
    )
    logs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if args.log and (args.adc or args.sensor or args.count is not None):
        raise UserError("give a log, or --adc, --sensor and --count for the live sensor, not both")
    if args.invert:
        if args.log or args.adc or args.sensor:
            raise UserError("--invert takes values, and no log or sensor")
        model = calibrations.load(args.calibration, args.port)
        rows = [[model.invert(y), y] for y in args.invert]
        _write([_header(model.basis.inputs, model), *rows])
    elif args.log:
        _from_log(calibrations.load(args.calibration, args.port), args)
    else:
        _live(args)
    return 0


def _from_log(model: Model, args: argparse.Namespace) -> None:
    from calfit_host.analysis.curve import predictions
    from calfit_host.logs.matching import samples_for

    samples = samples_for(model, args, read_source(args.log), predicting=True)
    rows = list(zip(samples.lines.tolist(), samples.x.tolist(), strict=True))
    predicted = predictions(model, samples.x).tolist()
    _write([["line", *_header(samples.inputs, model)]])
    _write([line, *x, *y] for (line, x), y in zip(rows, predicted, strict=True))
    notes: list[str] = list(samples.notes)
    if outside := [line for line, x in rows if not model.in_range(x)]:
        notes.append(f"Outside the calibrated range, so less sure: {on_lines(outside)}.")
    for note in notes:
        print(note, file=sys.stderr)


def _live(args: argparse.Namespace) -> None:
    from_file = calibrations.local(args.calibration, args.port)
    with connect_to_library(args.port) as board:
        model = from_file or calibrations.fetch(board, args.calibration)
        source = sensor.Sensor(board, args)
        source.use(model)
        _write([_header(model.basis.inputs, model)])
        for number in count() if args.count is None else range(args.count):
            time.sleep(LIVE_INTERVAL_S if number else 0)
            _write([source.predict()])
            sys.stdout.flush()


def _header(inputs: Sequence[str], model: Model) -> list[str]:
    """An ellipsoid's outputs are named as its inputs are."""
    return [*inputs, *(f"{y}_calibrated" if y in inputs else y for y in model.basis.outputs)]


def _write(rows: Iterable[Iterable[object]]) -> None:
    """A cell is empty where the model has no value."""
    csv.writer(sys.stdout, lineterminator="\n").writerows(
        ["" if isinstance(cell, float) and math.isnan(cell) else as_cell(cell) for cell in row]
        for row in rows
    )
