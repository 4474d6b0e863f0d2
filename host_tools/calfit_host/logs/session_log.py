"""Reads a session's log, as `calfit.bench.log` writes it, from among whatever else was captured."""

import binascii
import re
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from calfit import CalibrationError, Fit, Model, PointFit
from calfit.bench.log import record
from calfit.robust import Burst
from calfit.terms import Basis
from calfit_host.errors import UserError
from calfit_host.logs.source import Source

if TYPE_CHECKING:
    from calfit_host.logs.samples import Samples

RECORD = re.compile(r"@(\d{1,9}) (start|sample|point|undo|result) (.*)")
START = re.compile(r"calfit (\S+) on (\S+)")


class Point(NamedTuple):
    x: list[float]
    y: list[float]
    line: int = 0


@dataclass
class Session:
    name: str
    board_id: str
    empty_fit: bytes
    points: list[Point] = field(default_factory=list)
    readings: list[list[list[float]]] = field(default_factory=list)  # those of each point
    result: Model | None = None  # as the session reported it, if it got that far
    records: int = 1

    def add(self, readings: list[list[float]], y: list[float], line: int = 0) -> None:
        self.readings.append(readings)
        self.points.append(Point(mean_of(readings), y, line))

    def drop_last(self) -> None:
        del self.points[-1:], self.readings[-1:]

    def fed(self) -> PointFit:
        fit: PointFit = PointFit.from_bytes(self.empty_fit)
        for readings, point in zip(self.readings, self.points, strict=True):
            for x in readings:
                fit.add(x, point.y)
        return fit

    def replay(self) -> Model:
        """Fit the points with the library, as the board did, whatever the verdict."""
        fit = self.fed()
        return fit.solve(force=True) if fit.table or fit.recipe else Fit.solve(fit)

    def samples(self, source: Source | None = None) -> "Samples":
        import numpy as np

        from calfit_host.logs.samples import Samples

        basis = Fit.from_bytes(self.empty_fit).basis
        counts = [len(readings) for readings in self.readings]
        y = np.repeat(np.array([point.y for point in self.points], dtype=float), counts, axis=0)
        return Samples(
            x=np.array([x for readings in self.readings for x in readings], dtype=float),
            y=y,
            inputs=tuple(basis.inputs),
            outputs=tuple(basis.outputs[: y.shape[1]]),
            lines=np.repeat([point.line for point in self.points], counts),
            source=source.name if source else "the session",
            sha256=source.sha256 if source else "",
        )


def mean_of(readings: list[list[float]]) -> list[float]:
    """Of each input, without its spikes."""
    return [_mean(axis) for axis in zip(*readings, strict=True)]


def _mean(readings: tuple[float, ...]) -> float:
    if len(readings) == 1:
        return readings[0]
    burst = Burst()
    for reading in readings:
        burst.add(reading)
    return burst.reduce()[0]


def is_session_log(source: Source) -> bool:
    marked = b"~" in source.data  # spares decoding an ordinary large log
    return marked and any(map(RECORD.search, source.lines()))


def read(source: Source, allow_empty: bool = False) -> Session:
    """The last session in a file."""
    session = parse(source.lines(), source.name)
    if not (session.points or allow_empty):
        raise UserError(f"the session in {source.name} ended before it took any sample")
    return session


def parse(lines: Iterable[str], name: str) -> Session:
    records = [(at, match) for at, line in enumerate(lines, 1) if (match := RECORD.search(line))]
    starts = [index for index, (_, match) in enumerate(records) if match[2] == "start"]
    if not starts:
        raise UserError(f"{name} has no `@0 start` line: capture a session from its beginning")
    for expected, (line, match) in enumerate(records[starts[-1] :]):
        try:
            text, data = _checked(match, expected)
            if expected == 0:
                session, basis = _start(text, data)
            else:
                _apply(session, match[2], data, basis, line)
        except CalibrationError as error:
            raise UserError(
                f"{name}, line {line}: {error}; use an unedited capture, "
                "or delete from that line on to keep the samples before it"
            ) from None
    return session


def _checked(match: re.Match[str], expected: int) -> tuple[str, bytes]:
    text, _, encoded = match[3].rstrip().partition(" ~")
    try:
        data = binascii.a2b_base64(encoded)[:-4]
    except ValueError:
        data = b""
    if record(int(match[1]), match[2], text, data) != match[0].rstrip():
        raise CalibrationError("the line is damaged or was edited")
    if int(match[1]) != expected:
        raise CalibrationError(f"record @{expected} should be here, and @{match[1]} is")
    return text, data


def _start(text: str, empty_fit: bytes) -> tuple[Session, Basis]:
    if not (match := START.fullmatch(text)):
        raise CalibrationError("the session has no name")
    return Session(match[1], match[2], empty_fit), Fit.from_bytes(empty_fit).basis


def _apply(session: Session, kind: str, data: bytes, basis: Basis, line: int) -> None:
    inputs = len(basis.inputs)
    session.records += 1
    session.result = Model.from_bytes(data) if kind == "result" else None
    if kind == "undo":
        session.drop_last()
    elif kind == "sample":
        values = array("d", data).tolist()
        session.add([values[:inputs]], values[inputs:], line)
    elif kind == "point":
        values, outputs = array("d", data).tolist(), len(basis.outputs)
        if len(values) <= outputs or (len(values) - outputs) % inputs:
            raise CalibrationError("the point is not of this session's sensor")
        starts = range(0, len(values) - outputs, inputs)
        session.add([values[at : at + inputs] for at in starts], values[-outputs:], line)
