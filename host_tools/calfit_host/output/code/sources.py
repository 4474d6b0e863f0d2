"""Fills the template of each format. A user's words reach one only through `_quoted` or `_word`."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from calfit import Model
from calfit_host.analysis.cells import Cells
from calfit_host.analysis.curve import Curve, is_bounded
from calfit_host.errors import UserError
from calfit_host.output.code.blob import MAGIC, Blob
from calfit_host.output.code.languages import C, Cpp, Python
from calfit_host.output.code.precision import FLOAT32_ENOUGH, float32_error
from calfit_host.output.code.prediction import Prediction, describe

MARK = "Written by calfit export"
FILTERED = "x"  # what ESPHome calls the value of the sensor that a filter is under


@dataclass(frozen=True, eq=False)
class Export:
    model: Model
    apart: bool = False  # whether the numbers go in a struct, apart from the code
    precision: str | None = None  # "float" or "double", if the user has chosen
    points: int = 0  # that a table is padded to

    def prediction(self, outputs: Sequence[int] = ()) -> Prediction:
        curve, cells = Curve.of(self.model), Cells(self.model)
        if curve.knots is not None and self.points:
            padding = ((0, self.points - len(curve.knots)), (0, 0))
            curve = replace(curve, knots=np.pad(curve.knots, padding, "edge"))
        prediction = describe(curve, cells.ranges, cells.bounds, outputs)
        return prediction if self.apart else prediction.inlined()

    @cached_property
    def float32_error(self) -> float | None:
        return float32_error(self.prediction(), Curve.of(self.model), Cells(self.model).ranges)

    @property
    def float32_falls_short(self) -> bool:
        return (self.float32_error or 0) > FLOAT32_ENOUGH

    @property
    def real(self) -> str:
        """Code that boards share cannot go by what one board's numbers need."""
        in_doubt = self.apart or self.float32_error is None or self.float32_falls_short
        return self.precision or ("double" if in_doubt else "float")

    @property
    def needs_double(self) -> bool:
        """Whether to stop a compiler whose double has 32 bits."""
        return self.real == "double" and self.float32_falls_short

    @cached_property
    def blob(self) -> Blob:
        width = 8 if self.real == "double" else 4
        return Blob(self.model.basis, self.prediction().numbers, width, self.needs_double)

    def legend(self, shared: bool = False) -> Iterator[str]:
        """Lines for a comment. One that is `shared` holds nothing but the shape."""
        basis, ranges = self.model.basis, Cells(self.model).ranges
        ranged = is_bounded(ranges) and not shared
        yield "Inputs, with the range that was calibrated:" if ranged else "Inputs:"
        for name, (low, high) in zip(basis.inputs, ranges, strict=True):
            yield f"  {_quoted(name)}" + f" from {low:.10g} to {high:.10g}" * ranged
        yield f"Outputs: {', '.join(map(_quoted, basis.outputs))}"
        if self.apart:
            yield f"Shape: {self.blob.shape:08x}, in a blob of {len(self.blob.to_bytes())} bytes"
        if self.model.notes and not shared:
            yield "Notes:"
            for key, text in sorted(self.model.notes.items()):
                yield f"  {_quoted(key)}: {_quoted(text)}"


def c_source(export: Export, name: str, sketch: bool) -> str:
    """A header, or an Arduino sketch that holds one."""
    inputs = [f"x[{at}]" for at in range(len(export.model.basis.inputs))]
    return _render(
        "sketch.ino" if sketch else "header.h",
        export,
        name=name,
        language=C(inputs, "c->" * export.apart, export.real),
        prediction=export.prediction(),
        magic=int.from_bytes(MAGIC, "little"),
    )


def blob_text(export: Export) -> str:
    return _render("blob.txt", export)


def python_module(export: Export) -> str:
    count = len(export.model.basis.inputs)
    inputs = ["x"] if count == 1 else [f"x[{at}]" for at in range(count)]
    return _render("module.py", export, language=Python(inputs), prediction=export.prediction())


def esphome_yaml(export: Export, ids: list[str] | None) -> str:
    """`ids` are those of the inputs' sensors.

    A filter changes its sensor's state, which the other outputs read. So with several outputs,
    each filter goes on a copy of the last input: a driver publishes that when the rest are fresh.
    """
    basis = export.model.basis
    several = len(basis.outputs) > 1
    if ids is None:
        ids = [_word(f"input{at} {name}") for at, name in enumerate(basis.inputs, 1)]
        ids[0] = ids[0] if several else FILTERED
    if len(ids) != len(basis.inputs) or ids.count(FILTERED) != (not several):
        own = "none of them x" if several else "with x for the sensor that the filter is under"
        names = ", ".join(map(_quoted, basis.inputs))
        raise UserError(f"--ids takes an id for each input ({names}), {own}")
    return _render(
        "filter.yaml",
        export,
        ids=ids,
        own=len(ids) - 1 if several else ids.index(FILTERED),
        language=Cpp([f"calfit_in[{at}]" for at in range(len(ids))], real=export.real),
    )


def _quoted(text: str) -> str:
    """A JSON string in ASCII, in which no tool finds a comment, a trigraph or a substitution."""
    risky = r"\$|(?<=\?)\?|(?<=\*)/|(?<=/)\*"
    return re.sub(risky, lambda found: f"\\u{ord(found[0]):04x}", json.dumps(text))


def _word(text: str) -> str:
    return "_".join(re.findall("[a-z0-9]+", text.lower()))


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"quoted": _quoted, "word": _word}
    return templates


def _render(template: str, export: Export, **values: object) -> str:
    heading = f"{MARK}. Export the calibration again rather than edit this."
    values |= {"export": export, "real": export.real, "basis": export.model.basis}
    return _templates().get_template(f"{template}.jinja").render(values, heading=heading)
