"""Other people's logs, fitted as they lie, against the figures published with them."""

import re

import numpy as np
import pytest
from pytest import approx

from support.commands import calfit

# Those with --force test arithmetic, and are no calibrations.
NIST = {
    "Norris": "-x 2",
    "Pontius": "-x 2 --degree 2",
    "NoInt1": "-x 2 --no-intercept --force",
    "NoInt2": "-x 2 --no-intercept --force",
    "Filip": "-x 2 --degree 10",
    "Longley": "-x 2,3,4,5,6,7 --force",
    **{f"Wampler{number}": "-x 2 --degree 5" for number in (1, 2, 3)},
    **{f"Wampler{number}": "-x 2 --degree 5 --force" for number in (4, 5)},
}
AIR = ["-y", "CO(GT)", "-x", "PT08.S1(CO),PT08.S2(NMHC),PT08.S3(NOx),PT08.S4(NO2),PT08.S5(O3),T,RH"]


@pytest.fixture
def fit_of(reference_data, fitted):
    return lambda name, options, *more: fitted(reference_data / name, *options.split(), *more)


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values_come_back_from_a_board_to_nine_digits(reference_data, fit_of, name):
    header = (reference_data / f"nist/{name}.dat").read_text()
    values, errors = np.array(re.findall(r"(?m)^ +B\d+ +(\S+) +(\S+)", header), dtype=float).T
    result = fit_of(f"nist/{name}.dat", NIST[name] + " -y 1 --port sim")
    assert result["verified"]
    assert result["coefficients"][0] == approx(values, rel=1e-9, abs=0)
    if errors.any():  # Wampler 1 and 2 are exact
        assert result["standard_errors"][0] == approx(errors, rel=1e-7, abs=0)
    assert result["r2"][0] == approx(float(re.search(r"R-Squared +(\S+)", header)[1]), rel=1e-9)


def test_air_quality_is_refused_until_its_missing_code_is_named(reference_data, fit_of):
    name = "air_quality/AirQualityUCI.csv"
    assert "--missing -200" in calfit("fit", reference_data / name, *AIR).refusal
    result = fit_of(name, "--missing -200", *AIR)
    assert (result["samples"], result["rmse"][0]) == (7344, approx(0.483, abs=5e-4))


def test_air_quality_drifts_after_its_first_rows(reference_data):
    import calfit_host

    path = reference_data / "air_quality/AirQualityUCI.csv"
    samples = calfit_host.read_samples(path, AIR[3], AIR[1], missing=[-200])
    result, later = calfit_host.fit(samples.take(slice(336))), samples.take(slice(336, None))
    errors = [result.model.predict(x) for x in later.x.tolist()] - later.y[:, 0]
    assert result.figures["rmse"][0] == approx(0.256, abs=5e-4)
    assert np.sqrt(np.mean(errors**2)) == approx(1.080, abs=5e-4)


@pytest.mark.parametrize(("degree", "rmse"), [(1, 63.2), (3, 12.5), (4, 5.71)])
def test_esp32_adc_without_its_rails(fit_of, degree, rmse):
    result = fit_of("adc/esp32.csv", f"-x att3_avg64 -y voltage --recipe adc --degree {degree}")
    assert (result["samples"], result["rmse"][0]) == (43, approx(rmse, rel=4e-3))


@pytest.mark.parametrize(
    ("model", "rmse"), [("", 2.98), ("--degree 5", 2.84), ("--recipe rp2040-adc", 1.02)]
)
def test_rp2040_adc_needs_its_steps(fit_of, model, rmse):
    result = fit_of("adc/rp2040.csv.gz", "-x 2 -y 1 --y-scale 0.125 " + model)
    assert result["rmse"][0] == approx(rmse, abs=5e-3)


def test_hx711_workbook_reading_by_reading(fit_of):
    result = fit_of("load_cell/hx711.xlsx", "--wide --no-pool")
    assert (result["samples"], result["rmse"][0]) == (12110, approx(7.36, abs=5e-3))
    assert result["coefficients"][0][1] == approx(-0.009794, abs=5e-7)


@pytest.mark.parametrize("recipe", ["", "--recipe load-cell"])
def test_hx711_workbook_makes_four_points(fit_of, recipe):
    result = fit_of("load_cell/hx711.xlsx", "--wide " + recipe)
    means, medians = np.array([[-531.42, -0.009831], [-527.42, -0.009790]])
    assert result["samples"] == 4
    # A robust point is neither a mean nor a median, but is no further off than they are apart.
    assert (np.abs(result["coefficients"][0] - means) < np.abs(medians - means)).all()


@pytest.mark.parametrize(
    ("options", "rmse"),
    [("--unit kohm --beta", 1.46), ("--unit kohm", 0.067), ("--unit ohm", 0.184)],
)
def test_thermistor_table(fit_of, options, rmse):
    result = fit_of("thermistor/table.csv", "-x 3 -y 1 --recipe thermistor " + options)
    assert result["rmse"][0] == approx(rmse, rel=8e-3)


def test_thermistor_typo_is_named_and_the_rest_is_not_monotonic(fit_of):
    options = "-x 2 -y 1 --recipe thermistor --unit megohm --force"
    result = fit_of("thermistor/measured_with_typo.csv", options)
    assert result["verdict"]["check"] == "agreed"
    assert any("log(0)" in note and "(line 9)" in note for note in result["notes"])
    assert any("not monotonic" in warning for warning in result["warnings"])


@pytest.mark.parametrize(
    ("name", "offset", "spread"),
    [
        ("full_sphere.txt", [28.557, -39.981, -27.428], 0.0217),
        ("uneven_with_outliers.csv", [6159, 253, 3446], 0.062),
    ],
)
def test_magnetometer_offset_and_spread(fit_of, name, offset, spread):
    result = fit_of(f"magnetometer/{name}", "--recipe ellipsoid")
    assert result["offset"] == approx(offset, abs=0.015 * result["radius"])
    assert result["spread"] == approx(spread, abs=0.002)


def test_planar_magnetometer_log_is_refused(reference_data):
    path = reference_data / "magnetometer/nearly_planar.txt"
    assert "poor coverage" in calfit("fit", path, "--recipe", "ellipsoid").refusal


@pytest.mark.parametrize(
    ("options", "samples", "within"), [(["--no-pool"], 5596, 5e-3), ([], 6, 0.1)]
)
def test_six_position_accelerometer(fit_of, options, samples, within):
    """The published gains are of the rows. Pooling weighs each pose alike."""
    poses = [
        f"--label={name}_{side}=" + ",".join(str(g * (axis == name)) for axis in "xyz")
        for name in "xyz"
        for side, g in (("p", 9.81), ("a", -9.81))
    ]
    result = fit_of(
        "accelerometer/six_position.csv", "-x acc_x,acc_y,acc_z --recipe affine", *poses, *options
    )
    assert result["samples"] == samples
    assert result["gains"] == approx([208.55, 207.98, 214.78], abs=within)


def test_colour_matrix_from_two_files(reference_data, fit_of):
    photo = reference_data / "colour/photo.csv"
    result = fit_of("colour/rendered.csv", "--recipe affine --y-log", photo)
    assert np.shape(result["coefficients"]) == (3, 4)
    assert np.sqrt(np.mean(np.square(result["rmse"]))) == approx(0.0226, abs=5e-5)
