"""A live calibration in progress. Each point is on the host's disk before it is shown."""

import math
import os
from array import array
from pathlib import Path

from calfit import CalibrationError, Fit, Model
from calfit.bench.log import Log
from calfit.derived.verdict import Verdict
from calfit_host.board import calibrations, remote
from calfit_host.board.connection import Board
from calfit_host.board.sensor import Sensor, Waiting
from calfit_host.errors import UserError
from calfit_host.logs.session_log import Point, Session


class PointError(UserError):
    """This point was not taken, but the session can go on."""


class Bench:
    def __init__(self, board: Board, sensor: Sensor, session: Session, path: Path) -> None:
        """A session with no `records` yet is written to the log, with any points that it has."""
        self.board, self.session, self.path = board, session, path
        self.basis = Fit.from_bytes(session.empty_fit).basis
        self._sensor = sensor
        self._log = Log(self._append, session.records)
        if not session.records:
            self._log.start(session.name, board.id, Fit.from_bytes(session.empty_fit))
            for readings, point in zip(session.readings, session.points, strict=True):
                self._log.point(readings, point.x, point.y)

    def take(self, reference: list[float], waiting: Waiting) -> None:
        others = [x for x, y, _ in self.session.points if y != reference]
        readings = self._sensor.steady(reference, others, waiting)
        if not readings:
            raise PointError(
                "the reading did not settle, or is that of another reference: check the sensor "
                "and its load, or allow for more noise with --noise"
            )
        fit = Fit.from_bytes(self.session.empty_fit)
        if not (readings := [reading for reading in readings if fit.add(reading, reference)]):
            raise PointError(f"this point was rejected for {fit.explain_rejection(fit.rejection)}")
        self.session.add(readings, reference)
        self._log.point(readings, self.session.points[-1].x, reference)

    def undo(self) -> Point:
        if not self.session.points:
            raise PointError("there is no point to undo")
        self._log.undo()
        point = self.session.points[-1]
        self.session.drop_last()
        return point

    def running_fit(self) -> Model | str:
        """The fit so far, or why there is none yet."""
        try:
            return self.session.replay()
        except CalibrationError as error:
            return str(error)

    def errors(self, model: Model) -> list[list[float]]:
        """For each point, prediction less reference. Infinite where the model has no value."""
        rows = []
        for x, y, _ in self.session.points:
            out = array("d", [math.inf] * len(y))
            model.predict_into(x, out)
            rows.append([found - wanted for found, wanted in zip(out, y, strict=True)])
        return rows

    def judged(self, tolerance: float | None, force: bool) -> Model:
        if tolerance is not None:
            references = [point.y for point in self.session.points]
            require_spare_reference(references, len(self.basis.labels()))
        try:
            return self.session.fed().solve(tolerance=tolerance, force=force)
        except Verdict as verdict:
            raise PointError(f"not saved: {verdict}") from None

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
