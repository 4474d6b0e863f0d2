"""`calfit fit`: read a log, fit it, verify the result, and show it."""

import argparse
import json
from contextlib import nullcontext, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from calfit import CalibrationError, Model, PointFit
from calfit_host import logs
from calfit_host.analysis.settings import Settings
from calfit_host.arguments import above_zero, count, finite
from calfit_host.board import calibrations, remote
from calfit_host.board.connection import Board, add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.commands import model_options, record_options
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.notes import about
from calfit_host.logs.source import read_source
from calfit_host.output.files import MODEL, REPORT, require_replaceable

if TYPE_CHECKING:
    from calfit_host.analysis.calibration import Calibration


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("log", metavar="LOG", help="text, JSON or a workbook; - for standard input")
    parser.add_argument("-o", "--output", metavar="FILE", help="save the calibration")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    add_port(parser)
    parser.add_argument(
        "--save",
        metavar="NAME",
        type=calibrations.name_argument,
        help="keep the result on the board under this name, and the one before it too",
    )
    logs.add_arguments(parser)

    model_options.add_arguments(parser)
    record_options.add_arguments(parser)

    add = parser.add_argument_group("solving").add_argument
    add("--forget", metavar="F", type=finite, help="fade older rows by F a row, such as 0.999")
    add("--ridge", metavar="A", type=finite, help="penalise the slopes of standardised terms")
    add("--prior", metavar="FILE", help="with --ridge, pull towards this calibration")
    add("--radius", metavar="R", type=above_zero, help="ellipsoid: the true size of the field")
    add("--tolerance", metavar="T", type=above_zero, help="refuse the fit if any error is larger")
    add("--force", action="store_true", help="save it even if it fails the verdict")
    add("--no-pool", action="store_true", help="fit the rows, not a point for each reference")

    add = parser.add_argument_group("choosing the model").add_argument
    add("--auto", action="store_true", help="choose the curve, of up to --degree or 6, and ridge")
    add("--lasso", action="store_true", help="keep only the terms that earn their place")
    add(
        "--pcr",
        metavar="N",
        type=count,
        nargs="?",
        const=True,
        default=False,
        help="fit N principal components (default: chosen by cross-validation)",
    )
    add("--min-norm", action="store_true", help="share the effect among dependent inputs")
    add("--robust", action="store_true", help="list outlying lines, and fit without them")


def run(args: argparse.Namespace) -> int:
    from calfit_host.analysis.recording import held_to, recorded
    from calfit_host.output.summary import as_json, summary

    prior = calibrations.load_file(args.prior) if args.prior else None
    settings = model_options.settings_from(args, prior=prior)
    procedure = record_options.procedure_from(args)
    _check_destinations(args, settings)
    calibration, result = _calibrate(args, settings)
    calibration = held_to(procedure.limits, calibration)
    verdict = calibration.verdict
    replaced = calibrations.replaced_in(args.output, result) if args.output else None
    if verdict.check and not args.force:
        with suppress(UserError):  # the verdict says more than that numpy disagrees too
            refused = replace(recorded(calibration, procedure, replaced), refused=True)
            print(json.dumps(as_json(refused)) if args.json else summary(refused))
        raise UserError("not saved: " + verdict.message(calibration.rows.source))
    with connect_to_library(args.port) if args.port or args.save else nullcontext() as board:
        if board and args.save:
            replaced = calibrations.replaced_on(board, args.save, result) or replaced
        assessment = recorded(calibration, procedure, replaced)
        if board:
            _verify_and_save(board, calibration, args.save)
    named = board.title if board else None

    if args.output:
        calibration.model.save(args.output)
    if args.report:
        from calfit_host.output.report import write_report

        write_report(args.report, assessment, named)
    if args.json:
        verified = {"verified": True, "board": board.id} if board else {}
        print(json.dumps(as_json(assessment) | verified))
        return 0
    print(summary(assessment, named))
    for place in filter(
        None, (args.output, args.report, args.save and f"{args.save} on the board")
    ):
        print(f"Saved {place}")
    return 0


def _check_destinations(args: argparse.Namespace, settings: Settings) -> None:
    """Before the work, so that a slip costs no time and leaves nothing half done."""
    if args.output:
        require_replaceable(args.output, MODEL, [args.log, args.y_log, args.report])
    if args.report:
        require_replaceable(args.report, REPORT, [args.log, args.y_log])
    if settings.solved_on_host and (args.port or args.save):
        raise UserError(
            "--pcr and --min-norm are solved on the host, so a board cannot verify them; "
            "save the result with -o FILE, and copy it with `calfit push`"
        )


def _calibrate(args: argparse.Namespace, settings: Settings) -> tuple["Calibration", Model | None]:
    """And the result that the log ends with, if it is a session's."""
    from calfit_host.analysis.advice import advised
    from calfit_host.analysis.calibration import replay

    source = read_source(args.log)
    if not session_log.is_session_log(source):
        samples = logs.samples_from(args, source, has_output=settings.has_output)
        del source  # its text is larger than the samples
        try:
            calibration = advised(samples, settings, args.tolerance, args.force)
        except CalibrationError as error:  # the cause may be a choice that the user has not seen
            chosen = about("choice", samples.notes)
            raise UserError(". ".join([str(error), *chosen])) from None
        if logs.given_options(args):
            calibration.model.notes["log_options"] = logs.options_note(args)
        return calibration, None
    if flags := logs.given_options(args):
        flag = flags[0].partition("=")[0]
        raise UserError(f"{source.name} is a session's log, which has no columns; leave out {flag}")
    session = session_log.read(source)
    samples = session.samples(source)
    if settings.given():
        return advised(samples, settings, args.tolerance, args.force), session.result
    calibration = replay(PointFit.from_bytes(session.empty_fit), samples, args.tolerance)
    calibration.model.notes["board"] = session.board_id
    return calibration, session.result


def _verify_and_save(board: Board, calibration: "Calibration", name: str | None) -> None:
    rows, model = calibration.rows, calibration.model
    remote.require_same_fit(board, calibration.empty_fit, rows.x, rows.y, rows.weights, model)
    if name:
        calibrations.store_as_made(board, name, model)
