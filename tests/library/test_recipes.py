import numpy as np
import pytest

from calfit import CalibrationError, Fit, Model
from calfit.recipes.adc import Adc, Rp2040Adc
from calfit.recipes.affine import SIX_POSITIONS, Affine
from calfit.recipes.ellipsoid import Ellipsoid
from calfit.recipes.load_cell import LoadCell
from calfit.recipes.thermistor import Thermistor
from support.fitting import fed

SOFT_IRON = np.array([[1.2, 0.1, -0.05], [0.1, 0.85, 0.08], [-0.05, 0.08, 1.0]])
HARD_IRON = np.array([120, -340, 75])


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_load_cell_counts_repeated_readings_as_one_point(rng):
    cell = LoadCell()
    for grams, repeats in ((0, 900), (100, 12), (500, 40)):
        counts = 8000 + 420 * grams + rng.normal(0, 20, repeats).round()
        counts[::11] = 8_388_607
        fed(cell, counts, [grams] * repeats)
    model = cell.solve()
    assert (cell.samples, model.statistics().samples, cell.dropped) == (3, 3, 82 + 2 + 4)
    parameters = LoadCell.parameters(model)
    assert parameters["counts_per_unit"] == pytest.approx(420, abs=0.05)
    assert parameters["zero_counts"] == pytest.approx(8000, abs=15)


def test_solving_or_saving_in_mid_point_does_not_split_it(rng):
    grams = np.repeat([0, 100, 500], 20)
    counts = 420 * grams + rng.normal(0, 20, 60)
    cell = fed(LoadCell(), counts[:50], grams[:50])
    cell.solve()
    cell = fed(Fit.from_bytes(cell.to_bytes()), counts[50:], grams[50:])
    assert cell.solve().to_bytes() == fed(LoadCell(), counts, grams).solve().to_bytes()


def test_a_load_cell_compensates_zero_and_span_for_temperature(rng):
    def counts(grams, celsius):
        return (8000 + 30 * celsius) + 420 * (1 + 2e-4 * celsius) * grams

    cell = LoadCell(("counts", "celsius"))
    for grams in (0, 500, 1000):
        for celsius in (5, 20, 40):
            for _ in range(10):
                cell.add((counts(grams, celsius) + rng.normal(), rng.normal(celsius, 0.05)), grams)
    assert cell.samples == 9
    assert cell.solve().predict((counts(750, 33), 33)) == pytest.approx(750, abs=0.02)


def test_a_curved_load_cell_needs_three_weights(rng):
    grams = np.tile([0, 500], 5)
    with pytest.raises(CalibrationError, match="distinct reference values"):
        fed(LoadCell(degree=2), 420 * grams + rng.normal(0, 20, 10), grams).solve()


def test_an_adc_leaves_out_clipped_readings():
    volts = np.linspace(0, 3.3, 60)
    counts = np.clip(1400 * volts + 30 * volts**2 - 200, 0, 4095).round()
    adc = Adc()
    inside = (counts > 0) & (counts < 4095)
    assert [adc.add(*row) for row in zip(counts, volts, strict=True)] == inside.tolist()
    expected = np.polyfit(counts[inside], volts[inside], 3)[::-1]
    np.testing.assert_allclose(adc.solve().coefficients()[0], expected, rtol=1e-7)


def test_sixteen_bit_readings_are_not_mistaken_for_twelve():
    counts = np.arange(1000, 60_000, 500)
    with pytest.raises(CalibrationError, match="16 for read_u16"):
        fed(Rp2040Adc(), counts, counts).solve()


@pytest.mark.parametrize("bits", [12, 16])
def test_the_rp2040s_four_steps_are_found(bits):
    codes = np.arange(1, 4095, 7)
    true = codes + 8 * sum(codes >= knot for knot in (512, 1536, 2560, 3584))
    model = fed(Rp2040Adc(bits=bits), codes << bits - 12, true).solve()
    np.testing.assert_allclose(model.coefficients()[0][2:], 8, rtol=1e-9)


@pytest.mark.parametrize(("unit", "ohms"), [("ohm", 1), ("kohm", 1e3), ("megohm", 1e6)])
def test_a_thermistor_has_the_same_constants_in_any_unit(unit, ohms):
    a, b, c = 1.129e-3, 2.341e-4, 8.767e-8
    resistance = np.geomspace(700, 300_000, 12)
    celsius = 1 / (a + b * np.log(resistance) + c * np.log(resistance) ** 3) - 273.15
    model = fed(Thermistor(unit=unit), resistance / ohms, celsius).solve()
    assert Thermistor.parameters(model) == pytest.approx({"a": a, "b": b, "c": c}, rel=1e-9)
    assert model.predict(resistance[3] / ohms) == pytest.approx(celsius[3], abs=1e-9)


def test_a_beta_thermistor_from_two_points():
    hot = 10_000 * np.exp(3950 * (1 / 358.15 - 1 / 298.15))
    model = fed(Thermistor(unit="ohm", beta=True), [10_000, hot], [25, 85]).solve()
    assert Thermistor.parameters(model) == pytest.approx({"beta": 3950, "r25_ohms": 10_000})
    with pytest.raises(CalibrationError, match="unit"):
        Thermistor()


def test_six_positions_give_an_accelerometers_gains_and_offsets(rng):
    poses = np.repeat(SIX_POSITIONS, 20, axis=0)
    raw = poses @ (200 * SOFT_IRON) + HARD_IRON + rng.normal(0, 1, poses.shape)
    parameters = Affine.parameters(fed(Affine(), raw, poses).solve())
    np.testing.assert_allclose(parameters["offset"], HARD_IRON, atol=0.5)
    np.testing.assert_allclose(parameters["gains"], 200 * np.linalg.norm(SOFT_IRON, axis=1), 1e-3)
    with pytest.raises(CalibrationError, match="distinct reference values"):
        three = np.r_[0:20, 40:60, 80:100]
        fed(Affine(), raw[three], poses[three]).solve()


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def magnetometer(rng, directions, noise=2):
    return 500 * directions @ SOFT_IRON + HARD_IRON + rng.normal(0, noise, directions.shape)


def ellipsoid_of(readings, **options):
    fit = Ellipsoid(**options)
    fit.add_many(readings.ravel())
    return fit


@pytest.mark.parametrize("dwell", [None, "first", "last"])
def test_heading_is_recovered_to_half_a_degree_despite_dwelling(rng, dwell):
    moving = magnetometer(rng, unit(rng.normal(size=(400, 3))))
    still = magnetometer(rng, np.tile([0.6, 0, 0.8], (4000, 1))) + 8  # and beside some iron
    readings = {None: [moving], "first": [still, moving], "last": [moving, still]}[dwell]
    model = ellipsoid_of(np.vstack(readings)).solve()
    headings = np.radians(np.arange(0, 360, 10))
    field = unit(np.column_stack([np.cos(headings), np.sin(headings), np.full(36, 1.2)]))
    found = np.array([model.predict(row) for row in magnetometer(rng, field, noise=0)])
    error = np.angle((found[:, 0] + 1j * found[:, 1]) / np.exp(1j * headings), deg=True)
    assert np.abs(error).max() < 0.5


def test_an_ellipsoid_maps_onto_the_radius_asked_for_and_survives_a_file(rng):
    readings = magnetometer(rng, unit(rng.normal(size=(100, 3))), noise=0)
    fit = Fit.from_bytes(ellipsoid_of(readings, radius=9.81).to_bytes())
    parameters = Ellipsoid.parameters(Model.from_bytes(fit.solve().to_bytes()))
    np.testing.assert_allclose(parameters["offset"], HARD_IRON, rtol=1e-9)
    np.testing.assert_allclose(parameters["matrix"], np.linalg.inv(SOFT_IRON) * 9.81 / 500, 1e-8)
    assert parameters["radius"] == pytest.approx(9.81)
    assert parameters["coverage"] == pytest.approx(fit.coverage()[0], abs=0.001)


@pytest.mark.parametrize(
    ("directions", "message"),
    [
        (lambda rng: unit(rng.normal(size=(300, 3)) * [1, 0.05, 1]), "'y' hardly changed. Tilt"),
        (lambda rng: np.zeros((300, 3)), "turn the board"),
        (lambda rng: np.tile(np.vstack([np.eye(3), -np.eye(3)]), (9, 1)), "diagonals"),
        (lambda rng: unit(rng.normal(size=(12, 3))), "turn the board"),
    ],
)
def test_poor_coverage_is_refused_with_what_to_do(rng, directions, message):
    with pytest.raises(CalibrationError, match=message):
        ellipsoid_of(magnetometer(rng, directions(rng))).solve()


@pytest.mark.parametrize("glitch", [1400, -4096, 32767])
def test_one_glitch_does_not_reach_an_ellipsoid(rng, glitch):
    readings = magnetometer(rng, unit(rng.normal(size=(200, 3))))
    readings[120, 0] = glitch
    offset = Ellipsoid.parameters(ellipsoid_of(readings).solve())["offset"]
    np.testing.assert_allclose(offset, HARD_IRON, atol=1)


@pytest.mark.parametrize("seed", range(10))
def test_a_noisy_or_glitching_thermometer_lets_no_spike_into_a_load_cell(seed):
    rng, cell = np.random.default_rng(seed), LoadCell(2)
    for celsius in (10, 35):
        for grams in (0, 250, 500):
            counts = 8000 + 30 * celsius + 420 * grams + rng.normal(0, 20, 30)
            counts[rng.random(30) < 0.03] = 8_388_607
            temperatures = rng.normal(celsius, 0.7, 30)
            temperatures[15] = 85
            fed(cell, np.column_stack([counts, temperatures]), [grams] * 30)
    assert cell.solve().predict((8000 + 30 * 25 + 420 * 500, 25)) == pytest.approx(500, abs=0.2)


def test_one_temperature_cannot_compensate_a_load_cell(rng):
    grams = np.array([0, 100, 200, 300, 500])
    x = np.column_stack([420 * grams + rng.normal(0, 20, 5), rng.normal(21, 0.05, 5)])
    with pytest.raises(CalibrationError, match="another temperature"):
        fed(LoadCell(2), x, grams).solve()


def test_touch_targets_on_one_line_are_refused(rng):
    targets = np.repeat([(20, 15), (160, 121), (300, 225), (300, 15)], 20, axis=0)
    raw = 12 * targets + rng.normal(200, 8, targets.shape)
    with pytest.raises(CalibrationError, match="one line or plane"):
        fed(Affine(2, 2), raw[:60], targets[:60]).solve()
    assert fed(Affine(2, 2), raw, targets).solve().predict((3560, 560)) == pytest.approx(
        [280, 30], abs=0.5
    )


def test_twelve_bit_readings_are_not_mistaken_for_sixteen():
    with pytest.raises(CalibrationError, match="bits=12"):
        fed(Adc(bits=16), [10, 900, 2000, 3000, 4095], [0, 1, 2, 3, 5]).solve()
