"""Generated benches with a known truth: sound ones, and ones with an everyday mishap."""

import numpy as np

from calfit import CalibrationError
from calfit.recipes import find
from calfit_host import UserError, api
from calfit_host.analysis.curve import Curve
from calfit_host.logs.samples import Samples
from support.instruments import (
    ALL,
    LINES,
    ONE_INPUT,
    accelerometer,
    adc,
    compensated_scale,
    platform,
    thermistor,
    thermometer,
)


class Bench:
    """A sound log of one sensor, as runs of readings and references that a kind then changes."""

    def __init__(self, rng, sensor):
        self.rng, self.sensor, self.shuffled = rng, sensor, False
        self.span = np.ptp(sensor.points[:, : sensor.outputs])
        self.reach = np.ptp(sensor.read(sensor.points)[:, 0])
        self.take(sensor.points)

    def take(self, points, readings=None, noise=None, applied=None):
        count = readings or self.rng.integers(20, 70)
        noise = self.sensor.noise if noise is None else noise
        levels = self.sensor.read(points if applied is None else applied)
        self.x = [level + noise * self.rng.normal(size=(count, len(level))) for level in levels]
        self.y = [np.tile(1.0 * point[: self.sensor.outputs], (count, 1)) for point in points]

    def loaded(self):
        """The number of a run other than the first."""
        return self.rng.integers(1, len(self.x))

    def samples(self):
        x, y = np.vstack(self.x), np.vstack(self.y)
        if self.sensor.whole:
            x[:, 0] = x[:, 0].round()
        order = self.rng.permutation(len(x)) if self.shuffled else slice(None)
        names = [tuple(f"{c}{n + 1}" for n in range(v.shape[1])) for c, v in (("x", x), ("y", y))]
        return Samples(x[order], y[order], *names, np.arange(2, len(x) + 2))


SOUND, MISHAPS = {}, {}


def kind(table, sensors):
    def register(change):
        table[change.__name__.replace("_", " ")] = change, sensors
        return change

    return register


@kind(SOUND, ALL)
def plain(b):
    pass


@kind(SOUND, ALL)
def spikes(b):
    for x in b.x:
        wild = b.rng.random(len(x)) < 0.04
        x[wild, 0] = np.abs(x[wild, 0]) * b.rng.uniform(0.1, 0.6, wild.sum()) + 50


@kind(SOUND, LINES)
def noise_of_5_percent(b):
    b.take(b.sensor.points, 400, np.array([b.reach / 20]))


@kind(SOUND, LINES)
def filtered_readings(b):
    for x in b.x:
        noise = b.rng.normal(0, b.reach / 1000, len(x) + 30)
        x[:, 0] += np.convolve(noise, 0.44 * 0.9 ** np.arange(31), "valid")


@kind(SOUND, ONE_INPUT)
def jittering_meter(b):
    for y in b.y:
        y += b.rng.normal(0, b.span / 5000, y.shape)


@kind(SOUND, ONE_INPUT)
def flickering_meter(b):
    for y in b.y:
        y += b.span / 2000 * (b.rng.random(y.shape) < 0.25)


@kind(SOUND, ALL)
def references_placed_roughly(b):
    points = b.sensor.points
    b.take(points, applied=points * (1 + b.rng.normal(0, 0.002, (len(points), 1))))


@kind(SOUND, ALL)
def few_readings(b):
    b.take(b.sensor.points, b.rng.integers(8, 12))


@kind(SOUND, ONE_INPUT)
def typed_table(b):
    b.take(b.sensor.points, 1)


@kind(SOUND, LINES)
def two_points(b):
    b.take(b.sensor.points[[0, -1]])


@kind(SOUND, ONE_INPUT)
def up_and_down(b):
    points = b.sensor.points
    b.take(np.vstack([points, points[-2::-1]]))
    for x in b.x[len(points) :]:
        x += b.sensor.noise + b.reach / 5000


@kind(SOUND, LINES)
def ringing_at_first(b):
    for before, x in zip(b.x, b.x[1:], strict=False):
        x[:4] += (before[-1] - x[0]) * np.array([0.6, -0.3, 0.1, -0.04])[:, None]


@kind(SOUND, LINES)
def creep(b):
    for x in b.x:
        x[:, 0] += np.linspace(0, b.reach / 400, len(x))


@kind(SOUND, LINES)
def coarse_and_quiet(b):
    step = b.reach / 300
    b.take(b.sensor.points, noise=np.array([step * b.rng.uniform(0.1, 0.5)]))
    b.x = [(x / step).round() * step for x in b.x]


@kind(SOUND, LINES)
def references_in_turn(b):
    b.shuffled = True


@kind(SOUND, LINES)
def long_sweep(b):
    low, high = b.sensor.points[[0, -1], 0]
    b.take(np.linspace(low, high, 150)[:, None], 1)


@kind(SOUND, LINES)
def sweep_with_a_rounded_reference(b):
    low, high = b.sensor.points[[0, -1], 0]
    steps = b.rng.integers(60, 150)
    path = np.linspace(0, steps, steps * b.rng.integers(6, 12))
    path = np.concatenate([path, path[::-1][: b.rng.choice([0, len(path) // 2])]])[:, None]
    levels = b.sensor.read(low + (high - low) * path / steps)
    b.x = [levels + b.sensor.noise * b.rng.normal(size=levels.shape)]
    b.y = [low + (high - low) * path.round() / steps]


@kind(SOUND, ALL)
def heavy_tails(b):
    for x in b.x:
        x += b.sensor.noise * b.rng.standard_t(1.5, x.shape)


@kind(SOUND, ONE_INPUT)
def reference_typed_early(b):
    early = len(b.x[0]) // 7
    for before, x in zip(b.x[-2::-1], b.x[:0:-1], strict=True):
        x[:early] = before[-early:]


@kind(MISHAPS, LINES)
def warming_up(b):
    ramp = np.linspace(0, b.reach * b.rng.uniform(0.03, 0.15), len(b.x) * len(b.x[0]))
    b.x = np.split(np.vstack(b.x) + ramp[:, None], len(b.x))


@kind(MISHAPS, LINES)
def warming_up_through_many_points(b):
    low, high = b.sensor.points[[0, -1], 0]
    b.take(np.linspace(low, high, 55)[:, None], 20, b.sensor.noise / 30)
    warming_up(b)


@kind(MISHAPS, ALL)
def one_zero_too_many(b):
    b.y[b.loaded()] *= 10


@kind(MISHAPS, ALL)
def one_zero_too_few(b):
    b.y[b.rng.integers(len(b.y) // 2, len(b.y))] /= 10


@kind(MISHAPS, LINES)
def wrong_digit(b):
    b.y[b.loaded()] += b.rng.choice([-1, 1]) * b.span * b.rng.uniform(0.05, 0.2)


@kind(MISHAPS, (*ONE_INPUT, accelerometer))
def references_swapped(b):
    at = b.loaded()
    b.y[at - 1], b.y[at] = b.y[at], b.y[at - 1]


@kind(MISHAPS, ALL)
def forgotten_weight(b):
    applied, at = b.sensor.points.copy(), b.loaded()
    applied[at] = applied[at - 1]
    b.take(b.sensor.points, applied=applied)


@kind(MISHAPS, ALL)
def dead_sensor(b):
    for x in b.x:
        x[:, 0] = b.x[0][0, 0] + b.rng.normal(0, b.sensor.noise[0], len(x))


@kind(MISHAPS, LINES)
def dead_sensor_at_two_points(b):
    b.take(b.sensor.points[[0, -1]], applied=b.sensor.points[[0, 0]])


@kind(MISHAPS, LINES)
def floating_input(b):
    walk = b.x[0][0] + np.cumsum(b.rng.normal(0, b.sensor.noise, (len(b.x) * len(b.x[0]), 1)), 0)
    b.x = np.split(walk, len(b.x))


@kind(MISHAPS, (*LINES, adc))
def saturated(b):
    first, last = b.x[0].mean(), b.x[-1].mean()
    rail = first + (last - first) * b.rng.uniform(0.7, 0.97)
    b.x = [np.minimum(x, rail) if last > first else np.maximum(x, rail) for x in b.x]


@kind(MISHAPS, (thermometer, thermistor))
def still_settling(b):
    count, state = len(b.x[0]), b.sensor.points[0]
    tau, wait = count * b.rng.uniform(0.3, 3), b.rng.uniform(0, 2)
    for x, point in zip(b.x, b.sensor.points, strict=True):
        felt = point + (state - point) * np.exp(-wait - np.arange(count) / tau)[:, None]
        x += b.sensor.read(felt) - b.sensor.read(point)
        state = felt[-1]


@kind(MISHAPS, LINES)
def reference_not_retyped(b):
    at = b.loaded()
    b.y[at] = b.y[at - 1]


@kind(MISHAPS, (compensated_scale,))
def one_weight_when_warm(b):
    points = b.sensor.points
    b.take(points[(points[:, 1] == 8) | (points[:, 0] == b.rng.choice([0, 1000]))])


@kind(MISHAPS, (platform,))
def centre_only(b):
    b.take(np.linspace(0, 20000, 7)[:, None] * [1, 0.25, 0.25, 0.25, 0.25])


@kind(MISHAPS, (adc,))
def three_set_points_for_a_cubic(b):
    b.take(b.sensor.points[[0, 4, -1]])
    jittering_meter(b)


@kind(MISHAPS, LINES)
def line_through_a_curve(b):
    straight, (low, high) = b.sensor.read, b.sensor.points[[0, -1], 0]
    bend = b.rng.uniform(0.25, 0.8) / (high - low)
    b.sensor.read = lambda c: straight(c + bend * (c - low) * (c - high))
    b.take(b.sensor.points)


@kind(MISHAPS, LINES)
def zero_knocked(b):
    for x in b.x[b.loaded() :]:
        x += b.reach * 0.15


@kind(MISHAPS, LINES)
def spikes_in_a_sweep(b):
    long_sweep(b)
    for at in b.rng.choice(len(b.x), b.rng.integers(1, 5)):
        b.x[at] += b.reach * 10 ** b.rng.uniform(0, 2)


@kind(MISHAPS, LINES)
def slip_in_a_typed_table(b):
    typed_table(b)
    b.y[b.loaded()] *= b.rng.choice([0.1, 2, 10])


def on_the_host(samples, options):
    return api.fit(samples, **options).model


def in_the_library(samples, options):
    options = dict(options)
    fit = find(options.pop("recipe", ""))(samples.inputs, samples.outputs, **options)
    fit.add_many(samples.x.ravel().tolist(), samples.y.ravel().tolist())
    return fit.solve()


def trial(name, seed, solve):
    """The worst error of what was saved, as a share of the span; or the refusal."""
    change, sensors = (SOUND | MISHAPS)[name]
    rng = np.random.default_rng([seed, *name.encode()])
    bench = Bench(rng, sensor := sensors[seed % len(sensors)](rng))
    change(bench)
    try:
        model = solve(bench.samples(), sensor.options)
    except (CalibrationError, UserError) as refusal:
        return str(refusal)
    conditions = sensor.probes(rng)
    errors = Curve.of(model).predict(sensor.read(conditions)) - conditions[:, : sensor.outputs]
    return float(np.abs(errors).max() / bench.span)
