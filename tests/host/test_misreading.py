"""Logs that could be misread in a way that still gives a good-looking fit."""

import json

import pytest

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
