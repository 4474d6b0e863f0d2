"""`calfit verify` with no log: the live sensor against references. It writes nothing."""

import argparse
import math

from calfit import Model
from calfit.bench.log import listed
from calfit_host.analysis import provenance
from calfit_host.board import calibrations
from calfit_host.board.bench import errors_at, steady_readings
from calfit_host.board.installation import connect_to_library
from calfit_host.board.sensor import Sensor, Waiting
from calfit_host.commands import prompts
from calfit_host.errors import UserError
from calfit_host.logs.session_log import Point, mean_of
from calfit_host.wording import count_of, printable


def check_live(calibration: str, port: str | None, args: argparse.Namespace) -> int:
    from calfit_host.output.record import adjusted

    from_file = calibrations.local(calibration, port)
    with connect_to_library(port) as board:
        model = from_file or calibrations.fetch(board, calibration)
        if model.basis.recipe == "ellipsoid":
            raise UserError("an ellipsoid has no references to type: check it against a log")
        if args.references and len(model.basis.outputs) > 1:
            raise UserError("--references is for one output: leave it out and type the values")
        check = _Check(model, Sensor(board, args, args.noise))
        print(f"Checking {calibration} on {board}. Nothing will be changed.")
        if adjusted(model):
            print("The readings include its trim, zero and clamp.")
        if days := provenance.days_overdue(model):
            print(f"It is OVERDUE by {count_of(days, 'day')}.")
        if args.references:
            prompts.ask_for_each(args.references, check.take)
        else:
            _converse(check)
    passed, text = check.outcome(args.tolerance)
    print(text)
    return 0 if passed else 1


class _Check:
    def __init__(self, model: Model, sensor: Sensor) -> None:
        sensor.use(model)
        self.model, self._sensor = model, sensor
        self.points: list[Point] = []

    def take(self, reference: list[float], waiting: Waiting) -> None:
        readings = steady_readings(self._sensor, reference, self.points, waiting)
        point = Point(mean_of(readings), reference)
        self.points.append(point)
        errors = errors_at(point, self.model)
        for name, wanted, error in zip(self.model.basis.outputs, reference, errors, strict=True):
            reads = f"reads {wanted + error:.7g}, error {error:+.4g}"
            print(printable(f"  {name} {reads if math.isfinite(error) else 'has no value'}"))

    def outcome(self, tolerance: float | None) -> tuple[bool, str]:
        if not self.points:
            raise UserError("no point was taken, so nothing was checked")
        errors = [max(errors_at(point, self.model), key=abs) for point in self.points]
        worst = max(errors, key=abs)
        text = (
            f"The largest error is {worst:+.6g}, at {listed(self.points[errors.index(worst)].y)}."
        )
        if tolerance is None:
            return True, f"{text} For a pass or a fail, give --tolerance T."
        over = sum(abs(error) > tolerance for error in errors)
        counted = f"{over} of {count_of(len(errors), 'point')} over {tolerance:g}"
        return not over, f"{'FAIL' if over else 'PASS'}, by tolerance: {counted}. {text}"


def _converse(check: _Check) -> None:
    prompts.explain(done="ends")
    while (typed := prompts.next_step(len(check.points) + 1)) not in (None, "done"):
        with prompts.forgiving(typed):
            if typed == "undo":
                del check.points[-1:]
            elif typed:
                prompts.take_typed(typed, len(check.model.basis.outputs), check.take)
