"""`calfit session` on the simulator, whose load cell reads about 81500 + 420 a unit."""

import csv
import io
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from calfit import Model, PointFit
from calfit.bench.log import Log
from calfit_host.board import sensor
from calfit_host.board.connection import connect
from calfit_host.logs import session_log
from calfit_host.logs.source import read_source
from support.commands import calfit
from support.relay import Line


def session(*options, typed="", port="sim"):
    return calfit("session", "--port", port, *options, typed=typed)


def stored(name="sensor", port="sim"):
    calfit("pull", name, "--port", port, "-o", "pulled.cal").output  # noqa: B018
    return Model.load("pulled.cal")


def points(path):
    return session_log.read(read_source(path)).points


class Keyboard(io.StringIO):
    """A terminal. `then` happens when all has been typed."""

    def __init__(self, text, then=lambda: None):
        super().__init__(text)
        self.then = then

    def isatty(self):
        return True

    def readline(self):
        return super().readline() or self.then() or ""


def test_typed_references_give_a_verified_calibration_on_the_board():
    shown = session("--log", "a.log", typed="0\n100\n7000\nundo\n500\ndone\n").output
    assert "Dropped the point at 7000" in shown
    assert "bit for bit" in shown
    x, y, _ = zip(*points("a.log"), strict=True)
    assert y == ([0], [100], [500])
    assert np.ravel(x) == pytest.approx([81500, 123496, 291400], abs=15)  # settled, not creeping
    slope, intercept = np.polyfit(np.ravel(x), np.ravel(y), 1)
    assert stored().coefficients()[0] == pytest.approx([intercept, slope], rel=1e-12)
    shown_errors = re.findall(r"error (\S+)", shown)[-3:]
    errors = slope * np.ravel(x) + intercept - np.ravel(y)
    assert list(map(float, shown_errors)) == pytest.approx(errors, rel=1e-3)
    assert "PASS, bit for bit" in calfit("verify", "sensor", "a.log", "--port", "sim").output


def test_the_first_point_is_not_answered_with_advice_to_change_the_model():
    shown = session(typed="0\n100\n").output
    assert "No fit yet: too few distinct reference values: 1, where this curve needs 2\n" in shown
    assert "fewer terms" not in shown


def test_slips_at_the_keyboard_can_be_put_right():
    shown = session(typed=Keyboard("undo\n\n0\ndone\n1,5\nnan\n100\ndone\n")).output
    assert "no point to undo" in shown
    assert "'1,5' is not a number" in shown
    assert "'nan' is not a number" in shown
    assert stored().statistics().samples == 2


def test_a_slip_in_a_script_stops_it_before_anything_is_saved():
    assert "'1OO' is not a number" in session(typed="0\n1OO\n500\n").refusal
    assert "no calibration" in calfit("pull", "sensor", "--port", "sim").refusal


def test_ctrl_c_loses_no_point():
    def interrupt():
        raise KeyboardInterrupt

    outcome = session("--name", "scale", "--log", "a.log", typed=Keyboard("0\n100\n", interrupt))
    assert outcome.code == 130
    assert "--resume a.log" in outcome.out
    assert "Saved as scale" in session("--resume", "a.log", typed="500\n").output
    assert stored("scale").statistics().samples == 3
    assert "PASS" in calfit("verify", "a.log", "--port", "sim").output


def test_a_pulled_cable_loses_no_point(relay):
    def unplug():
        relay.use(Line(unplug_after=1))
        return "500\n"

    outcome = session("--log", "a.log", port=relay.port, typed=Keyboard("0\n100\n", unplug))
    assert "unplugged" in outcome.refusal
    assert [point.y for point in points("a.log")] == [[0], [100]]
    assert "another board" in session("--resume", "a.log").refusal


def test_no_earlier_log_is_overwritten():
    Path("a.log").write_text("mine")
    assert "a.log" in session("--log", "a.log").refusal
    assert Path("a.log").read_text() == "mine"
    for _ in range(2):
        session(typed="0\n1000\n")
    assert len(list(Path().glob("sensor-*.log"))) == 2


class Operator(Keyboard):
    """Before each line, sets what the board's `driver.read` returns."""

    def __init__(self, relay, steps):
        super().__init__("".join(f"{typed}\n" for _, typed in steps))
        self.readings = [reading for reading, _ in steps]
        self.file = relay.flash / "reading"
        self.file.write_text(repr(self.readings[0]))
        driver = "def read():\n with open('/reading') as file: return eval(file.read())\n"
        (relay.flash / "driver.py").write_text(driver)

    def readline(self):
        if self.readings:
            self.file.write_text(repr(self.readings.pop(0)))
        return super().readline()


@pytest.mark.slow
def test_a_sensor_with_several_axes_and_outputs(relay):
    steps = [((0, 0), "1 2"), ((10, 0), "21 2"), ((0, 10), "1 -8"), ((10, 10), "21 -8")]
    options = ("--sensor", "driver:read", "--outputs", "u,v")
    assert "Saved" in session(*options, port=relay.port, typed=Operator(relay, steps)).output
    assert stored(port=relay.port).predict((5, 5)) == pytest.approx([11, -3])


@pytest.mark.slow
def test_a_recipe_compensates_a_scale_for_temperature_and_can_be_resumed(relay):
    steps = [((800 + g * (40 + t) + 3 * t, t), g) for t in (10, 30) for g in (0, 100, 200)]
    start = ("--sensor", "driver:read", "--recipe", "load-cell", "--log", "a.log")
    assert session(*start, port=relay.port, typed=Operator(relay, steps[:3])).code == 1
    resume = ("--sensor", "driver:read", "--resume", "a.log")
    assert "Saved" in session(*resume, port=relay.port, typed=Operator(relay, steps[3:])).output
    model = stored(port=relay.port)
    assert model.terms() == ["1", "raw1", "raw2", "raw1*raw2"]
    assert model.predict(steps[4][0]) == pytest.approx(100)


@pytest.mark.slow
def test_two_cells_under_a_platform_are_calibrated_and_stay_two_when_resumed(relay):
    loads = [(0, 0), (80, 20), (20, 80), (100, 100)]
    steps = [((500 + 21 * a, 19 * b - 300), a + b) for a, b in loads]
    start = ("--sensor", "driver:read", "--recipe", "load-cell", "--cells", 2, "--log", "a.log")
    assert session(*start, port=relay.port, typed=Operator(relay, steps[:2])).code == 1
    resume = ("--sensor", "driver:read", "--resume", "a.log", "--degree", 1)
    assert "Saved" in session(*resume, port=relay.port, typed=Operator(relay, steps[2:])).output
    assert stored(port=relay.port).predict((500 + 21 * 10, 19 * 60 - 300)) == pytest.approx(70)


def test_the_points_line_up_when_readings_differ_in_length(relay):
    steps = [((100000, 200000), 0), ((-1000000, -3000000), 100)]
    options = ("--sensor", "driver:read", "--terms", "raw1")
    shown = session(*options, port=relay.port, typed=Operator(relay, steps)).output
    first, second = [line for line in shown.splitlines() if " -> " in line][-2:]
    assert first.index("->") == second.index("->")


def test_an_adc_recipe_knows_that_a_pin_gives_16_bits():
    options = ("--adc", 26, "--recipe", "adc", "--degree", 1)
    assert "Saved" in session(*options, typed="0\n500\n1000\n").output
    assert stored().predict((81500 + 420 * 500) / 16) == pytest.approx(500, abs=1)


def test_an_ellipsoid_is_sent_to_its_own_script():
    assert "magnetometer.py" in session("--recipe", "ellipsoid").refusal


def test_a_forgotten_weight_and_a_mistyped_one_are_not_saved(relay, monkeypatch):
    monkeypatch.setattr(sensor, "SETTLE_S", 5)  # a noiseless sensor is watched for 4 seconds
    steps = [(0, 0), (0, 100), (1000, 100), (2000, 2000), (5000, 500)]
    outcome = session("--sensor", "driver:read", port=relay.port, typed=Operator(relay, steps))
    assert "is that of another reference" in outcome.out
    assert "not saved: point 3 (value = 2000) disagrees" in outcome.refusal
    assert not (relay.flash / "calibrations").exists()


@pytest.mark.parametrize(
    ("function", "remedy"), [("absent:read", "mpremote cp"), ("os:getcwd", "returns a number")]
)
def test_an_unusable_sensor_is_explained(function, remedy):
    assert remedy in session("--sensor", function).refusal


def test_a_line_of_boards_is_recorded_and_only_passes_are_saved():
    for port, tolerance, code in [("sim:a", 0.2, 0), ("sim:b", 0.001, 1), ("sim:c", 0.2, 0)]:
        outcome = session("--references", "0,100,500", "--tolerance", tolerance, port=port)
        assert outcome.code == code
        assert calfit("pull", "sensor", "--port", port, "-o", "any.cal").code == code
    assert session("--references", "0,100,500", "--sensor", "absent:read", port="sim:d").code == 1
    with Path("results.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["result"] for row in rows] == ["PASS", "FAIL", "PASS", "FAIL"]
    assert len({row["board"] for row in rows}) == 4
    assert rows[0]["board"] == stored(port="sim:a").notes["board"]
    assert 0.001 < float(rows[1]["worst_error"]) < 0.2
    assert "PASS" in calfit("verify", rows[2]["log"], "--port", "sim:c").output


def test_a_tolerance_that_could_not_fail_is_refused():
    assert "at least 3 different" in session("--references", "0,500", "--tolerance", 1).refusal


def test_a_results_file_of_the_user_s_own_is_left_alone():
    Path("results.csv").write_text("my,columns\n")
    assert "other columns" in session("--references", "0,100,500").refusal
    assert Path("results.csv").read_text() == "my,columns\n"


def test_a_session_of_more_points_than_a_board_lists_is_still_judged_by_each():
    with connect("sim") as board, Path("a.log").open("w") as file:
        log = Log(partial(print, file=file))
        log.start("sensor", board.id, PointFit("raw", "value"))
        for number in range(80):
            readings = [[81500 + 4200 * number + wobble] for wobble in (-2, 1, 0, 2, -1)]
            log.point(readings, readings[2], [10 * number + 100 * (number == 70)])
    refusal = session("--resume", "a.log", typed="done\n").refusal
    assert "not saved" in refusal
    assert "point 71" in refusal
    assert "no calibration" in calfit("show", "--port", "sim").output


def test_a_sensor_that_takes_all_the_memory_is_not_blamed_on_the_model():
    Path("simulators/sim").mkdir(parents=True)
    Path("simulators/sim/greedy.py").write_text("def read():\n    return len(bytes(1 << 25))\n")
    refusal = session("--sensor", "greedy:read").refusal
    assert "ran out of memory: reset it, and free what its boot.py or the sensor's" in refusal
