"""`calfit verify`: check a calibration against its own log, another log, or the live sensor."""

import argparse
from pathlib import Path

from calfit import named
from calfit_host import logs
from calfit_host.arguments import above_zero
from calfit_host.board import calibrations, sensor
from calfit_host.board.connection import add_port
from calfit_host.commands import prompts
from calfit_host.commands.batch import on_each
from calfit_host.commands.checking import check_live
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.source import read_source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "calibration",
        nargs="?",
        help=f"{calibrations.HELP} (default: the one that a session's log ends with or names)",
    )
    parser.add_argument(
        "log",
        help="the log that it was made from, or any other with --tolerance; "
        "a calibration alone is checked against the live sensor",
    )
    add_port(parser, repeated=True)
    parser.add_argument(
        "--tolerance", metavar="T", type=above_zero, help="the largest error, in the output's units"
    )
    sensor.add_arguments(parser)
    prompts.add_arguments(parser)
    logs.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    live = args.adc or args.sensor or args.references
    if live and args.calibration:
        raise UserError("give a log or the live sensor to check against, not both")
    alone = args.log  # the one name given, if there is no other
    if not (live or (not args.calibration and named.is_name(alone) and not Path(alone).exists())):
        return _against_a_log(args)
    if args.port and len(args.port) > 1:
        raise UserError("a live check takes one --port: run it once for each board")
    return check_live(alone, args.port and args.port[0], args)


def _against_a_log(args: argparse.Namespace) -> int:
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
        samples = samples_for(model, args, source)
        if args.tolerance is None:
            return verifying.bit_for_bit(model, samples, source.name)
        return verifying.within_tolerance(model, samples, args.tolerance)

    return on_each(args.port, job)
