"""Runs the firmware's own `PointFit` over a log's rows, and follows what it makes of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from calfit import CalibrationError, PointFit
from calfit.derived.weighing import cells_of
from calfit.recipes.load_cell import BAND
from calfit.recipes.table import TOO_MANY
from calfit.terms import MOST_KNOTS
from calfit_host.analysis import stepping
from calfit_host.analysis.cells import PointFollower, SphereFollower, column_adder, row_adder
from calfit_host.analysis.curve import Curve, blocks
from calfit_host.analysis.glitches import off_the_ellipsoid
from calfit_host.analysis.settings import Settings
from calfit_host.arrays import Floats, Ints, Mask
from calfit_host.errors import UserError
from calfit_host.logs.notes import about
from calfit_host.logs.samples import Samples
from calfit_host.logs.thermistor import in_recipe_units
from calfit_host.progress import progress_bar
from calfit_host.wording import count_of, on_lines

_CLIPPED = "clipped at a rail of the ADC"
_SHORT_RUN, _LONGEST_RUN = 64, 4096  # rows
_WORTH_COMPILING = 5000  # rows


@dataclass(frozen=True)
class Fed:
    """`rows` are those that the fit took in, without an ellipsoid's glitches, and `points` what it
    rests on. If it pooled them, `cells` describes each point, and `owners` has each row's point.
    """

    rows: Samples
    points: Samples
    cells: Floats | None = None
    owners: Ints | None = None

    def rows_of(self, points: Mask) -> Mask:
        return points if self.owners is None else points[self.owners]


def empty_fit(settings: Settings, samples: Samples, jitter: float | None) -> PointFit:
    """It pools unless `jitter` is None. The host knows the inputs' ranges beforehand, which gives
    the best origin, unless they are those of spikes.
    """
    options: dict[str, object] = {} if samples.weights is None else {"weighted": True}
    if jitter is None:
        ranges = [(float(column.min()), float(column.max())) for column in samples.x.T]
    else:
        ranges = np.quantile(samples.x, [0.1, 0.9], axis=0, method="nearest").T.tolist()
        options |= {"pool": True, "jitter": jitter}
    return settings.new_fit(samples.inputs, samples.outputs, ranges=ranges, **options)


def prepared(settings: Settings, samples: Samples) -> tuple[Samples, float | None]:
    """The rows to feed, in the order to feed them; and if they are to be pooled, their jitter."""
    if not settings.has_output:
        return samples.without(off_the_ellipsoid(samples.x), "as off the ellipsoid"), None
    if settings.recipe == "thermistor":
        samples = in_recipe_units(samples, settings.unit)
    basis = settings.new_fit(samples.inputs, samples.outputs).basis
    defined = Curve.unsolved(basis).defined_at(samples.x, samples.y)
    if not defined.any():
        raise UserError(
            f"{samples.source}: the terms have no value in any row, as with the logarithm of a "
            "negative number; check the columns and the terms"
        )
    samples = samples.without(~defined, "where a term has no value, as log(0) has none")
    # A platform's readings move under one reference, so its log is pooled as any other is.
    load_cell = settings.recipe == "load-cell" and cells_of(basis.fields) == 1
    if load_cell or (samples.guessed and not settings.no_pool):
        stepping.require_readings_first(samples)
    if load_cell:
        stepping.require_counts_first(samples)
    # These count rows, and would mean something else for points.
    by_rows = settings.forget or settings.ridge or samples.weights is not None
    if settings.recipe == "table":
        jitter = None if settings.no_pool else stepping.jitter_of_steps(samples.y)
        if jitter is None and len(samples) > MOST_KNOTS:
            raise UserError(f"{samples.source} has {len(samples)} rows, and {TOO_MANY}")
        return samples, jitter
    if (
        settings.no_pool
        or (by_rows and not load_cell)
        or np.abs(samples.x).max() > stepping.LARGEST
    ):
        return samples, None
    jitter = stepping.jitter_of_steps(samples.y)
    if not (settings.forget or jitter) and (load_cell or jitter is None):
        gathered = stepping.gathered(samples, (settings.band or BAND) if load_cell else None)
        if gathered is not samples:
            samples, jitter = gathered, stepping.jitter_of_steps(gathered.y)
    if not load_cell and (jitter is None or stepping.inputs_hurry(samples)):
        return samples, None
    try:
        empty_fit(settings, samples, jitter or 0)
    except CalibrationError:
        return samples.noting("Too many columns to pool the readings.", "pooling"), None
    return stepping.unsorted(samples), jitter or 0


def feed(fit: PointFit, samples: Samples) -> Fed:
    """Adds every row."""
    sphere = fit.recipe == "ellipsoid"
    follower = SphereFollower(fit) if sphere else PointFollower(fit) if fit.table else None
    accepted = np.ones(len(samples), dtype=bool)
    given = (samples.x, samples.y, samples.weights)
    ports = [part if part.ndim == 2 else part[:, None] for part in given if part is not None]
    add = row_adder(fit) if follower and len(samples) >= _WORTH_COMPILING else fit.add
    with progress_bar("Fitting") as progress:
        for singly in blocks(len(samples)) if follower else _add_columns(fit, ports):
            values = zip(*(port[singly].tolist() for port in ports), strict=True)
            for at, row in enumerate(values, singly.start):
                accepted[at] = taken = add(*row)
                if follower and taken:
                    follower.follow()
            progress(singly.start, len(samples))
    if isinstance(follower, SphereFollower):
        return _screened(samples, accepted, follower)
    if "adc" not in fit.recipe and not accepted.all():
        raise UserError(
            f"{samples.source}, {on_lines(samples.lines[~accepted])}: a value is too large to fit; "
            "correct or rescale it, or name it with --missing"
        )
    rows = samples.without(~accepted, _CLIPPED)
    if not len(rows):
        why = about("skipped", rows.notes)[-1]
        raise UserError(f"{samples.source} has no usable row; check -x. {why}")
    return _pooled_points(rows, follower, fit.dropped) if follower else Fed(rows, rows)


def _add_columns(fit: PointFit, ports: list[Floats]) -> Iterator[slice]:
    """Adds runs of rows at once, and between them yields those that must be added one by one.
    Where runs keep ending early, it tries less and less often.
    """
    add = column_adder(fit)
    at, size, pause = 0, _SHORT_RUN, 1
    while at < len(ports[0]):
        done = add([port[at : at + size] for port in ports])
        at += done
        if done == size:
            size = min(2 * size, _LONGEST_RUN)
            continue
        size = max(done + 1, _SHORT_RUN)  # what ended this run is likely to come round again
        pause = min(2 * pause, _LONGEST_RUN) if done < _SHORT_RUN / 2 else 1
        yield slice(at, at + pause)
        at += pause


def _pooled_points(rows: Samples, follower: PointFollower, spikes: int) -> Fed:
    starts, cells = follower.finish()
    inputs, columns = rows.x.shape[1], rows.x.shape[1] + rows.y.shape[1]
    means = cells[:, 1:]
    weights = None if rows.weights is None else means[:, columns]
    points = replace(rows.take(starts), x=means[:, :inputs], y=means[:, inputs:columns])
    points = replace(points, weights=weights)
    if len(points) < len(rows):
        points = points.noting(
            f"Pooled {len(rows)} readings into {count_of(len(points), 'point')}, leaving out "
            f"{spikes} as spikes; `fit --no-pool` fits the rows.",
            "pooling",
        )
    owners = np.maximum(np.searchsorted(starts, np.arange(len(rows)), "right") - 1, 0)
    return Fed(rows, points, cells, owners)


def _screened(samples: Samples, accepted: Mask, follower: SphereFollower) -> Fed:
    """A reading that was skipped as too near the one before shares its fate."""
    good, kept = follower.finish()
    if not accepted.any():
        raise UserError(f"{samples.source} has no usable row; check -x")
    fate = np.maximum(np.cumsum(accepted) - 1, 0)
    rows = samples.without(~good[fate], "as glitches")
    return Fed(
        rows, rows.without(~(kept[fate] & accepted)[good[fate]], "too near the last one kept")
    )
