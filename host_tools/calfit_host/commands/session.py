"""`calfit session`: the board reads the sensor, and the user says what it should read."""

import argparse
import math
import select
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from calfit import CalibrationError, Fit, Model
from calfit.bench.log import equations, listed
from calfit.derived.migrating import pooling
from calfit_host.analysis.settings import Settings
from calfit_host.board import calibrations, sensor
from calfit_host.board.bench import Bench, PointError, require_spare_reference
from calfit_host.board.connection import Board, add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.commands import model_options
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.options import finite
from calfit_host.logs.source import read_source
from calfit_host.output import results
from calfit_host.wording import count_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_port(parser)
    sensor.add_arguments(parser)
    add = parser.add_argument
    name = calibrations.name_argument
    add("--name", "--save", type=name, default="sensor", help="to save under (default: sensor)")
    add("--outputs", metavar="NAMES", default="value", help="what is measured: grams, or x,y,z")
    add("--noise", metavar="N", type=finite, default=0, help="how far a steady reading may wander")
    log = parser.add_mutually_exclusive_group().add_argument
    log("--log", metavar="FILE", type=Path, help="a new file (default: NAME-BOARD-N.log)")
    log("--resume", metavar="LOG", type=Path, help="carry on from the points in this log")
    add(
        "--references",
        metavar="A,B,C",
        type=_numbers,
        help="ask for these in turn; --references=-5,0 if negative",
    )
    add("--tolerance", metavar="T", type=finite, help="save only if no error is larger")
    add("--force", action="store_true", help="save it even if it fails the verdict")
    add(
        "--results",
        metavar="FILE",
        type=Path,
        default="results.csv",
        help="with --references, add a row for the board here (default: results.csv)",
    )
    model_options.add_arguments(parser)


def _numbers(text: str) -> list[list[float]]:
    return [[finite(word)] for word in text.split(",")]


def run(args: argparse.Namespace) -> int:
    settings = _settings(args)
    if args.references:
        results.prepare(args.results)
    with connect_to_library(args.port) as board:
        if args.references:
            return _on_the_line(board, args, settings)
        bench = _set_up(board, args, settings)
        try:
            _save(bench, _converse(bench, args), args)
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
        if session.result and not args.clamp:  # keep the one that it ended with
            limits = session.result.adjustments()[3 * len(session.result.basis.outputs) :]
            args.clamp = limits[: len(limits) // 2], limits[len(limits) // 2 :]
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


def _converse(bench: Bench, args: argparse.Namespace) -> Model:
    print("Apply a reference and type its value. `undo` drops the last point; `done` saves.")
    print("A reading is taken once it has settled. Enter, or ! after the value, takes it sooner.")
    while True:
        typed = _ask(f"Point {len(bench.session.points) + 1}> ")
        try:
            if typed is None or typed.lower() in ("done", "d"):
                return bench.judged(args.tolerance, args.force)
            if typed.lower() in ("undo", "u"):
                print(f"Dropped the point at {listed(bench.undo().y)}.")
            elif typed:
                reference = _reference(typed.removesuffix("!"), len(bench.basis.outputs))
                bench.take(reference, (lambda *_: True) if typed.endswith("!") else _waiting)
        except (PointError, CalibrationError) as error:
            if typed is None or not sys.stdin.isatty():  # a script cannot put it right
                raise
            print(f"  {error}")
        else:
            _show_points(bench)


def _on_the_line(board: Board, args: argparse.Namespace, settings: Settings) -> int:
    """Ask for each of --references, save on a pass, and record the outcome either way."""
    row = {"board": board.id, "name": args.name, "tolerance": args.tolerance}
    bench = None
    try:
        bench = _set_up(board, args, settings)
        row |= {"name": bench.session.name, "log": str(bench.path)}
        for reference in args.references[len(bench.session.points) :]:
            _ask(f"Apply {listed(reference)} and press Enter. ")
            bench.take(reference, _waiting)
        _show_points(bench)
        errors = bench.errors(bench.session.replay())
        row["worst_error"] = max(abs(error) for point in errors for error in point)
        model = bench.judged(args.tolerance, args.force)
        _save(bench, model, args)
    except (UserError, CalibrationError, KeyboardInterrupt) as error:
        results.append(args.results, **row, result="FAIL", reason=str(error) or "interrupted")
        print(f"FAIL {board.id}")
        if bench and "worst_error" not in row:
            _tell_how_to_resume(bench)
        raise
    why = model.notes.get("reason", "")
    results.append(args.results, **row, result="FORCED" if why else "PASS", reason=why)
    print(f"{'FORCED' if why else 'PASS'} {board.id}")
    return 0


def _waiting(found: str, level: list[float]) -> bool:
    """Show a reading that cannot be taken yet. True if the user has pressed Enter meanwhile."""
    try:
        pressed = sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows cannot look ahead at a console
        pressed = False
    if pressed:
        sys.stdin.readline()
    else:
        print(f"  {found}: {listed(level)}", flush=True)
    return bool(pressed)


def _ask(prompt: str) -> str | None:
    """None at the end of the input."""
    try:
        typed = input(prompt).strip()
    except EOFError:
        print()
        return None
    if not sys.stdin.isatty():
        print(typed)
    return typed


def _reference(typed: str, outputs: int) -> list[float]:
    with suppress(ValueError):
        values = [float(word) for word in typed.split()]
        if len(values) == outputs and all(map(math.isfinite, values)):
            return values
    wanted = "a number such as 12.5" if outputs == 1 else f"{outputs} numbers between spaces"
    raise PointError(f"{typed!r} is not {wanted}, `undo` or `done`")


def _show_points(bench: Bench) -> None:
    fit = bench.running_fit()
    found = [] if isinstance(fit, str) else bench.errors(fit)
    for number, (x, y, _) in enumerate(bench.session.points, 1):
        errors = [f"{error:+.4g}" for error in found[number - 1]] if found else []
        error = f"   error {', '.join(errors)}" if errors else ""
        print(f"  {number:3}  {listed(x):>12} -> {listed(y):<10}{error}".rstrip())
    for line in [f"No fit yet: {fit}"] if isinstance(fit, str) else equations(fit):
        print(f"  {line}")


def _save(bench: Bench, model: Model, args: argparse.Namespace) -> None:
    model.clamp(*args.clamp or ())
    bench.verify_and_save(model)
    if "dropped" in model.notes:
        print(f"Left out, since {model.notes['dropped']}.")
    print("Arithmetic verified: the board's fit equals the host's, bit for bit.")
    verdict = ": ".join(model.notes[name] for name in ("verdict", "reason") if name in model.notes)
    print(f"Verdict: {verdict}. Saved as {bench.session.name}.")


def _tell_how_to_resume(bench: Bench) -> None:
    if points := len(bench.session.points):
        print(f"\nKept {count_of(points, 'point')}. To carry on, add: --resume {bench.path}")
