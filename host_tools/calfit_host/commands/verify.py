"""`calfit verify`: check a calibration bit for bit against its own log, or within a tolerance."""

import argparse
from pathlib import Path

from calfit_host import logs
from calfit_host.board import calibrations
from calfit_host.board.connection import add_port
from calfit_host.commands.batch import on_each
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.options import finite
from calfit_host.logs.source import read_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "calibration",
        nargs="?",
        help=f"{calibrations.HELP} (default: the one that a session's log ends with or names)",
    )
    parser.add_argument("log", help="the log that it was made from, or any other with --tolerance")
    add_port(parser, repeated=True)
    parser.add_argument(
        "--tolerance", metavar="T", type=finite, help="the largest error, in the output's units"
    )
    logs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    from calfit_host.analysis import verifying
    from calfit_host.logs.matching import samples_for

    source = read_source(args.log)
    if args.calibration is None and not session_log.is_session_log(source):
        raise UserError(f"{source.name} is no session's log: run `calfit verify CALIBRATION LOG`")
    if args.port and args.calibration and Path(args.calibration).suffix:
        raise UserError("--port checks the board's own calibration: give its name, not a file")

    def job(port: str | None) -> tuple[bool, str]:
        if args.calibration or port:
            model = calibrations.load(args.calibration or session_log.read(source).name, port)
        elif result := session_log.read(source).result:
            model = result
        else:
            raise UserError(f"{source.name} ends before its result: `calfit fit` can still use it")
        if args.tolerance is None and session_log.is_session_log(source):
            return verifying.bit_for_bit(model, session_log.read(source), source.name)
        samples = samples_for(model, args, source, has_output=not verifying.is_sphere(model))
        if args.tolerance is None:
            return verifying.bit_for_bit(model, samples, source.name)
        return verifying.within_tolerance(model, samples, args.tolerance)

    return on_each(args.port, job)
