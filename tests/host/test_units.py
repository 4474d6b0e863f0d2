"""The thermistor recipe follows the units that a log states, or refuses a contradiction."""

import math
from pathlib import Path

import pytest
from pytest import approx

import calfit_host
from calfit_host.errors import UserError
from calfit_host.logs import units
from support.commands import calfit

CASES = Path(__file__).parent / "cases"
CELSIUS = (0, 25, 50, 100)
OHMS = [10_000 * math.exp(3950 * (1 / (t + 273.15) - 1 / 298.15)) for t in CELSIUS]
PART = {"beta": approx(3950), "r25_ohms": approx(10_000)}


def log(header, row):
    """`mixed` is in kilohms or ohms, whichever suits."""
    lines = [header]
    for r, c in zip(OHMS, CELSIUS, strict=True):
        mixed = f"{r / 1000} kΩ" if r > 1000 else f"{r} Ω"
        values = {"r": r, "k": r / 1e3, "m": r / 1e6, "c": c, "f": c * 1.8 + 32, "K": c + 273.15}
        short = mixed.replace(" ", "").removesuffix("Ω")
        lines.append(row.format(**values, mixed=mixed, short=short, apart=mixed.replace(" ", ",")))
    Path("ntc.log").write_text("\n".join(lines) + "\n", "utf-8")
    return "ntc.log"


def fit(path, unit, **options):
    return calfit_host.fit(path, recipe="thermistor", unit=unit, beta=True, **options)


HEADINGS = {
    "fahrenheit": "T (°F)|T [degF]|temp_f|Temp/°F|T/F|tempF|Fahrenheit|deg F|F|temp_degf|T in ºF"
    "|TEMP_F|temperature F|ref_f_meter|T ℉|Temperature, degrees F|TF|T (deg. F)|T(oF)",
    "kelvin": "kelvin|T (K)|T[K]|temp_k|T/K|K|TempK|temp_kelvin|Temperature in K",
    "celsius": "T (°C)|temp_c|celsius|degC|type K (°C)|Temp C",
    "": "temp|ref|type_k|K-type|thermocouple K|probe F|fluke|tick|column2|of",
    "kohm": "R (kΩ)|R [kOhm]|r_kohm|R/kΩ|r_k|R (k)|kilohms|Resistance (K Ohm)|KOHM|resKohm|Rk",
    "megohm": "R (MΩ)|R [M Ohm]|megohm|r_mohm|R (M)|R/MOhm",
    "ohm": "ohms|R (Ω)|r_ohm|R/\u2126|10k NTC (ohms)|ntc_10k_ohms_x",
    None: "R|resistance|10k NTC|ntc_10k|raw|NTC 10 kΩ|ntc10k",
}


@pytest.mark.parametrize("unit", HEADINGS)
def test_a_heading_states_its_unit_in_many_ways(unit):
    stated = units.resistance_in if unit in (*units.OHMS, None) else units.temperature_in
    assert [name for name in HEADINGS[unit].split("|") if stated(name) != (unit or "")] == []


@pytest.mark.parametrize(
    ("header", "row", "unit"),
    [
        ("ohms,temp (°F)", "{r},{f}", "ohm"),
        ("R [kΩ];T [K]", "{k};{K}", "kohm"),
        ("R (MΩ)  T (°F)", "{m} {f}", "megohm"),
        ("R in ohms   Temp F", "{r} {f}", "ohm"),
        ("# ohms -> °F", "- {r} -> {f}", "ohm"),
        ("r,t\nkOhm,degF", "{k},{f}", "kohm"),
        ("r,t", "{k}K,{K}K", "kohm"),
        ("r,t", "{k} k ohm,{f} deg F", "kohm"),
        ("r t", "{k} kΩ {f} °F", "kohm"),
        ("r,t,unit", "{r},{f},F", "ohm"),
        ("r,unit,t", "{apart},{c}", "kohm"),
        ("r,t", "{mixed},{c}", "ohm"),
        ("r,t", "{mixed},{f}°F", "kohm"),
        ("r,t", "{short},{c}", "kohm"),
        ("", "- {mixed} -> {f}°F", "kohm"),
        ("", "r={k} kΩ t={f} °F", "kohm"),
        ("", "R: {mixed}\nT: {K} K", "ohm"),
        ("", '{{"r": "{mixed}", "t_f": {f}}}', "ohm"),
    ],
)
def test_stated_units_give_the_parts_true_constants(header, row, unit):
    assert fit(log(header, row), unit).parameters == PART


def test_the_references_of_a_wide_log_may_be_in_fahrenheit():
    Path("wide.csv").write_text("32F,77F,122F,212F\n" + ",".join(map(str, OHMS)))
    assert fit("wide.csv", "ohm", wide=True).parameters == PART


@pytest.mark.parametrize(
    ("header", "row", "unit", "message"),
    [
        ("R (kΩ),t", "{k},{c}", "ohm", "is in kohm, and not in ohm; give --unit kohm"),
        ("ohms,t", "{r},{c}", "kohm", "give --unit ohm"),
        ("r,t", "{m}MΩ,{c}", "kohm", "give --unit megohm"),
        ("r,t", "{k} V,{c}", "kohm", "is in V, and not in kohm"),
        ("r,t (°C)", "{r},{f}°F", "ohm", "marked as celsius, and its cells are in °F"),
        ("r,t (K)", "{r},{c}", "ohm", "marked as kelvin, and its cells are too low"),
        ("celsius,r", "{K},{r}", "ohm", "-x 'r' -y 'celsius'"),
    ],
)
def test_a_contradiction_is_refused(header, row, unit, message):
    with pytest.raises(UserError, match=message):
        fit(log(header, row), unit)


def test_ohms_are_no_counts():
    with pytest.raises(UserError, match="is in ohm, and not an ADC's counts"):
        fit(log("ohms,t", "{r},{c}"), None, pullup=10_000)


def test_verify_and_predict_convert_a_log_to_the_calibrations_units():
    options = ["--recipe", "thermistor", "--unit", "kohm", "--beta", "-o", "ntc.cal"]
    assert "from Fahrenheit" in calfit("fit", log("r,t_f", "{mixed},{f}"), *options).output
    assert "PASS, bit for bit" in calfit("verify", "ntc.cal", "ntc.log").output
    other = log("ohms,kelvin", "{r},{K}")
    assert "PASS" in calfit("verify", "ntc.cal", other, "--tolerance", "1e-6").output
    header, *rows = calfit("predict", "ntc.cal", other, "-x", "ohms").output.splitlines()
    assert header == "line,kohm,celsius"
    assert [float(row.split(",")[-1]) for row in rows] == approx(CELSIUS, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "unit", "beta", "r25"),
    [
        ("ntc_fahrenheit.csv", "ohm", 3950.1, 9999.8),
        ("ntc_kelvin.csv", "ohm", 3949.9, 10000.1),
        ("ntc_kohm_cells.csv", "kohm", 4050.0, 47000),
        ("units_in_every_cell.csv", "kohm", 4050.0, 47000),
        ("ntc_arrows.yaml", "kohm", 4050.0, 47000),
    ],
)
def test_typed_tables_give_numpys_constants(name, unit, beta, r25):
    found = fit(CASES / name, unit).parameters
    assert found == {"beta": approx(beta, abs=0.05), "r25_ohms": approx(r25, rel=2e-5)}


def test_kilohms_in_the_cells_contradict_ohms():
    options = ["--recipe", "thermistor", "--unit", "ohm", "--beta"]
    assert "give --unit kohm" in calfit("fit", CASES / "ntc_kohm_cells.csv", *options).refusal
