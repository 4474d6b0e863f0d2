"""Logs that could be misread in a way that still gives a good-looking fit."""

import json
from pathlib import Path

import pytest
from pytest import approx

from support.commands import calfit
from support.workbooks import ods, xlsx

VOLTS, KILOS = [1.125, 2.125, 3.125, 4.125], [10.0, 20.0, 30.0, 40.0]
SHEET = {"A1": "volts", "B1": "kilos"} | {
    f"{letter}{row}": value
    for letter, values in zip("AB", (VOLTS, KILOS), strict=True)
    for row, value in enumerate(values, 2)
}
TYPED = {  # forms that hold numbers, not their spelling
    "xlsx": xlsx(SHEET),
    "ods": ods([["volts", "kilos"], *zip(VOLTS, KILOS, strict=True)]),
    "json": json.dumps({"volts": VOLTS, "kilos": KILOS}),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["xlsx", "ods"])
def test_a_workbook_is_read_without_a_warning(form, read):
    assert read(TYPED[form]).x[:, 0].tolist() == VOLTS


@pytest.mark.parametrize("form", TYPED)
def test_a_decimal_comma_does_not_make_thousands_of_a_true_number(form, read):
    assert read(TYPED[form], how={"decimal": ","}).x[:, 0].tolist() == VOLTS


def test_a_decimal_comma_applies_to_the_text_beside_true_numbers(read):
    content = '{"a": [1.125e2, "1,125", "1.125", -2.125], "b": [1, 2, 3, 5]}'
    assert read(content, how={"decimal": ","}).x[:, 0].tolist() == [112.5, 1.125, 1125, -2.125]


@pytest.mark.parametrize("code", ["-9,999", "-9.999"])
def test_a_missing_code_may_have_either_decimal_mark(code, read):
    samples = read("a;b\n1,5;10\n-9,999;20\n3,5;30\n", missing=[code, "1e999"])
    assert samples.x[:, 0].tolist() == [1.5, 3.5]


def two_logs(gap, x_at, y_at):
    """Of y = 2 x, each with one value replaced."""
    for name, factor, at in (("x", 1, x_at), ("y", 2, y_at)):
        lines = [gap if row == at else str(factor * row) for row in range(200)]
        Path(f"{name}.txt").write_text("\n".join([name, *lines, ""]))
    return "x.txt", "--y-log", "y.txt"


@pytest.mark.parametrize("places", [(5, 195), (0, 199), (5, None)])
@pytest.mark.parametrize("gap", ["nan", "#N/A"])
def test_a_missing_value_keeps_two_logs_in_step(gap, places, fitted):
    assert fitted(*two_logs(gap, *places))["coefficients"][0] == approx([0, 2], abs=1e-9)


@pytest.mark.parametrize("gap", ["", "# timeout"])
def test_two_logs_that_lack_different_rows_are_refused(gap, fitted):
    refusal = calfit("fit", *two_logs(gap, 5, 195)).refusal
    assert "x.txt, line 8, would be paired with y.txt, line 7" in refusal
    assert fitted(*two_logs(gap, 5, 5))["coefficients"][0] == approx([0, 2], abs=1e-9)


@pytest.mark.parametrize("name", ["Seconds", "reading_no", "Measurement #"])
def test_a_rising_time_or_counter_is_no_input(name):
    Path("log.csv").write_text(f"{name},raw,grams\n1,10,0\n2,20,1\n4,40,3\n5,70,6\n")
    assert "Chose -x raw -y grams" in calfit("fit", "log.csv").output
