"""Turns a log into samples, wherever in it the reference values are."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from calfit_host.arrays import Floats
from calfit_host.errors import UserError
from calfit_host.logs.codes import refuse_unnamed_codes
from calfit_host.logs.columns import (
    Wanted,
    find_columns,
    reference_columns,
    require_last,
    usable_columns,
)
from calfit_host.logs.log import Column, Log
from calfit_host.logs.notes import Note, about
from calfit_host.logs.numbers import split_unit
from calfit_host.logs.samples import Samples, Stated
from calfit_host.logs.values import Labels, Values, read_values
from calfit_host.progress import Progress

Reader = Callable[..., Values]


def select_samples(
    log: Log,
    x: Wanted | None = None,
    y: Wanted | None = None,
    *,
    weights: str | int | None = None,
    missing: Sequence[str | float] = (),
    labels: Mapping[str, Sequence[float]] | None = None,
    y_log: Log | None = None,
    wide: bool = False,
    y_scale: float = 1.0,
    has_output: bool = True,
    square: bool = False,
    progress: Progress | None = None,
) -> Samples:
    """The references are the `y` columns of `log` or of `y_log`, or come from `labels`, or from
    the headings of a `wide` log. Without `has_output` there are none. A `square` fit is taken to
    have as many outputs as inputs, if the columns allow.
    """
    if (labels is not None) + (y_log is not None) + wide > has_output:
        raise UserError("give at most one of --label, --y-log and --wide, for a fit with outputs")
    if y is not None and (wide or not has_output):
        raise UserError("no output column is read here; leave out -y")
    if wide and weights is not None:
        raise UserError("a --wide log has no column of weights; leave out --weights")
    if not 0 < abs(y_scale) < np.inf:
        raise UserError(f"--y-scale must be a number other than 0, not {y_scale}")
    codes = [str(code).strip() for code in missing]
    read = partial(read_values, missing=codes, ragged=x is not None, progress=progress)
    weight = [] if weights is None else find_columns(log, [weights])
    if wide:
        samples = _from_wide(log, x, read)
    elif labels is not None:
        samples = _from_labels(log, x, y, weight, labels, read)
    elif y_log is not None:
        samples = _from_two_logs(log, x, y_log, y, weight, read)
    else:
        samples = _from_columns(log, x, y if has_output else [], weight, read, square)
    samples = _complete_rows(samples)
    if "none" not in codes:
        refuse_unnamed_codes(samples)
    return samples if y_scale == 1 else replace(samples, y=samples.y * y_scale)


def _from_columns(
    log: Log,
    x: Wanted | None,
    y: Wanted | None,
    weight: list[Column],
    read: Reader,
    square: bool = False,
) -> Samples:
    inputs = [] if x is None else find_columns(log, x)
    outputs = [] if y is None else find_columns(log, y)
    notes = []
    if x is None or y is None:
        needed = (x is None) + (y is None)
        free, left_out = usable_columns(log, inputs + outputs + weight, needed)
        if y is None:
            half = len(free) / 2 if x is None else len(inputs)
            count = int(half) if square and len(inputs + free) == 2 * int(half) else 1
            free, outputs = free[:-count], free[-count:]
            require_last(log, outputs[-1])
        inputs = free if x is None else inputs
        notes = [_choice(inputs, outputs, left_out)]
    values = read(log, _distinct(log, inputs + weight + outputs))
    y_values = values.table[:, len(inputs + weight) :]
    samples = _assemble(log, values, inputs, weight, y_values, _names(outputs), notes)
    return replace(samples, guessed=x is None and y is None, units=_stated(inputs + outputs))


def _from_two_logs(
    log: Log, x: Wanted | None, y_log: Log, y: Wanted | None, weight: list[Column], read: Reader
) -> Samples:
    samples = _from_columns(log, x, [], weight, read)
    references = _from_columns(y_log, y, [], [], read)
    if len(samples) != len(references):
        raise UserError(
            f"{log.name} has {len(samples)} rows and {y_log.name} has {len(references)}; "
            "rows are paired in order, so make the two logs match"
        )
    _require_in_step(samples, references)
    outputs = tuple(f"{name}_ref" if name in samples.inputs else name for name in references.inputs)
    notes = [Note(f"Took {', '.join(outputs)} from {y_log.name} (SHA-256 {references.sha256}).")]
    notes += [
        Note(f"{y_log.name}: {note}", note.topic) for note in about("skipped", references.notes)
    ]
    stated = samples.units + references.units
    return replace(
        samples, y=references.x, outputs=outputs, notes=(*samples.notes, *notes), units=stated
    )


def _require_in_step(samples: Samples, references: Samples) -> None:
    """Logs as long as each other that lack different rows would be paired out of step."""
    ours, theirs = (each.lines - each.lines[:1] for each in (samples, references))
    if len(apart := np.flatnonzero(ours != theirs)) and ours[-1] == theirs[-1]:
        raise UserError(
            f"{samples.source}, line {samples.lines[apart[0]]}, would be paired with "
            f"{references.source}, line {references.lines[apart[0]]}, since they lack samples on "
            "different lines; write NaN for a missing value, and delete lines that are no rows"
        )


def _from_labels(
    log: Log,
    x: Wanted | None,
    y: Wanted | None,
    weight: list[Column],
    labels: Mapping[str, Sequence[float]],
    read: Reader,
) -> Samples:
    places = {label.strip().casefold(): place for place, label in enumerate(labels)}
    if len({len(reference) for reference in labels.values()}) != 1 or len(places) < len(labels):
        raise UserError("give each --label once, and all with the same number of values")
    if y is None:
        holding = [column for column in log.columns if column.head and not column.holds_numbers]
        holding = [c for c in holding if c.head[0].strip().casefold() in places] or holding
    else:
        holding = find_columns(log, y)
    if len(holding) != 1:
        raise UserError(f"{log.name}: name the one column that holds the labels with -y")
    if x is None:
        inputs, left_out = usable_columns(log, holding + weight, 1)
        notes = [_choice(inputs, [], left_out)]
    else:
        inputs, notes = find_columns(log, x), []
    values = read(log, _distinct(log, inputs + weight), labels=Labels(holding[0], places))
    found = values.table[:, -1].astype(int)
    if absent := [label for place, label in enumerate(labels) if place not in found]:
        raise UserError(
            f"{log.name}: no row is labelled {absent[0]!r} in column {holding[0].name}; "
            "correct that --label"
        )
    references = np.array(list(labels.values()), dtype=float)[found]
    names = [f"ref{number + 1}" for number in range(references.shape[1])]
    samples = _assemble(log, values, inputs, weight, references, names, notes)
    return replace(samples, units=_stated(inputs) + tuple(map(Stated, names)))


def _from_wide(log: Log, x: Wanted | None, read: Reader) -> Samples:
    references = reference_columns(log, x)
    if len(cell_units := {c.notation.unit for c in references if c.head} or {""}) > 1:
        raise UserError(f"{log.name}: the columns of readings differ in unit; give them all in one")
    values = read(log, _distinct(log, list(references)))
    column, row = np.nonzero(~np.isnan(values.table.T))
    listed = ", ".join(f"{c.heading} (column {c.index + 1})" for c in references)
    unit = max(split_unit(c.heading)[1] for c in references)
    return Samples(
        x=values.table[row, column][:, None],
        y=np.array(list(references.values()))[column][:, None],
        inputs=("reading",),
        outputs=(unit or "reference",),
        lines=values.lines[row],
        notes=(*log.notes, Note(f"Took readings at {listed}."), *values.notes),
        source=log.name,
        sha256=log.source.sha256,
        units=(Stated("", cell_units.pop()), Stated("", unit)),
        headings=np.array([c.heading for c in references], dtype=object)[column],
    )


def _stated(columns: Sequence[Column]) -> tuple[Stated, ...]:
    return tuple(Stated(f"{c.heading} ({c.unit})", c.notation.unit) for c in columns)


def _choice(inputs: Sequence[Column], outputs: Sequence[Column], left_out: str) -> Note:
    roles = (("-x", inputs), ("-y", outputs))
    chosen = (f"{flag} {','.join(c.name for c in columns)}" for flag, columns in roles if columns)
    return Note(f"Chose {' '.join(chosen)}.{left_out}", "choice")


def _names(columns: Sequence[Column]) -> tuple[str, ...]:
    """A heading that several share gets its position added."""
    names = [column.name for column in columns]
    return tuple(f"{c.name}_{c.index + 1}" if names.count(c.name) > 1 else c.name for c in columns)


def _distinct(log: Log, columns: list[Column]) -> list[Column]:
    for place, column in enumerate(columns):
        if column in columns[:place]:
            raise UserError(f"{log.name}: column {column.name} is chosen twice; give it one role")
    return columns


def _assemble(
    log: Log,
    values: Values,
    inputs: Sequence[Column],
    weight: Sequence[Column],
    y: Floats,
    outputs: Sequence[str],
    notes: Sequence[Note],
) -> Samples:
    """`values` holds the inputs first, then any weights."""
    return Samples(
        x=values.table[:, : len(inputs)],
        y=y,
        inputs=_names(inputs),
        outputs=tuple(outputs),
        lines=values.lines,
        weights=values.table[:, len(inputs)] if weight else None,
        notes=(*log.notes, *notes, *values.notes),
        source=log.name,
        sha256=log.source.sha256,
    )


def _complete_rows(samples: Samples) -> Samples:
    gaps = np.logical_or.reduce([np.isnan(column) for column in (*samples.x.T, *samples.y.T)])
    if samples.weights is not None:
        gaps |= np.isnan(samples.weights)
    samples = samples.without(gaps, "with a missing value")
    if samples.weights is not None:
        if len(negative := samples.lines[samples.weights < 0]):
            raise UserError(f"{samples.source}, line {negative[0]}: a weight cannot be negative")
        samples = samples.without(samples.weights == 0, "of weight 0")
    if not len(samples):
        why = " ".join(about("skipped", samples.notes))
        raise UserError(
            f"{samples.source} has no row with a value in each of "
            f"{', '.join(samples.inputs + samples.outputs)}; choose other columns. {why}".strip()
        )
    return samples
