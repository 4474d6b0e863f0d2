"""`calfit session`: the board reads the sensor, and the user says what it should read."""

import argparse
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from calfit import CalibrationError, Fit
from calfit.bench.log import equations, listed
from calfit.derived.migrating import pooling
from calfit_host.analysis import provenance
from calfit_host.analysis.settings import Settings
from calfit_host.arguments import above_zero
from calfit_host.board import calibrations, sensor
from calfit_host.board.bench import Bench, PointError, errors_at, require_spare_reference
from calfit_host.board.connection import Board, add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.commands import model_options, prompts, record_options
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.source import read_source
from calfit_host.output import results
from calfit_host.output.files import REPORT, require_replaceable
from calfit_host.wording import count_of

if TYPE_CHECKING:
    from calfit_host.analysis.assessment import Assessment
    from calfit_host.analysis.recording import Procedure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_port(parser)
    sensor.add_arguments(parser)
    add = parser.add_argument
    name = calibrations.name_argument
    add("--name", "--save", type=name, default="sensor", help="to save under (default: sensor)")
    add("--outputs", metavar="NAMES", default="value", help="what is measured: grams, or x,y,z")
    prompts.add_arguments(parser)
    log = parser.add_mutually_exclusive_group().add_argument
    log("--log", metavar="FILE", type=Path, help="a new file (default: NAME-BOARD-N.log)")
    log("--resume", metavar="LOG", type=Path, help="carry on from the points in this log")
    add("--tolerance", metavar="T", type=above_zero, help="save only if no error is larger")
    add("--force", action="store_true", help="save it even if it fails the verdict")
    add(
        "--results",
        metavar="FILE",
        type=Path,
        default="results.csv",
        help="with --references, add a row for the board here (default: results.csv)",
    )
    model_options.add_arguments(parser)
    record_options.add_arguments(parser)


def run(args: argparse.Namespace) -> int:
    settings, procedure = _settings(args), record_options.procedure_from(args)
    if args.references:
        results.prepare(args.results)
    with connect_to_library(args.port) as board:
        if args.report:
            args.report = args.report.replace("{board}", board.id)
            others = [args.log, args.resume, args.references and args.results]
            require_replaceable(args.report, REPORT, [path and str(path) for path in others])
        if args.references:
            return _on_the_line(board, args, settings, procedure)
        bench = _set_up(board, args, settings)
        try:
            _converse(bench, _carried_on(procedure, bench.session), args)
        except BaseException:
            _tell_how_to_resume(bench)
            raise
    return 0


def _settings(args: argparse.Namespace) -> Settings:
    if args.recipe == "ellipsoid":
        raise UserError(
            "an ellipsoid has no references to type: run magnetometer.py or compass.py with "
            "`mpremote run`, or log the readings for `calfit fit`"
        )
    reads_u16 = args.adc and (args.recipe in ("adc", "rp2040-adc") or args.pullup or args.pulldown)
    return model_options.settings_from(args, bits=args.bits or (16 if reads_u16 else None))


def _set_up(board: Board, args: argparse.Namespace, settings: Settings) -> Bench:
    source = sensor.Sensor(board, args, args.noise)
    if args.resume:
        path, session = args.resume, session_log.read(read_source(args.resume), allow_empty=True)
        fit = Fit.from_bytes(session.empty_fit)
        same_sensor = len(fit.basis.inputs) == source.axes and fit.recipe != "ellipsoid"
        if session.board_id != board.id or not same_sensor:
            raise UserError(f"{path} is of another board or sensor: start a new session")
        if settings.given():  # another model of the same points
            fit = _with_recipe(settings, fit).new_fit(
                fit.basis.inputs, fit.basis.outputs, pool=True
            )
        if (empty_fit := pooling(fit).to_bytes()) != session.empty_fit:
            session = replace(session, empty_fit=empty_fit, records=0)
    else:
        inputs = ["raw"] if source.axes == 1 else [f"raw{n + 1}" for n in range(source.axes)]
        fit = settings.new_fit(inputs, args.outputs.split(","), pool=True)
        session = session_log.Session(args.name, board.id, fit.to_bytes(), records=0)
        paths = (Path(f"{args.name}-{board.id}-{number}.log") for number in count(1))
        path = args.log or next(path for path in paths if not path.exists())
    if args.references and len(fit.basis.outputs) > 1:
        raise UserError("--references is for one output: leave it out and type the values")
    if args.references and args.tolerance is not None:
        require_spare_reference(args.references, len(fit.basis.terms) + fit.basis.intercept)
    if not args.resume:
        path.touch(exist_ok=False)
    bench = Bench(board, source, session, path)
    print(f"Calibrating {session.name} on {board}. The log is {path}.")
    if args.adc and board.kind and board.kind.chip.startswith("ESP32"):
        print(f"Your program must read it alike: ADC(Pin({args.adc[0]}), atten=ADC.ATTN_11DB).")
    if source.simulated:
        print("The sensor is a simulated load cell, which feels whatever reference is given.")
    return bench


def _with_recipe(settings: Settings, fit: Fit) -> Settings:
    """Only another recipe, or terms, replace the recipe that the session began with."""
    from calfit_host.analysis.cells import FitOptions

    if fit.recipe and not (settings.recipe or settings.terms):
        kept = FitOptions(fit).of_recipe | settings.given()
        return replace(settings, recipe=fit.recipe, **kept)
    return settings


def _carried_on(procedure: "Procedure", session: session_log.Session) -> "Procedure":
    """A session that is resumed after its end keeps the clamp and the notes that it ended with."""
    if not session.result:
        return procedure
    limits = session.result.adjustments()[3 * len(session.result.basis.outputs) :]
    clamp = limits[: len(limits) // 2], limits[len(limits) // 2 :]
    notes = provenance.users_notes(session.result) | procedure.notes
    return replace(procedure, clamp=procedure.clamp or clamp, notes=notes)


def _converse(bench: Bench, procedure: "Procedure", args: argparse.Namespace) -> None:
    prompts.explain(done="saves")
    while True:
        typed = prompts.next_step(len(bench.session.points) + 1)
        with prompts.forgiving(typed):
            if typed is None or typed == "done":
                return _finish(bench, bench.assessed(procedure, args.force), args.report)
            if typed == "undo":
                print(f"Dropped the point at {listed(bench.undo().y)}.")
            elif typed:
                prompts.take_typed(typed, len(bench.basis.outputs), bench.take)
            _show_points(bench)


def _on_the_line(
    board: Board, args: argparse.Namespace, settings: Settings, procedure: "Procedure"
) -> int:
    """Ask for each of --references, save on a pass, and record the outcome either way."""
    row: dict[str, object] = {"board": board.id, "name": args.name, "tolerance": args.tolerance}
    bench = None

    def add_row(result: str, reason: str) -> None:
        notes = {f"note:{key}": text for key, text in procedure.notes.items()}
        results.append(args.results, row | notes | {"result": result, "reason": reason})
        print(f"{result} {board.id}")

    try:
        bench = _set_up(board, args, settings)
        procedure = _carried_on(procedure, bench.session)
        row |= {"name": bench.session.name, "log": str(bench.path)}
        prompts.ask_for_each(args.references[len(bench.session.points) :], bench.take)
        _show_points(bench)
        assessment = bench.assessed(procedure, args.force)
        row |= results.measured(assessment)
        _finish(bench, assessment, args.report if assessment.refused else None)
    except (UserError, CalibrationError, OSError, KeyboardInterrupt) as error:
        add_row("FAIL", str(error) or "interrupted")
        if bench and "worst_error" not in row:
            _tell_how_to_resume(bench)
        raise
    reason = assessment.model.notes.get("reason", "")
    add_row("FORCED" if reason else "PASS", reason)
    if args.report:  # after the row, which a board that was saved must not go without
        _write_report(args.report, bench, assessment)
    return 0


def _show_points(bench: Bench) -> None:
    fit = bench.running_fit()
    found = (
        [] if isinstance(fit, str) else [errors_at(point, fit) for point in bench.session.points]
    )
    rows = [(listed(x), listed(y)) for x, y, _ in bench.session.points]
    x_width = max([12, *(len(x) for x, _ in rows)])
    y_width = max([10, *(len(y) for _, y in rows)])
    for number, (x, y) in enumerate(rows, 1):
        errors = [f"{error:+.4g}" for error in found[number - 1]] if found else []
        error = f"   error {', '.join(errors)}" if errors else ""
        print(f"  {number:3}  {x:>{x_width}} -> {y:<{y_width}}{error}".rstrip())
    if isinstance(fit, str) and len(rows) == 1:
        fit = fit.partition(". ")[0]  # one point is no mistake, so it needs no remedy
    for line in [f"No fit yet: {fit}"] if isinstance(fit, str) else equations(fit):
        print(f"  {line}")


def _finish(bench: Bench, assessment: "Assessment", report: str | None) -> None:
    """Show the findings, and save unless it is refused. The report is written either way."""
    from calfit_host.output import findings
    from calfit_host.output.summary import laid_out

    model = assessment.model
    if shown := laid_out(findings.sections(assessment)):
        print(f"\n{shown}\n")
    if "dropped" in model.notes:
        print(f"Left out, since {model.notes['dropped']}.")
    if condition := findings.condition(assessment.findings):
        print(condition)
    if not assessment.refused:
        bench.verify_and_save(model)
        print("Arithmetic verified: the board's fit equals the host's, bit for bit.")
        said = ": ".join(model.notes[name] for name in ("verdict", "reason") if name in model.notes)
        print(f"Verdict: {said}. Saved as {bench.session.name}.")
    if report:
        _write_report(report, bench, assessment)
    if assessment.refused:
        raise PointError(f"not saved: {model.notes['reason']}")


def _write_report(path: str, bench: Bench, assessment: "Assessment") -> None:
    from calfit_host.output.report import write_report

    verifier = None if assessment.refused else bench.board.title
    write_report(path, assessment, verifier, read_source(bench.path).sha256)
    print(f"The report is {path}.")


def _tell_how_to_resume(bench: Bench) -> None:
    if points := len(bench.session.points):
        print(f"\nKept {count_of(points, 'point')}. To carry on, add: --resume {bench.path}")
