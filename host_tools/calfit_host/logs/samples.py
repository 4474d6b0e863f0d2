"""The numbers that a fit is made from, and where each came from."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from calfit_host.arrays import Floats, Ints, Mask
from calfit_host.logs.notes import Note, Topic
from calfit_host.wording import count_of, on_lines


class Stated(NamedTuple):
    """What a log says of a column's unit."""

    heading: str  # with any unit from a row of them
    cells: str = ""


@dataclass(frozen=True, eq=False)
class Samples:
    x: Floats = field(repr=False)  # a row a sample, a column an input
    y: Floats = field(repr=False)  # a column an output; none for a log with no reference
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    lines: Ints = field(repr=False)  # each sample's line in the log
    weights: Floats | None = field(default=None, repr=False)
    notes: tuple[Note, ...] = ()  # sentences on what was chosen and skipped
    source: str = "the samples"
    sha256: str = ""
    guessed: bool = False  # whether calfit chose both the inputs and the outputs
    skipped: int = 0  # rows of data that were left out
    options: str = "[]"  # with which the Python API read them, for a calibration to keep
    units: tuple[Stated, ...] = ()  # of the inputs, then the outputs
    headings: NDArray[np.object_] | None = field(default=None, repr=False)  # in a wide log

    def __len__(self) -> int:
        return len(self.x)

    def take(self, rows: Mask | Ints | slice) -> "Samples":
        weights = None if self.weights is None else self.weights[rows]
        headings = None if self.headings is None else self.headings[rows]
        x, y, lines = self.x[rows], self.y[rows], self.lines[rows]
        return replace(self, x=x, y=y, lines=lines, weights=weights, headings=headings)

    def columns_of(self, rows: list[int]) -> str:
        """`column 15g`, where the samples lie across a wide log and so lines say little."""
        named = [] if self.headings is None else list(dict.fromkeys(self.headings[rows]))
        return f"column{'s' * (len(named) > 1)} {', '.join(named)}" if named else ""

    def noting(self, text: str, topic: Topic) -> "Samples":
        return replace(self, notes=(*self.notes, Note(text, topic)))

    def without(self, rows: Mask, reason: str) -> "Samples":
        """Drops the marked rows, and notes how many they were, where, and why."""
        dropped = self.lines[rows]
        if not len(dropped):
            return self
        note = f"Skipped {count_of(len(dropped), 'row')} {reason} ({on_lines(dropped)})."
        return replace(
            self.take(~rows).noting(note, "skipped"), skipped=self.skipped + len(dropped)
        )
