"""Named calibrations: push, pull, show, verify and predict, and saving through a power cut."""

import csv
import io
import re
from pathlib import Path

import pytest

from calfit import Fit, Model, named
from support.commands import calfit, mpremote

ROWS = [(0, 10, 1), (1, 30, 6), (2, 20, 7), (3, 50, 12), (5, 10, 11)]


def saved(path, gain=1, board=None, inputs=("raw", "temp")):
    """grams = gain * (2 raw + 0.1 temp)."""
    fit = Fit(inputs, "grams")
    for raw, temp, _ in ROWS:
        fit.add((raw, temp), gain * (2 * raw + temp / 10))
    model = fit.solve()
    if board:
        model.notes["board"] = board
    model.save(path)
    return Path(path).read_bytes()


def table(outcome):
    return list(csv.reader(io.StringIO(outcome.output)))


def test_calibrations_share_a_board_and_come_back_unchanged():
    scale, compass = saved("scale.cal"), saved("other.cal", 2)
    assert "Saved as scale" in calfit("push", "scale.cal", "--port", "sim").output
    assert "Saved" in calfit("push", "other.cal", "--name", "compass", "--port", "sim").output
    listing = calfit("show", "--port", "sim").output
    assert "compass" in listing
    assert "scale" in listing
    assert "grams" in calfit("show", "scale", "--port", "sim").output
    for name, data in [("scale", scale), ("compass", compass)]:
        assert "Copied" in calfit("pull", name, "--port", "sim", "-o", "back.cal").output
        assert Path("back.cal").read_bytes() == data
    assert "it has compass, scale" in calfit("pull", "absent", "--port", "sim").refusal


def test_the_previous_calibration_outlives_a_repeated_push_and_can_be_put_back():
    old = saved("scale.cal")
    calfit("push", "scale.cal", "--port", "sim")
    new = saved("scale.cal", 2)
    for _ in range(2):
        calfit("push", "scale.cal", "--port", "sim")
    assert "Copied" in calfit("pull", "scale", "--previous", "--port", "sim").output
    assert "Saved as scale " in calfit("push", "scale.previous.cal", "--port", "sim").output
    assert "holds another calibration" in calfit("pull", "scale", "--port", "sim").refusal
    assert Path("scale.cal").read_bytes() == new
    calfit("pull", "scale", "--port", "sim", "-o", "scale.cal")
    assert Path("scale.cal").read_bytes() == old


def test_another_board_s_calibration_is_pushed_only_when_told():
    saved("scale.cal", board="e6614c31")
    assert "made on board e6614c31" in calfit("push", "scale.cal", "--port", "sim").refusal
    assert "no calibration" in calfit("pull", "scale", "--port", "sim").refusal
    assert "Saved" in calfit("push", "scale.cal", "--port", "sim", "--force").output
    assert "e6614c31" in calfit("show", "scale", "--port", "sim").output


def test_a_damaged_calibration_is_reported_and_does_not_displace_the_previous(relay):
    folder = relay.flash / "calibrations"
    folder.mkdir()
    previous = saved(folder / "scale.previous.cal")
    (folder / "scale.cal").write_bytes(previous[:-9])
    assert "--previous" in calfit("show", "scale", "--port", relay.port).refusal
    assert "damaged" in calfit("show", "--port", relay.port).output
    assert "damaged" in calfit("push", folder / "scale.cal", "--port", relay.port).refusal
    saved("scale.cal", 2)
    assert "Saved" in calfit("push", "scale.cal", "--port", relay.port).output
    assert (folder / "scale.previous.cal").read_bytes() == previous


@pytest.mark.parametrize("name", ["", "../main", "a/b", "a.b", "-a", "é", "a\n", "a" * 33])
def test_a_name_is_never_a_path(name):
    assert not named.is_name(name)


@pytest.mark.parametrize("system", ["littlefs", "FAT"])
def test_a_power_cut_at_any_write_leaves_the_old_calibration_or_the_new(relay, system):
    script = Path(__file__).with_name("power_cut.py")
    shown = re.findall(
        "loads (.*)", mpremote(relay.port, "exec", f"SYSTEM={system!r}", "run", script)
    )
    assert len(shown) > 20
    assert list(dict.fromkeys(shown)) == ["2 1", "2 2", "3 2"]  # the current and the previous


def test_predict_finds_its_columns_by_name_and_keeps_line_numbers():
    saved("scale.cal")
    Path("log.csv").write_text("temp,note,raw\n20,a,4\n,b,4\n30,c,100\n")
    outcome = calfit("predict", "scale.cal", "log.csv")
    header, *rows = table(outcome)
    assert header == ["line", "raw", "temp", "grams"]
    assert [list(map(float, row)) for row in rows] == [
        pytest.approx([2, 4, 20, 10]),
        pytest.approx([4, 100, 30, 203]),
    ]
    assert "Outside the calibrated range, so less sure: line 4" in outcome.err


@pytest.mark.parametrize("header", ["temp,counts", "a,b,c"])
def test_predict_does_not_guess_between_columns(header):
    saved("scale.cal")
    Path("log.csv").write_text(header + "\n" + ",".join(["1.5"] * len(header.split(","))) + "\n")
    assert "-x" in calfit("predict", "scale.cal", "log.csv").refusal
    assert len(table(calfit("predict", "scale.cal", "log.csv", "-x", "2,1"))) == 2


def test_a_column_s_name_is_not_left_as_a_spreadsheet_formula():
    saved("scale.cal", inputs=("=1+1", "temp"))
    Path("log.csv").write_text("=1+1,temp\n-4,20\n")
    header, row = table(calfit("predict", "scale.cal", "log.csv"))
    assert (header[1], row[1]) == ("'=1+1", "-4.0")


def test_predict_reads_the_live_sensor():
    calfit("session", "--port", "sim", "--adc", 26, typed="0\n1000\n")
    header, *rows = table(calfit("predict", "sensor", "--port", "sim", "--adc", 26, "--count", 2))
    assert header == ["raw", "value"]
    assert [float(value) for _, value in rows] == pytest.approx([0, 0], abs=0.3)


def test_verify_says_which_check_it_made_and_exits_with_the_verdict():
    saved("scale.cal")
    own = "".join(f"{raw},{temp},{2 * raw + temp / 10}\n" for raw, temp, _ in ROWS)
    Path("own.csv").write_text("raw,temp,grams\n" + own)
    Path("other.csv").write_text("grams,temp,raw\n" + "".join(f"{g},{t},{r}\n" for r, t, g in ROWS))
    assert calfit("verify", "scale.cal", "own.csv").output.startswith("PASS, bit for bit")
    for options, code, said in [
        ((), 1, "FAIL, bit for bit"),
        (("--tolerance", 1.001), 0, "PASS, by tolerance"),
        (("--tolerance", 0.999), 1, "FAIL, by tolerance: 3 of 5 samples"),
    ]:
        outcome = calfit("verify", "scale.cal", "other.csv", *options)
        assert (outcome.code, outcome.out[: len(said)]) == (code, said)


def test_verify_notices_a_calibration_that_is_not_the_log_s():
    for log in ("first.log", "second.log"):
        calfit("session", "--port", "sim", "--log", log, typed=f"0\n{len(log)}00\n")
    assert calfit("verify", "sensor", "second.log", "--port", "sim").code == 0
    assert calfit("verify", "sensor", "first.log", "--port", "sim").code == 1
    calfit("pull", "sensor", "--port", "sim")
    model = Model.load("sensor.cal")
    model.tare(81500)  # which is no part of the curve
    model.save("sensor.cal")
    assert calfit("verify", "sensor.cal", "second.log").code == 0
    assert calfit("verify", "sensor.cal", "first.log").code == 1


def test_verify_goes_on_past_a_board_that_fails():
    for gain, port in [(1, "sim:good"), (2, "sim:bad")]:
        saved("scale.cal", gain)
        calfit("push", "scale.cal", "--port", port)
    Path("log.csv").write_text("raw,temp,grams\n4,20,10\n")
    ports = [word for name in ("bad", "empty", "good") for word in ("--port", f"sim:{name}")]
    outcome = calfit("verify", "scale", "log.csv", "--tolerance", 0.01, *ports)
    assert outcome.refusal == "calfit: 2 of 3 failed: sim:bad sim:empty"
    assert "sim:good: PASS" in outcome.out


@pytest.mark.parametrize(
    "options",
    [
        ("--ridge", 0.5),
        ("--forget", 0.9),
        ("--robust",),
        ("--auto",),
        ("--recipe", "load-cell", "--tolerance", 3),
    ],
)
def test_whatever_fit_made_verifies_against_its_own_log_and_no_other(options):
    rows = [f"{at * 400 + at * at % 7 + 200 * (at == 9)},{at}" for at in range(30)]
    Path("log.csv").write_text("\n".join(["raw,grams", *rows]))
    Path("other.csv").write_text("\n".join(["raw,grams", *rows[:-1]]))
    assert "Saved" in calfit("fit", "log.csv", "-o", "scale.cal", *options).output
    assert "PASS, bit for bit" in calfit("verify", "scale.cal", "log.csv").output
    assert calfit("verify", "scale.cal", "other.csv").code == 1


def test_a_calibration_remembers_how_its_log_was_read():
    rows = "".join(f"{n},{-200 if n == 4 else 3 * n + n % 2}\n" for n in range(20))
    Path("gas.csv").write_text("ohms,ppm\n" + rows)
    options = ("--missing", -200, "--lines", "3-15", "--y-scale", 0.5)
    assert calfit("fit", "gas.csv", *options, "-o", "gas.cal").code == 0
    assert "replaying 12 samples" in calfit("verify", "gas.cal", "gas.csv").output
    assert "FAIL" in calfit("verify", "gas.cal", "gas.csv", "--lines", "2-").out
    Path("later.csv").write_text("ohms\n1\n-200\n5\n")
    predicted = calfit("predict", "gas.cal", "later.csv").output.splitlines()
    assert [row.split(",")[0] for row in predicted] == ["line", "2", "4"]


def test_tare_sets_a_zero_on_the_board_and_keeps_the_previous_calibration(relay):
    port = ("--port", relay.port)
    (relay.flash / "driver.py").write_text("def read():\n return 700\n")
    for formula in ("x", "(x - 100) / 2"):
        Model.from_formula(formula).save("scale.cal")
        assert calfit("push", "scale.cal", *port).code == 0
    for to in (5, 0):
        assert "700" in calfit("tare", "scale", "--sensor", "driver:read", "--to", to, *port).output
    assert "zero of y: 300" in calfit("show", "scale", *port).output
    calfit("pull", "scale", "-o", "now.cal", *port)
    calfit("pull", "scale", "--previous", "-o", "before.cal", *port)
    assert (Model.load("now.cal").predict(720), Model.load("before.cal").predict(720)) == (10, 720)
    assert calfit("tare", "scale", "--clear", *port).code == 0
    assert "zero of" not in calfit("show", "scale", *port).output


def test_tare_refuses_a_reading_far_outside_the_range():
    Model.from_formula("x", ranges=[(0, 10)]).save("scale.cal")
    calfit("push", "scale.cal", "--port", "sim")
    assert "far outside" in calfit("tare", "scale", "--port", "sim").refusal
