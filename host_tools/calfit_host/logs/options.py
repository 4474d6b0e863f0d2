"""The command-line options that every command which reads a log shares."""

import argparse
import json
import re
from typing import TYPE_CHECKING, Any

from calfit_host.arguments import finite, whole
from calfit_host.errors import UserError
from calfit_host.logs.rows import SEPARATORS

if TYPE_CHECKING:
    from calfit_host.logs.log import Log
    from calfit_host.logs.samples import Samples
    from calfit_host.logs.source import Source

_DECIMAL_MARKS = {"point": ".", "comma": ","}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The command adds the log's own argument, since for some it is optional."""
    add = parser.add_argument_group("reading the log").add_argument
    add("-x", metavar="COLS", help="input columns: names or positions from 1, between commas")
    add("-y", metavar="COLS", help="output columns (default: the last column of numbers)")
    add("--weights", metavar="COL", help="column of sample weights")
    add(
        "--missing",
        metavar="CODE",
        action="append",
        default=[],
        help="a value that stands for a missing one, such as -200; may be repeated",
    )
    add(
        "--label",
        metavar="NAME=VALUES",
        type=_label,
        action="append",
        help="the references for rows with this label, such as x_up=9.81,0,0; may be repeated",
    )
    add("--y-log", metavar="FILE", help="take the outputs from this log, row for row")
    add("--wide", action="store_true", help="each column is headed by its reference: 0g, 100g")
    add("--y-scale", metavar="K", type=finite, default=1.0, help="multiply the outputs by K")
    add("--lines", metavar="A-B", type=_line_range, help="use only these lines: 2-337, or 338-")
    add(
        "--header",
        metavar="LINE",
        type=whole(0, digits=9),
        help="the line that names the columns; 0 for none",
    )
    add("--separator", choices=SEPARATORS, help="what lies between cells (default: detected)")
    add("--decimal", choices=_DECIMAL_MARKS, help="the decimal mark (default: detected)")
    add("--sheet", metavar="NAME", help="a workbook's sheet (default: the first in use)")
    add("--table", metavar="WHICH", help="one of several tables: its number, title or a heading")


def log_from(args: argparse.Namespace, source: "Source") -> "Log":
    from calfit_host.logs.log import read_log

    return read_log(
        source,
        separator=SEPARATORS.get(args.separator),
        decimal=_DECIMAL_MARKS.get(args.decimal),
        header_line=args.header,
        sheet=args.sheet,
        table=args.table,
        lines=args.lines,
    )


def samples_from(args: argparse.Namespace, source: "Source", *, has_output: bool) -> "Samples":
    square = getattr(args, "recipe", None) == "affine"
    return samples_in(log_from(args, source), args, has_output, square)


def samples_in(log: "Log", args: argparse.Namespace, has_output: bool, square: bool) -> "Samples":
    from calfit_host.logs.log import read_log
    from calfit_host.logs.selection import select_samples
    from calfit_host.progress import progress_bar

    labels = None if args.label is None else dict(args.label)
    if labels is not None and len(labels) < len(args.label):
        raise UserError("a --label is given twice; give each once")
    decimal = _DECIMAL_MARKS.get(args.decimal)
    with progress_bar("Reading") as progress:
        return select_samples(
            log,
            args.x,
            args.y,
            weights=args.weights,
            missing=args.missing,
            labels=labels,
            y_log=read_log(args.y_log, decimal=decimal, lines=args.lines) if args.y_log else None,
            wide=args.wide,
            y_scale=args.y_scale,
            has_output=has_output,
            square=square,
            progress=progress,
        )


def given_options(args: argparse.Namespace) -> list[str]:
    """Those of these options that the user gave, each as one word such as `--missing=-200`."""
    words = []
    for name, value in _given(args).items():
        flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
        for item in value if isinstance(value, list) else [value]:
            words.append(flag if item is True else f"{flag}={_as_typed(item)}")
    return words


def options_note(args: argparse.Namespace) -> str:
    """For a calibration to keep. It names no file, since it travels to other machines."""
    return json.dumps([word for word in given_options(args) if not word.startswith("--y-log")])


def keywords_note(keywords: dict[str, Any]) -> str:
    """The same note, from the keywords of the Python API."""
    args = _parsed([])
    marks = {"separator": SEPARATORS, "decimal": _DECIMAL_MARKS}
    for name, value in keywords.items():
        if value is None:
            continue
        if name in marks:
            value = next((word for word, mark in marks[name].items() if mark == value), None)
        elif name in ("x", "y") and not isinstance(value, str | int):
            value = ",".join(map(str, value))
        elif name in ("labels", "missing"):
            value = list(value.items() if name == "labels" else value)
        setattr(args, {"header_line": "header", "labels": "label"}.get(name, name), value)
    return options_note(args)


def with_noted_options(
    args: argparse.Namespace, note: str, same_log: bool, predicting: bool
) -> argparse.Namespace:
    """Fills in what the user left out. Only the missing-value codes hold for another log, and
    for a prediction from the same one, only those and the table.
    """
    try:
        noted = _given(_parsed([str(word) for word in json.loads(note or "[]")]))
    except (ValueError, TypeError, argparse.ArgumentError):
        noted = {}
    kept = ("missing", "sheet", "table") if same_log else ("missing",)
    usable = {name: noted[name] for name in noted if name in kept or (same_log and not predicting)}
    usable.pop("y_log", None)
    return argparse.Namespace(**vars(args) | usable | _given(args))


def _parsed(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, exit_on_error=False)
    add_arguments(parser)
    return parser.parse_known_args(words)[0]


def _given(args: argparse.Namespace) -> dict[str, object]:
    defaults = vars(_parsed([])).items()
    return {
        name: getattr(args, name) for name, default in defaults if getattr(args, name) != default
    }


def _as_typed(value: object) -> str:
    if isinstance(value, range):
        return f"{value.start}-{value.stop - 1}"
    if isinstance(value, tuple):
        return f"{value[0]}={','.join(map(str, value[1]))}"
    return str(value)


def _label(text: str) -> tuple[str, tuple[float, ...]]:
    name, _, values = text.rpartition("=")
    if not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form x_up=9.81,0,0")
    return name, tuple(map(finite, values.split(",")))


def _line_range(text: str) -> range:
    match = re.fullmatch(r"(\d{0,10})-(\d{0,10})", text)
    if not (lines := match and range(int(match[1] or 1), int(match[2] or 2**31) + 1)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a range such as 2-337, or 338-")
    return lines
