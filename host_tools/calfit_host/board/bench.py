"""A live calibration in progress. Each point is on the host's disk before it is shown."""

import os
from pathlib import Path

from calfit import CalibrationError, Fit, Model
from calfit.bench.accuracy import default_tolerance, errors_at
from calfit.bench.log import Log
from calfit_host.board import calibrations, remote
from calfit_host.board.connection import Board
from calfit_host.board.sensor import Sensor
from calfit_host.errors import UserError
from calfit_host.logs.session_log import Point, Session


class PointError(UserError):
    """This point was not taken, but the session can go on."""


class Bench:
    def __init__(self, board: Board, sensor: Sensor, session: Session, path: Path) -> None:
        self.board, self.session, self.path = board, session, path
        self.basis = Fit.from_bytes(session.empty_fit).basis
        self._sensor = sensor
        self._log = Log(self._append, session.records)
        if not session.records:
            path.touch(exist_ok=False)
            self._log.start(session.name, board.id, Fit.from_bytes(session.empty_fit))

    def take(self, reference: list[float]) -> Point:
        others = [x for x, y, _ in self.session.points if y != reference]
        reading = self._sensor.steady(reference, others)
        if not reading:
            raise PointError(
                "the reading did not settle, or is that of another reference: check the sensor "
                "and its load, or allow for more noise with --noise"
            )
        fit = Fit.from_bytes(self.session.empty_fit)
        if not fit.add(reading, reference):
            raise PointError(f"this point was rejected for {fit.explain_rejection(fit.rejection)}")
        self._log.sample(reading, reference)
        self.session.points.append(Point(reading, reference))
        return self.session.points[-1]

    def undo(self) -> Point:
        if not self.session.points:
            raise PointError("there is no point to undo")
        self._log.undo()
        return self.session.points.pop()

    def running_fit(self) -> Model | str:
        """The fit so far, or why there is none yet."""
        try:
            return self.session.replay()
        except CalibrationError as error:
            return str(error)

    def worst_error(self, model: Model) -> float:
        return max(abs(e) for x, y, _ in self.session.points for e in errors_at(model, x, y))

    def require_within(self, tolerance: float | None, model: Model) -> None:
        references = [point.y for point in self.session.points]
        if tolerance is None:
            tolerance = default_tolerance(references)
        else:
            require_spare_reference(references, len(model.terms()))
        if (worst := self.worst_error(model)) > tolerance:
            raise PointError(
                f"not saved: an error of {worst:.4g} is over the tolerance, {tolerance:.4g}; "
                "check the references, or raise --degree or --tolerance"
            )

    def verify_and_save(self, model: Model) -> None:
        samples = self.session.samples()
        remote.require_same_fit(
            self.board, self.session.empty_fit, samples.x, samples.y, None, model
        )
        self._log.result(model)
        calibrations.store_as_made(self.board, self.session.name, model)

    def _append(self, line: str) -> None:
        with self.path.open("a", encoding="ascii") as file:
            print(line, file=file, flush=True)
            os.fsync(file.fileno())


def require_spare_reference(references: list[list[float]], coefficients: int) -> None:
    if len(set(map(tuple, references))) <= coefficients:
        raise PointError(
            f"--tolerance needs at least {coefficients + 1} different references, "
            "since this fit can go exactly through any fewer"
        )
