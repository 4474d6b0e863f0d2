"""The record of a live calibration, on the simulator, whose cell reads about 81500 + 420 a gram."""

import csv
import hashlib
import json
import os
from pathlib import Path

import pytest
from pytest import approx

from calfit import Model
from support.commands import calfit

LINE = ("session", "--port", "sim", "--name", "scale", "--references", "0,250,500")


@pytest.fixture(autouse=True)
def reading_20_low():
    model = Model.from_formula("value = (raw - 81500) / 420 - 20")
    model.notes["due"] = "2020-01-01"
    model.save("scale.cal")
    calfit("push", "scale.cal", "--port", "sim").output  # noqa: B018


def on_the_board():
    files = Path(os.environ["CALFIT_SIM_HOME"]).rglob("*.cal")
    return {path.name: path.read_bytes() for path in files}


def last_row():
    with Path("results.csv").open(newline="") as file:
        return list(csv.DictReader(file))[-1]


def test_a_board_on_the_line_is_recorded_as_found_and_as_left():
    options = ("--tolerance", 0.5, "--note", "operator==1+1", "--report", "{board}.html")
    assert "OUTSIDE the tolerance of 0.5, with an error of -20." in calfit(*LINE, *options).output
    row, files = last_row(), on_the_board()
    model = Model.from_bytes(files["scale.cal"])
    assert files["scale.previous.cal"] == Path("scale.cal").read_bytes()
    assert (model.notes["operator"], row["note:operator"]) == ("=1+1", "'=1+1")
    assert float(row["as_found_error"]) == approx(-20 - 0.0004 * 500**2 / 420, abs=0.05)
    assert (float(row["gain"]), float(row["zero"])) == approx((419.8, 81_500), rel=2e-4)
    assert float(row["noise"]) == approx(24 / 3**0.5, rel=0.2)  # four uniform parts, 24 wide
    assert [float(row[f"coefficient:{term}"]) for term in ("1", "raw")] == model.coefficients()[0]
    page = Path(f"{row['board']}.html").read_text("utf-8")
    assert hashlib.sha256(Path(row["log"]).read_bytes()).hexdigest() in page
    assert model.notes["made"] in page
    assert "PASS, bit for bit" in calfit("verify", row["log"], "--port", "sim").output


def test_a_session_s_log_that_is_fitted_again_keeps_how_the_board_was_found():
    calfit(*LINE, "--log", "a.log").output  # noqa: B018
    found = float(last_row()["as_found_error"])
    assert calfit(*LINE, "--resume", "a.log", "--degree", 2).code == 0
    assert float(last_row()["as_found_error"]) == approx(found, abs=0.005)
    result = json.loads(calfit("fit", "a.log", "--port", "sim", "--save", "scale", "--json").output)
    assert result["as_found"]["largest"] == approx([found], abs=0.005)


def test_a_line_through_two_points_has_no_error_that_could_stand_out():
    for references in ("0,500", "0.1,333.3", "7,777.7"):
        assert calfit(*LINE[:-1], references).code == 0
        assert last_row()["worst_error"] == "0.0"


def test_a_board_outside_a_limit_keeps_its_old_calibration():
    before = on_the_board()
    outcome = calfit(*LINE, "--gain-limits=-22,-20", "--report", "a.html")
    assert "the gain of raw is 419." in outcome.refusal
    assert on_the_board() == before
    assert (last_row()["result"], round(float(last_row()["gain"]))) == ("FAIL", 420)
    assert "Verdict: FAILED, so nothing was saved" in Path("a.html").read_text("utf-8")


def test_a_live_check_finds_the_error_and_changes_nothing():
    before, files = on_the_board(), set(Path().iterdir())
    typed = calfit("verify", "scale", "--port", "sim", "--tolerance", 1, typed="0\n9\nundo\n100\n")
    assert typed.code == 1
    assert "OVERDUE" in typed.out
    assert "FAIL, by tolerance: 2 of 2 points over 1. The largest error is -20.0" in typed.out
    listed = ("--port", "sim", "--references", "0,100", "--tolerance", 21)
    assert "PASS" in calfit("verify", "scale.cal", *listed).output
    assert "nothing was checked" in calfit("verify", "scale", "--port", "sim").refusal
    assert (on_the_board(), set(Path().iterdir())) == (before, files)
    assert "OVERDUE" in calfit("show", "--port", "sim").output


def test_a_log_saved_over_the_board_s_calibration_is_compared_with_it():
    Path("a.csv").write_text("counts,grams\n81500,0\n123500,100\n165500,200\n")
    result = json.loads(calfit("fit", "a.csv", "--port", "sim", "--save", "scale", "--json").output)
    assert result["as_found"]["largest"] == approx([-20])
