"""Points from a live sensor. In a session, each is on the host's disk before it is shown."""

import math
import os
from array import array
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from calfit import CalibrationError, Fit, Model, PointFit
from calfit.bench.log import Log
from calfit.refusals import Verdict
from calfit_host.board import calibrations, remote
from calfit_host.board.connection import Board
from calfit_host.board.sensor import Sensor, Waiting
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.session_log import Point, Session
from calfit_host.logs.source import read_source

if TYPE_CHECKING:
    from calfit_host.analysis.assessment import Assessment
    from calfit_host.analysis.recording import Procedure


class PointError(UserError):
    """This point was not taken, but the session can go on."""


def steady_readings(
    sensor: Sensor, reference: list[float], earlier: list[Point], waiting: Waiting
) -> list[list[float]]:
    others = [x for x, y, _ in earlier if y != reference]
    if not (readings := sensor.steady(reference, others, waiting)):
        raise PointError(
            "the reading did not settle, or is that of another reference: check the sensor "
            "and its load, or allow for more noise with --noise"
        )
    return readings


def errors_at(point: Point, model: Model) -> list[float]:
    """Prediction less reference. Infinite where the model has no value."""
    out = array("d", [math.inf] * len(point.y))
    model.predict_into(point.x, out)
    return [found - wanted for found, wanted in zip(out, point.y, strict=True)]


class Bench:
    def __init__(self, board: Board, sensor: Sensor, session: Session, path: Path) -> None:
        """A session with no `records` yet is written to the log, with any points that it has."""
        self.board, self.session, self.path = board, session, path
        self.basis = Fit.from_bytes(session.empty_fit).basis
        self._sensor = sensor
        self._replaced = calibrations.replaced_on(board, session.name, session.result)
        self._log = Log(self._append, session.records)
        if not session.records:
            self._log.start(session.name, board.id, Fit.from_bytes(session.empty_fit))
            for readings, point in zip(session.readings, session.points, strict=True):
                self._log.point(readings, point.x, point.y)

    def take(self, reference: list[float], waiting: Waiting) -> None:
        readings = steady_readings(self._sensor, reference, self.session.points, waiting)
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

    def assessed(self, procedure: "Procedure", force: bool) -> "Assessment":
        """It is `refused` if it fails the verdict or a limit, and is not forced."""
        from calfit_host.analysis.calibration import replay
        from calfit_host.analysis.recording import held_to, recorded

        if procedure.tolerance is not None:
            references = [point.y for point in self.session.points]
            require_spare_reference(references, len(self.basis.labels()))
        model = self.session.fed().solve(tolerance=procedure.tolerance, force=True)
        model.notes["board"] = self.board.id
        source = read_source(self.path)
        rows = session_log.read(source).samples(source)
        try:
            replayed = replay(
                PointFit.from_bytes(self.session.empty_fit), rows, procedure.tolerance
            )
            if "reason" not in model.notes:  # the fit lists 65 points at most, and the host all
                Verdict(replayed.verdict.check, replayed.verdict.text).record(model.notes)
            # Only the library's own solution drops clipped points just as the board will.
            calibration = held_to(procedure.limits, replace(replayed, model=model))
            assessment = recorded(calibration, procedure, self._replaced)
        except UserError as error:  # the verdict says more than that numpy disagrees too
            raise PointError(f"not saved: {model.notes.get('reason', error)}") from None
        return replace(assessment, refused="reason" in model.notes and not force)

    def verify_and_save(self, model: Model) -> None:
        samples = self.session.samples()
        self.board.restart()  # watching the sensor leaves an ESP32 no block for a table's cells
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
