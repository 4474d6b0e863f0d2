"""The `calfit` command: picks a subcommand, runs it, and turns errors into one line."""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

import calfit
from calfit_host.errors import UserError

COMMANDS = {
    "demo": "calibrate a generated load-cell log on a simulated board",
    "fit": "fit a calibration to a log, on the host or on a board",
    "session": "calibrate a live sensor, typing each reference value",
    "results": "summarise a production line's results: yield, spread and outliers",
    "verify": "check a calibration against a log or the live sensor",
    "predict": "apply a calibration to a log or to the live sensor",
    "tare": "set the zero of a calibration on a board",
    "show": "print a calibration, or list those on a board",
    "export": "write a calibration as C, Arduino, ESPHome, MicroPython or JSON",
    "push": "copy a calibration to a board",
    "pull": "copy a calibration from a board",
    "flash": "install the library, and MicroPython if asked, on a board",
    "boards": "list the attached boards",
}


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Only the chosen command is imported, which keeps `--help` quick."""
    parser = argparse.ArgumentParser(
        prog="calfit", description="Least-squares sensor calibration on the microcontroller."
    )
    parser.add_argument("--version", action="version", version=f"calfit {calfit.__version__}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"calfit_host.commands.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small. On a busy machine, BLAS threads wait on each other for far longer.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would give a file or a pipe its code page, which lacks most characters.
        encoding = sys.stdout.encoding if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        args = build_parser(words[0] if words else None).parse_args(words)
        return int(args.run(args))
    except (UserError, calfit.CalibrationError) as error:
        print(f"calfit: {error}", file=sys.stderr)
    except BrokenPipeError:
        sys.stderr.close()  # the reader has gone, as `head` does: nothing is left to say
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"calfit: {place}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        print("calfit: interrupted", file=sys.stderr)
        return 130
    return 1
