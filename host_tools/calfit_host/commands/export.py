"""`calfit export`: a calibration as code for another platform, as a blob for EEPROM, or as JSON."""

import argparse
import json
import re
import sys
from pathlib import Path

from calfit import Model, saving
from calfit.terms import MOST_KNOTS
from calfit_host.board import calibrations
from calfit_host.board.connection import add_port
from calfit_host.errors import UserError
from calfit_host.output.files import EXPORT, require_replaceable

_FORMATS = {  # and their extensions
    "c": ".h .hpp .c",
    "arduino": ".ino",
    "blob": ".bin",
    "blob-text": ".blob",
    "esphome": ".yaml .yml",
    "micropython": ".py",
    "json": ".json",
}
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_FLOAT32_USELESS = 0.01  # of the outputs' span


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("calibration", metavar="CALIBRATION", help=calibrations.HELP)
    add("-o", "--output", metavar="FILE", help="where to write (default: standard output)")
    extensions = ", ".join(each.split()[0] for each in _FORMATS.values())
    add(
        "--format", choices=_FORMATS, help=f"default: by FILE's extension ({extensions}), or else c"
    )
    add(
        "--name",
        help="what the C names start with (default: the calibration's name; with --struct, the"
        " word calibration)",
    )
    add(
        "--struct",
        action="store_true",
        help="C or Arduino code that many boards share, and that loads each one's blob",
    )
    add(
        "--points",
        type=int,
        metavar="N",
        help="room for a table of N points, in a struct and a blob",
    )
    precision = parser.add_mutually_exclusive_group().add_argument
    for real, where in (("double", "float would do"), ("float", "that loses precision")):
        text = f"compute in {real} even where {where}"
        precision(f"--{real}", dest="precision", action="store_const", const=real, help=text)
    add(
        "--ids",
        metavar="ID,ID",
        help="the ESPHome id of each input's sensor, with x for the one that the filter is under",
    )
    add_port(parser)


def run(args: argparse.Namespace) -> int:
    from calfit_host.output.code.blob import MAGIC

    kind = _format(args)
    if args.output:
        require_replaceable(args.output, EXPORT + b"|" + MAGIC, [args.calibration])
    exported = _exported(calibrations.load(args.calibration, args.port), kind, args)
    if args.output:
        saving.write(args.output, exported if isinstance(exported, bytes) else exported.encode())
    else:
        print(exported, end="")
    return 0


def _format(args: argparse.Namespace) -> str:
    suffix = Path(args.output or "").suffix.lower()
    kind = args.format or next((kind for kind in _FORMATS if suffix in _FORMATS[kind].split()), "c")
    if args.struct and kind in ("esphome", "micropython", "json"):
        raise UserError(f"--struct is for C and Arduino, not for the format {kind}")
    if args.ids is not None and kind != "esphome":
        raise UserError(f"--ids is for ESPHome, not for the format {kind}")
    if kind == "blob" and not args.output:
        raise UserError("a blob is binary: give -o FILE, or --format blob-text")
    return kind


def _exported(model: Model, kind: str, args: argparse.Namespace) -> str | bytes:
    from calfit_host.output.code import sources

    if kind == "json":
        return _json(model, sources.MARK)
    apart = args.struct or kind.startswith("blob")
    export = sources.Export(model, apart, args.precision, _points(model, apart, args.points))
    exported: str | bytes
    match kind:
        case "c" | "arduino":
            exported = sources.c_source(export, _c_name(args), sketch=kind == "arduino")
        case "blob":
            exported = export.blob.to_bytes()
        case "blob-text":
            exported = sources.blob_text(export)
        case "esphome":
            exported = sources.esphome_yaml(export, _ids(args.ids))
        case _:
            exported = sources.python_module(export)
    if export.float32_falls_short:
        _caution(export.float32_error or 0, kind, args)
    return exported


def _json(model: Model, generator: str) -> str:
    from calfit_host.analysis.assessment import assess_model
    from calfit_host.analysis.curve import Curve
    from calfit_host.output.summary import as_json

    content = {
        "generator": generator,
        **as_json(assess_model(model)),
        "shifted": None if model.basis.knots else Curve.of(model).plain(),
    }
    return json.dumps(content, indent=2) + "\n"


def _caution(error: float, kind: str, args: argparse.Namespace) -> None:
    loss = f"may err by {error:.0e} of the span" if error < 1 else "cannot hold the numbers"
    if kind == "micropython":
        remedy = "pass whole readings as int"
    elif args.precision == "float":
        if error > _FLOAT32_USELESS:
            raise UserError(f"float32 {loss} here: leave out --float")
        remedy = "--float accepts that"
    elif kind == "esphome":
        remedy = "the lambda uses double, but ESPHome rounds every sensor's value to float32"
    else:
        remedy = "the code uses double, and refuses a chip where that has 32 bits, such as an AVR"
    print(f"calfit: float32 {loss} here: {remedy}", file=sys.stderr)


def _points(model: Model, apart: bool, points: int | None) -> int:
    if points is None:
        return 0
    knots = model.basis.knots
    if not (knots and apart):
        raise UserError("--points is for a table, exported with --struct or as a blob")
    if not knots <= points <= MOST_KNOTS:
        raise UserError(f"this table has {knots} points: --points takes {knots} to {MOST_KNOTS}")
    return points


def _c_name(args: argparse.Namespace) -> str:
    """Shared code is not named after one board's file."""
    if args.name is None:
        stem = re.sub(r"[-. ]", "_", Path(args.calibration).stem)
        return stem if _IDENTIFIER.fullmatch(stem) and not args.struct else "calibration"
    if not _IDENTIFIER.fullmatch(args.name):
        raise UserError(f"{args.name!r} cannot start a C name; use letters, digits and _")
    return str(args.name)


def _ids(text: str | None) -> list[str] | None:
    if text is None:
        return None
    ids = [each.strip() for each in text.split(",")]
    for each in ids:
        if not _IDENTIFIER.fullmatch(each.lstrip("_")):
            raise UserError(f"{each!r} is no ESPHome id; use letters, digits and _")
    return ids
