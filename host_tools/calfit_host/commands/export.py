"""`calfit export`: a calibration as C, MicroPython or JSON."""

import argparse
import json
import re
import sys
from pathlib import Path

from calfit import Model, saving
from calfit_host.board import calibrations
from calfit_host.board.connection import add_port
from calfit_host.errors import UserError
from calfit_host.output.files import EXPORT, require_replaceable

_FORMATS = {".h": "c", ".hpp": "c", ".c": "c", ".py": "micropython", ".json": "json"}
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("calibration", metavar="CALIBRATION", help=calibrations.HELP)
    add("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    add(
        "--format",
        choices=("c", "micropython", "json"),
        help="default: by FILE's extension (.h, .py, .json), or else c",
    )
    add("--name", help="what the C functions' names start with (default: the calibration's name)")
    add("--double", action="store_true", help="C in double even where float would do")
    add_port(parser)


def run(args: argparse.Namespace) -> int:
    if args.output:
        require_replaceable(args.output, EXPORT, [args.calibration])
    text = _exported(calibrations.load(args.calibration, args.port), args)
    if args.output:
        saving.write(args.output, text.encode())
    else:
        sys.stdout.write(text)
    return 0


def _exported(model: Model, args: argparse.Namespace) -> str:
    from calfit_host.analysis.assessment import assess_model
    from calfit_host.analysis.cells import Cells
    from calfit_host.analysis.curve import Curve, is_bounded
    from calfit_host.output import code
    from calfit_host.output.summary import as_json

    curve, cells = Curve.of(model), Cells(model)
    ranges, bounds = cells.ranges, cells.bounds
    kind = args.format or _FORMATS.get(Path(args.output or "").suffix.lower(), "c")
    if kind == "json":
        content = {
            "generator": code.MARK,
            **as_json(assess_model(model)),
            "shifted": None if model.basis.knots else curve.plain(),
        }
        return json.dumps(content, indent=2) + "\n"
    error = code.float32_error(curve, ranges)
    needs_double = error > code.FLOAT32_ENOUGH
    if needs_double and is_bounded(ranges):
        remedy = "the header uses double" if kind == "c" else "pass whole readings as int"
        print(f"calfit: float32 may err by {error:.0e} of the span here: {remedy}", file=sys.stderr)
    if kind == "c":
        return code.c_header(curve, ranges, bounds, _c_name(args), args.double or needs_double)
    return code.python_module(curve, ranges, bounds)


def _c_name(args: argparse.Namespace) -> str:
    if args.name is None:
        stem = re.sub(r"[-. ]", "_", Path(args.calibration).stem)
        return stem if _IDENTIFIER.fullmatch(stem) else "calibration"
    if not _IDENTIFIER.fullmatch(args.name):
        raise UserError(f"{args.name!r} cannot start a C name; use letters, digits and _")
    return str(args.name)
