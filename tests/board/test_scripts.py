"""The `mpremote run` sessions, through the stock command, on sensors with known answers."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from calfit import Model
from support import targets
from support.commands import calfit, run_module, session_script

HARDWARE = Path(__file__).with_name("fake_hardware.py")


@pytest.fixture
def run(relay, tmp_path):
    shutil.copy(HARDWARE, relay.flash)

    def run(name, **settings):
        script = session_script(name, tmp_path, **settings)
        steps = ("exec", "import fake_hardware", "run", script)
        outcome = run_module("mpremote", "connect", relay.port, *steps)
        Path("captured.log").write_text(outcome.out)
        return outcome

    return run


def verified(relay, name):
    for where in ([], ["--port", relay.port]):
        assert "PASS, bit for bit" in calfit("verify", "captured.log", *where).output
    return Model.load(relay.flash / f"calibrations/{name}.cal")


def test_an_hx711_with_spikes_ringing_and_an_empty_pan_between_weights(run, relay):
    assert "Saved as /calibrations/scale.cal" in run("hx711", COUNTDOWN_S=0).output
    model = verified(relay, "scale")
    assert model.predict(-81500 + 420 * 250) == pytest.approx(250, abs=0.05)
    assert f"on {model.notes['board']}" in Path("captured.log").read_text()


def test_references_in_the_wrong_order_are_not_saved(run, relay):
    outcome = run("hx711", COUNTDOWN_S=0, REFERENCES=(0, 500, 100))
    assert outcome.code == 1
    assert "not saved: the points do not agree" in outcome.out
    assert not (relay.flash / "calibrations").exists()


def test_a_second_session_keeps_the_first_as_the_previous(run, relay):
    run("hx711", COUNTDOWN_S=0)
    first = (relay.flash / "calibrations/scale.cal").read_bytes()
    assert "Saved" in run("hx711", COUNTDOWN_S=0, REFERENCES=(0, 0.1, 0.5), UNIT="kg").output
    assert (relay.flash / "calibrations/scale.previous.cal").read_bytes() == first
    assert verified(relay, "scale").predict(128500) == pytest.approx(0.5, abs=1e-4)


def test_an_accelerometer_on_six_faces(run, relay):
    assert "Step 6 of 6: rest it with -z pointing up" in run("accelerometer", COUNTDOWN_S=0).output
    tilted = (300 + 0.6 * 16000, -200, 900 - 0.8 * 16800)
    expected = [0.6 * 9.80665, 0, -0.8 * 9.80665]
    assert verified(relay, "accelerometer").predict(tilted) == pytest.approx(expected, abs=0.01)


def test_a_magnetometer_goes_on_until_it_has_been_tilted(run, relay):
    shown = run("magnetometer").output
    assert "coverage 0.00" in shown
    assert "point z up and down" in shown
    model = verified(relay, "compass")
    assert model.predict((500, -300, 120)) == pytest.approx([0, 0, 0], abs=3)
    x, z = (np.linalg.norm(model.predict(raw)) for raw in [(2900, -300, 120), (500, -300, 2120)])
    assert x == pytest.approx(z, rel=3e-3)
    check = ("verify", "compass", "captured.log", "--port", relay.port, "--tolerance")
    assert [calfit(*check, tolerance).code for tolerance in (15, 1)] == [0, 1]


def test_a_flat_compass_is_saved_without_being_tilted(run, relay):
    assert "keep turning" in run("compass", TIMEOUT_S=5).output
    model = verified(relay, "compass")
    for degrees in range(0, 360, 30):
        angle = np.radians(degrees)
        x, y = model.predict((500 + 2400 * np.cos(angle), -300 + 2000 * np.sin(angle)))
        assert np.angle(complex(x, y) / np.exp(1j * angle), deg=True) == pytest.approx(0, abs=0.2)


def test_a_magnetometer_that_is_never_tilted_is_not_saved(run, relay):
    assert "not saved: time ran out" in run("magnetometer", TIMEOUT_S=4).out
    assert not (relay.flash / "calibrations").exists()


@pytest.mark.parametrize(("year", "made"), [(2027, "2027-03-04T05:06:07"), (2021, "None")])
def test_a_board_dates_a_new_calibration_if_its_clock_is_set_and_a_tare_keeps_that(year, made):
    script = f"""
import sys
from calfit import Model, named
class Clock:
    now = ({year}, 3, 4, 5, 6, 7, 0, 0)
    localtime = lambda: Clock.now
sys.modules["time"], named.FOLDER, named.board_id = Clock, ".", lambda: "01"
named.save("scale", Model.from_formula("2*x"))
Clock.now = (2030, 1, 1, 0, 0, 0, 0, 0)
model = named.load("scale")
model.tare(1)
named.save("scale", model)
print(named.load("scale").notes.get("made"))
"""
    assert targets.run("unix-viper", script) == made + "\n"
