"""Files that hold points, as each version of the format first wrote them. Never regenerate them."""

import base64
import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

from calfit import Fit, Model
from calfit.recipes.load_cell import LoadCell
from calfit_host.logs import session_log
from calfit_host.logs.source import read_source
from support.commands import calfit
from support.fitting import fed

HERE = Path(__file__).parent
MID_POINT = json.loads((HERE / "format_1_mid_point.json").read_text())
FORMAT_2 = json.loads((HERE / "format_2.json").read_text())
SESSION = HERE / "format_1_session.log"  # with a fourth point, at 7000 g, that was undone
SESSION_COUNTS, SESSION_GRAMS = [81501.0667, 123494.4, 291397.4333], [0, 100, 500]


def counts(grams, celsius=0):
    return 8000 + 30 * celsius + 400 * grams


def readings(grams, celsius):
    """Those that the files were made from: 50 at each point, with errors that sum to zero."""
    grams, celsius = np.repeat([grams, celsius], 50, axis=1)
    return counts(grams, celsius) + np.resize([5, -3, 0, 3, -5], len(grams)), celsius, grams


def reopened(name, taken):
    data = base64.b64decode(MID_POINT[f"{name}, {taken} readings"])
    assert data[6] == 1
    cell = Fit.from_bytes(data)
    assert isinstance(cell, LoadCell)
    return cell


@pytest.mark.parametrize("taken", [20, 70, 140])
def test_a_load_cell_of_format_1_carries_on_from_mid_point(taken):
    raw, _, grams = readings([0, 200, 500], [0, 0, 0])
    cell = fed(reopened("scale", taken), raw[taken:], grams[taken:])
    assert cell.samples == 3
    assert cell.solve().coefficients()[0] == pytest.approx([-8000 / 400, 1 / 400], rel=1e-9)


@pytest.mark.parametrize("taken", [70, 190])
def test_a_compensated_load_cell_of_format_1_carries_on_from_mid_point(taken):
    raw, celsius, grams = readings([0, 500, 0, 500], [10, 10, 30, 30])
    cell = fed(reopened("compensated scale", taken), np.c_[raw, celsius][taken:], grams[taken:])
    assert cell.samples == 4
    assert cell.solve().predict((counts(350, 17), 17)) == pytest.approx(350, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "taken", "x"),
    [
        ("scale", 70, counts(150)),
        ("scale", 140, counts(150)),
        ("compensated scale", 190, (counts(150, 17), 17)),
    ],
)
def test_a_load_cell_of_format_1_solves_as_it_is_and_once_saved_again(name, taken, x):
    cell = reopened(name, taken)
    assert cell.solve().predict(x) == pytest.approx(150, abs=1e-6)
    assert Fit.from_bytes(cell.to_bytes()).solve().to_bytes() == cell.solve().to_bytes()


def test_a_session_log_of_format_1_verifies_and_can_be_fitted_again(tmp_path):
    assert "PASS, bit for bit" in calfit("verify", SESSION).output
    calfit("fit", SESSION, "-o", tmp_path / "again.cal").output  # noqa: B018
    expected = np.polyfit(SESSION_COUNTS, SESSION_GRAMS, 1)[::-1]
    result = session_log.read(read_source(SESSION)).result
    for model in (result, Model.load(tmp_path / "again.cal")):
        assert model.coefficients()[0] == pytest.approx(expected, rel=1e-8)


def test_a_session_of_format_1_is_resumed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / name)
    Path("a.log").write_bytes(SESSION.read_bytes())
    board_id = session_log.read(read_source(SESSION)).board_id
    monkeypatch.setattr("calfit_host.board.simulator.zlib", Mock(crc32=lambda _: int(board_id, 16)))
    shown = calfit("session", "--port", "sim", "--resume", "a.log", typed="1000\n").output
    assert "Saved as scale" in shown
    session = session_log.read(read_source("a.log"))
    x, y, _ = zip(*session.points, strict=True)
    assert np.ravel(y).tolist() == [*SESSION_GRAMS, 1000]
    assert np.ravel(x)[:3] == pytest.approx(SESSION_COUNTS, abs=1e-4)
    assert session.result.predict(81500 + 420 * 300) == pytest.approx(300, abs=0.5)
    assert "PASS, bit for bit" in calfit("verify", "scale", "a.log", "--port", "sim").output


@pytest.mark.parametrize(
    ("name", "x", "y"),
    [
        ("adjusted", 5, 2 * 5 + 1 + 3 - (2 * 1 + 1 + 3)),
        ("adjusted", 500, 100),
        ("table", 25, 25),
        ("table", 99, 40),
        ("formula", (300, 26.85), 7 - 300 / 300),
        ("cells", (1000, 3000), 1000 / 20 + 3000 / 25),
    ],
)
def test_each_kind_of_model_of_format_2_predicts_and_is_saved_again_as_it_was(name, x, y):
    data = base64.b64decode(FORMAT_2[name]["model"])
    model = Model.from_bytes(data)
    assert (data[6], model.predict(x), model.to_bytes()) == (2, pytest.approx(y, rel=1e-9), data)


def test_a_fit_of_format_2_carries_on_from_mid_point():
    raw, _, grams = readings([0, 200, 500], [0, 0, 0])
    cell = fed(Fit.from_bytes(base64.b64decode(FORMAT_2["scale"]["fit"])), raw[70:], grams[70:])
    assert [(point.count, point.y[0]) for point in cell.points()] == [(50, 0), (50, 200), (50, 500)]
    assert cell.solve().coefficients()[0] == pytest.approx([-8000 / 400, 1 / 400], rel=1e-9)


def test_a_model_of_format_2_opens_whole():
    data = base64.b64decode(FORMAT_2["points"]["model"])
    assert data[6] == 2
    model = Model.from_bytes(data)
    assert model.predict(counts(350)) == pytest.approx(350, abs=1e-9)
    assert model.notes == {"board": "e6614c31", "verdict": "passed"}
    assert model.statistics().samples == 3
    scatter = readings([0], [0])[0].std(ddof=1)
    assert model.statistics().scatter == pytest.approx([scatter / 400])
    assert model.in_range(counts(500) + 3.9 * scatter)
    assert not model.in_range(counts(500) + 4.1 * scatter)
    assert model.to_bytes() == data
