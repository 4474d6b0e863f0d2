"""Judges a solved calibration. docs/verdict.md gives each check and its limits."""

from calfit.derived.gauge import RUN, in_order, is_near_rail, is_rail
from calfit.errors import CalibrationError
from calfit.refusals import Verdict

if False:
    from collections.abc import Callable, Sequence

    from calfit.derived.gauge import Curve, Point

    Refit = Callable[[list[Point]], Curve | None]
    Check = Callable[[Curve, list[Point], Refit | None, float | None], None]

TYPED = 30  # points; more than this without such runs are a scattered log


def judge(
    curve: "Curve",
    points: "list[Point]",
    refit: "Refit | None",
    tolerance: float | None,
    check: "Check",
) -> Verdict:
    """`points` may be only some of those fitted. `refit` solves for others, where that can be done.
    A `tolerance`, in the outputs' units, replaces the limits on how far a point may be missed.
    `check` is `check_fit`, or what a recipe has in its place.
    """
    dropped: list[Point] = []
    verdict = Verdict()
    try:
        if curve.fields["recipe"] == "ellipsoid":  # which has no references, and checks its shape
            _within(curve, points, tolerance)
        else:
            _moved(curve, points)
            suspects = _at_rails(curve, points)
            if suspects:
                from calfit.derived.clipping import without_clipped

                try:
                    curve, points, dropped = without_clipped(curve, points, suspects, refit)
                except CalibrationError:
                    raise failed("clipped", curve, suspects)
            check(curve, points, refit, tolerance)
    except Verdict as failure:
        verdict = failure
    verdict.curve, verdict.dropped = curve, dropped
    return verdict


def failed(finding: str, curve: "Curve", points: "Sequence[Point]", *values: object) -> Verdict:
    from calfit.derived.findings import FINDINGS, named

    check, remedy, text = FINDINGS[finding]
    return Verdict(check, text.format(named(curve, points), *values), points, remedy)


def over_tolerance(
    curve: "Curve", points: "Sequence[Point]", tolerance: float
) -> "list[tuple[float, Point]]":
    """The points that are missed by more, each with its error. A lone reading is no point's mean,
    so it is also allowed a margin of the scatter that the calibration measured.
    """
    found = []
    for point in points:
        noise = curve.noise(point, lambda lane: curve.scatter[lane] * (point.count == 1))  # noqa: B023
        errors = [abs(miss) for miss in curve.misses(point)]
        if any(error > tolerance + curve.margin * size for error, size in zip(errors, noise)):
            found.append((max(errors), point))
    return found


def check_points(curve: "Curve", points: "list[Point]", scattered: bool = False) -> None:
    """Raises a verdict unless each point was well taken, whatever the curve makes of them."""
    try:
        _settled(curve, points)
    except Verdict:
        from calfit.derived.sweeps import SWEEP, step_of_sweep, without_ramps

        step = step_of_sweep(curve, points)
        if not step:
            raise
        if step * SWEEP > 1:
            raise failed("coarse", curve, (), step * curve.spans[0], curve.outputs[0])
        _steady(curve, without_ramps(points))
    else:
        _steady(curve, points)
    if not scattered:
        _resolved(curve, points)


def check_fit(
    curve: "Curve", points: "list[Point]", refit: "Refit | None", tolerance: float | None
) -> None:
    """Raises a verdict unless the points are sound, determine the curve, and agree with it."""
    measured = 2 * sum(point.count >= RUN for point in points) > len(points)
    # Several inputs, as a colour chart has, are seldom fitted as closely as one.
    many = TYPED if len(curve.inputs) == 1 else min(TYPED, 4 * curve.size)
    scattered = not measured and (curve.samples > many or not points)
    # A fit in the field is meant to miss its old samples, or to lean on its prior.
    in_the_field = "forgetting" in curve.options or "prior" in curve.options
    check_points(curve, points, scattered)
    if "prior" not in curve.options and (measured or "ridge" not in curve.options):
        _determined(curve, points)
    if scattered or len(points) < curve.samples:
        from calfit.derived.scattered import explained

        failure = explained(curve, points, refit, tolerance is None, in_the_field)
        if failure:
            raise failed(failure[0], curve, *failure[1:])
    _within(curve, points, tolerance)
    if tolerance is None and not (scattered or "forgetting" in curve.options):
        _agreed(curve, points)
    _monotonic(curve, points)


def _within(curve: "Curve", points: "list[Point]", tolerance: float | None) -> None:
    missed = [] if tolerance is None else over_tolerance(curve, points, tolerance)
    if missed:
        error, point = max(missed, key=lambda pair: pair[0])
        finding = "tolerance" if point.y else "off the sphere"
        raise failed(finding, curve, [point], error, tolerance)


def _moved(curve: "Curve", points: "list[Point]") -> None:
    """Noise alone makes readings differ, and then a fit through them looks perfect."""
    leaning = curve.size == 1 or "prior" in curve.options  # on zero, or on an earlier calibration
    idle = []
    for lane in range(len(curve.inputs) if points and not leaning else 0):
        error = sorted(point.error(lane) for point in points)[len(points) // 2]
        if curve.ranges[lane] <= max(7 * error, 3 * curve.scatter[lane]):
            idle.append(lane)
    for lane in idle:
        if lane in curve.varied or len(idle) == len(curve.inputs):
            _steady(curve, points)  # or else one point's spikes pass for the noise of all
            raise failed("dead", curve, (), curve.inputs[lane])


def _at_rails(curve: "Curve", points: "list[Point]") -> "list[Point]":
    """Points at an end of an input's range that do not scatter where others do, or that lie on a
    value at which converters stop, but for a few readings.
    """
    suspects = []
    for lane in range(len(curve.inputs)):
        for end in (curve.low[lane], curve.high[lane]):
            others = [p.variance[lane] for p in points if p.count >= RUN and p.x[lane] != end]
            usual = sorted(others or [0])[(len(others) - 1) // 2]
            there = [point for point in points if point.x[lane] == end and not point.variance[lane]]
            quiet = usual and any(point.count >= RUN for point in there)
            if not (quiet or is_rail(end) or (not end and len(there) > 1)):
                there = []
            for point in points:
                variance, value = point.variance[lane], point.x[lane]
                if point.count >= RUN and 0 < 16 * variance < usual > (value - end) ** 2:
                    there += [point] * is_near_rail(value, variance**0.5)
            suspects += [point for point in there if point not in suspects]
    return suspects


def _settled(curve: "Curve", points: "list[Point]") -> None:
    drifts: list[list[float]] = [[] for _ in curve.outputs]
    doubts = [0.0] * len(drifts)
    for point in points:
        if point.count >= RUN and any(point.drift):
            effects = curve.effects(point, lambda lane: point.drift[lane])  # noqa: B023
            noises = curve.noise(point, lambda lane: _wander(point, lane))  # noqa: B023
            # Slow noise tilts a run too, but its trend makes up little of its variance.
            trend = any(a * a > 3 * b for a, b in zip(point.drift, point.variance))
            for at, name in enumerate(curve.outputs):
                drift = sum(effects[at]) - point.drift[len(curve.inputs) + at]
                noise = noises[at] * (2 + 30 / point.count)
                if trend and abs(drift) > curve.spans[at] / 100 + noise:
                    raise failed("moving", curve, [point], abs(drift), name)
                drifts[at].append(drift)
                doubts[at] += noise * noise
    # A drift that is there from the first point on, before any step, is the zero's. It adds up.
    for each, doubt, span, name in zip(drifts, doubts, curve.spans, curve.outputs):
        total = 0 if "forgetting" in curve.options else sum(each)
        if abs(total) > span / 50 + doubt**0.5 and each[0] / total > 0.5 / len(each):
            raise failed("drifting", curve, (), abs(total), name)


def _steady(curve: "Curve", points: "list[Point]") -> None:
    """Spikes that outvoted a point's few readings show as noise far above the other points', which
    would otherwise excuse any miss.
    """
    for lane in range(len(curve.inputs)):
        errors = sorted(point.error(lane) for point in points if point.count > 1)
        for point in points if len(errors) > 1 else ():
            if point.error(lane) > 10 * errors[(len(errors) - 1) // 2]:
                noise = curve.noise(point, lambda at: point.error(at) * (at == lane))  # noqa: B023
                if any(size > span / 100 for size, span in zip(noise, curve.spans)):
                    raise failed("unsteady", curve, [point])


def _wander(point: "Point", lane: int) -> float:
    """The scatter, or twice the noise from one reading to the next if a drift makes up the rest."""
    variance, doubt = point.variance[lane], point.doubt[lane]
    return float(variance and (variance * min(1, 8 / (doubt / variance * point.count + 1))) ** 0.5)


def _resolved(curve: "Curve", points: "list[Point]") -> None:
    lanes, ordered = range(len(curve.inputs)), in_order(points)
    reach = 8 * max([point.error(0) for point in points] + [0])  # beyond any pair's limit
    for at, a in enumerate(ordered):
        for b in ordered[at + 1 : at + 9]:
            if b.x[0] - a.x[0] > reach:
                break
            apart = max(abs(u - v) / span for u, v, span in zip(a.y, b.y, curve.spans))
            limits = [5 * (a.error(i) ** 2 + b.error(i) ** 2) ** 0.5 for i in lanes]
            # A noisy sensor may be unable to tell near references apart, and yet be sound.
            if (
                apart >= 1 / 20
                and all(abs(a.x[i] - b.x[i]) <= limits[i] for i in lanes)
                and any(apart * curve.ranges[i] > 2 * limits[i] for i in lanes)
            ):
                pair = [a, b] if a.number < b.number else [b, a]
                raise failed("same", curve, pair)


def _probes(curve: "Curve") -> "list[Sequence[float]] | map[Sequence[float]]":
    """Offsets from the lowest inputs: along a line, or to the corners, edges and faces of a box."""
    inputs = len(curve.inputs)
    levels = 33 if inputs == 1 else 3 if inputs < 4 else 2
    count = levels**inputs

    def probe(number: int) -> "Sequence[float]":
        number = number * 2654435761 % count if count > 256 else number
        return [
            number // levels**lane % levels / (levels - 1) * curve.ranges[lane]
            for lane in range(inputs)
        ]

    return map(probe, range(min(count, 256)))


def _determined(curve: "Curve", points: "list[Point]") -> None:
    low = curve.low[: len(curve.inputs)]
    where, weight = max(_probes(curve), key=lambda offsets: curve.at(low, offsets)[1]), 1.0

    def distance(point: "Point") -> float:
        lanes = zip(point.x, low, where, curve.ranges)
        return float(sum(abs(x - start - offset) / (size or 1) for x, start, offset, size in lanes))

    if "weighted" in curve.options:  # compare with a point nearby, which may rightly count little
        weight = min(points, key=distance).weight if points else curve.weight / curve.samples
    if curve.at(low, where)[1] * weight <= 100:
        return
    place = ", ".join(f"{name} = {a + b:.4g}" for name, a, b in zip(curve.inputs, low, where))
    from calfit.derived.findings import load_cell_advice

    advice = load_cell_advice(curve.fields)
    finding = "gap" if len(low) == 1 else "climate" if advice and len(low) == 2 else "corner"
    raise failed(finding, curve, (), place, advice)


def _agreed(curve: "Curve", points: "list[Point]") -> None:
    """With h as a point's leverage, leaving it out would miss it by its miss / (1 - h). That holds
    for the output as it was fitted, so `squares` and `blame` are in those units.
    """
    spare, leaning = curve.samples - curve.size, "prior" in curve.options
    for at, span in enumerate(curve.spans):
        rows, failed, squares = [], False, 0.0
        for point in points:
            miss, weight = curve.misses(point)[at] / span, point.weight
            free = max(1 - curve.at(point.x)[1] * weight, 0) * ("ridge" not in curve.options)
            rows.append((miss, curve.noise(point, point.error)[at] / span, free, point))
            squares += (miss / curve.stretch(point)) ** 2 * weight
        noise = sorted(row[1] for row in rows)[len(rows) // 2]
        complete = len(points) == curve.samples
        blame, culprit = 0.0, rows[0]
        for row in rows:
            miss, error, free, point = row
            stretch = curve.stretch(point)
            share = (miss / stretch) ** 2 / (free or 1)
            beyond = abs(miss) - 4 * max(error, noise)
            failed = failed or beyond > (1 / 20 if leaning or point.count < RUN else 1 / 50)
            if free > 1 / 4096:
                # A reference may be 0.3 % of the span out, which leaving it out magnifies too.
                limit = 1 / 20 if point.count >= RUN else 1 / 10
                failed = failed or beyond - free**0.5 / 300 > free * limit
                # One point that the others, agreeing closely among themselves, put far away.
                if complete and spare > 1 and beyond > free / 50 and not failed:
                    scatter = curve.noise(point, lambda lane: curve.scatter[lane])[at] / span
                    others = max(squares / point.weight - share, 0) * stretch**2 / (spare - 1)
                    far = beyond > free * (1 / 50 + scatter)
                    failed = far and beyond > 15 * ((others + 1e-7) * free) ** 0.5
            if share > blame:
                blame, culprit = share, row
        if failed:
            rest = [row[3].y[at] for row in rows if row is not culprit] or [0]
            closely = ((max(rest) - min(rest)) / span / 100 + 2 * noise) / curve.stretch(culprit[3])
            alone = blame > 0.98 * squares and squares - blame < spare * closely * closely
            raise _disagreement(curve, at, rows, culprit, complete and alone)


def _disagreement(
    curve: "Curve",
    at: int,
    rows: "list[tuple[float, float, float, Point]]",
    culprit: "tuple[float, float, float, Point]",
    alone: bool,
) -> Verdict:
    """`alone` says that the others agree once the culprit is left out."""
    span, name, spare = curve.spans[at], curve.outputs[at], curve.samples - curve.size
    if alone and spare > 1 and "prior" not in curve.options:
        miss, _, free, point = culprit
        places = 2 - int(f"{span:e}".split("e")[1])
        value = round(point.y[at] + miss * span / (free or 1), places)
        outer = len(curve.inputs) == 1 and point.x[0] in (curve.low[0], curve.high[0])
        return failed("odd end" if outer else "odd", curve, [point], name, value)
    rows.sort(key=lambda row: (-round(1000 * abs(row[0]) / (row[2] or 1)), row[3].number))
    worst = [row[3] for row in rows[:3]]
    finding = "prior" if "prior" in curve.options else "misfit"
    return failed(finding, curve, worst, name, max(abs(row[0]) for row in rows) * span)


def _monotonic(curve: "Curve", points: "list[Point]") -> None:
    stepping = "step(" in curve.fields["terms"]  # and so meant to jump
    if len(curve.inputs) > 1 or not points or stepping or "prior" in curve.options:
        return
    ordered = in_order(points)
    ends = zip(curve.at(curve.low[:1])[0], curve.at(curve.high[:1])[0])
    for at, (first, last) in enumerate(ends):
        rise = ordered[-1].y[at] - ordered[0].y[at] if len(points) == curve.samples else 0
        sign = 1 if (rise or last - first) > 0 else -1
        slack = curve.spans[at] / 200
        if any(sign * (a.y[at] - b.y[at]) > slack for a, b in zip(ordered, ordered[1:])):
            continue
        peak, place = -1e38, 0.0
        for offsets in _probes(curve):
            for value in curve.at(curve.low[:1], offsets)[0][at : at + 1]:
                if sign * value > peak:
                    peak, place = sign * value, curve.low[0] + offsets[0]
                elif sign * value < peak - slack:
                    raise failed("turn", curve, (), curve.outputs[at], curve.inputs[0], place)
