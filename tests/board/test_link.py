"""Streaming to real MicroPython over a bad line: the exact result, or a clear error."""

import multiprocessing
import threading
import time

import numpy as np
import pytest
from mpremote.transport_serial import SerialTransport

from calfit import Fit
from calfit_host.board import link, remote, repl
from calfit_host.board.connection import connect
from calfit_host.board.installation import connect_to_library
from calfit_host.errors import UserError
from support.commands import mpremote
from support.relay import Line, Relay

RUNS = 100  # on a fair line, and as many again on bad ones
LANES = 6  # most of a run is waiting


def readings(rows, seed=0):
    """Three 16-bit columns."""
    rng = np.random.default_rng(seed)
    x = rng.integers(0, 65536, (rows, 2)).astype(float)
    return x, np.round(x @ [[0.3], [0.6]] + rng.uniform(0, 500, (rows, 1)))


def stream(port, x, y, weights=None, spoil=lambda expected: None):
    fit = Fit(x.shape[1], y.shape[1], weighted=weights is not None)
    empty = fit.to_bytes()
    for row in zip(*(a.tolist() for a in (x, y, weights) if a is not None), strict=True):
        fit.add(*row)
    expected = fit.solve()
    spoil(expected)
    with connect_to_library(port) as board:
        remote.require_same_fit(board, empty, x, y, weights, expected)
        return board.call("fitting.solve") == expected.to_bytes()


def lane(folder, lines):
    results = []
    with Relay(folder) as relay:
        for line in lines:
            relay.use(line)
            try:
                outcome = stream(relay.port, *readings(600, line.seed))
            except UserError as error:
                outcome = str(error)
            results.append((outcome, relay.to_board.damaged + relay.to_host.damaged))
            relay.use(Line())
            assert stock_repl_answers(relay.port), line
    return results


def seeded_runs(folder, line_for):
    """Each run's outcome, True or its error, and the number of bytes damaged in all."""
    lines = [line_for(seed) for seed in range(RUNS)]
    shares = [(folder / str(number), lines[number::LANES]) for number in range(LANES)]
    with multiprocessing.get_context("fork").Pool(LANES) as pool:  # so patches carry over
        results = [result for results in pool.starmap(lane, shares) for result in results]
    return [outcome for outcome, _ in results], sum(damaged for _, damaged in results)


def stock_repl_answers(port):
    transport = SerialTransport(port, timeout=10)
    transport.enter_raw_repl(soft_reset=False)
    answer = transport.eval("6 * 7")
    transport.exit_raw_repl()
    transport.close()
    return answer == 42


@pytest.mark.slow
def test_with_one_byte_in_10000_damaged_every_run_is_exact(tmp_path):
    outcomes, damaged = seeded_runs(tmp_path, lambda seed: Line(1e-4, chatter=0.02, seed=seed))
    assert outcomes == [True] * RUNS
    assert damaged > RUNS


@pytest.mark.slow
def test_on_a_bad_line_every_run_is_exact_or_a_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr(repl, "PATIENCE_S", 1)
    monkeypatch.setattr(link, "FIRST_RETRY_S", 0.02)
    monkeypatch.setattr(link, "FRAME_PATIENCE_S", 1)
    monkeypatch.setattr(link, "SILENCE_S", 1)
    rates = [3e-4, 3e-4, 5e-4, 5e-4, 1e-3, 3e-3, 3e-2]
    outcomes, _ = seeded_runs(tmp_path, lambda seed: Line(rates[seed % 7], chatter=0.05, seed=seed))
    errors = [outcome for outcome in outcomes if outcome is not True]
    assert 0 < len(errors) < RUNS
    for error in errors:
        assert "\n" not in error
        assert any(remedy in error for remedy in ("check the cable", "again", "reset it")), error


def test_a_stream_survives_one_byte_in_200_damaged(relay, monkeypatch):
    """Too bad a line to start the agent on, so it is spoiled once the agent runs."""
    monkeypatch.setattr(link, "FIRST_RETRY_S", 0.01)
    data = np.random.default_rng(1).bytes(6000)
    with connect(relay.port) as board:
        relay.use(Line(5e-3, chatter=0.1))
        board.write("/copy", data)
        assert board.read("/copy") == data
        assert relay.to_board.damaged > 50
        relay.use(Line())
    assert (relay.flash / "copy").read_bytes() == data


def test_a_reset_in_mid_stream_is_noticed(relay):
    relay.use(Line(reset_after=15_000))
    with pytest.raises(UserError, match="reset part-way"):
        stream(relay.port, *readings(3000))
    assert mpremote(relay.port, "eval", "6*7").strip() == "42"


def test_a_reset_in_mid_call_is_reported_within_five_seconds(relay, monkeypatch):
    """The main.py that starts then neither prints nor echoes."""
    monkeypatch.setattr(link, "SILENCE_S", 20)
    (relay.flash / "slow.py").write_text("import time\nopen('begun', 'w')\ntime.sleep(99)\n")
    resets = []

    def reset_once_begun():
        while not (relay.flash / "begun").exists():
            time.sleep(0.05)
        resets.append(time.monotonic())
        relay.use(Line(reset_after=0))

    threading.Thread(target=reset_once_begun, daemon=True).start()
    with connect_to_library(relay.port) as board:
        board.call("sensing.attach", None, "simulated", "read", {})
        board.write("/main.py", b"import time\ntime.sleep(99)\n")
        with pytest.raises(UserError, match="reset part-way"):
            board.call("sensing.attach", None, "slow", "read", {})
        assert time.monotonic() - resets[0] < 5


def test_a_call_may_outlast_any_limit_while_the_board_is_working(relay, monkeypatch):
    """Even a driver that prints what looks like a reset."""
    driver = "import time\ndef read():\n print('rst:0x1')\n time.sleep(6)\n return 1, 2\n"
    (relay.flash / "slow.py").write_text(driver)
    with connect_to_library(relay.port) as board:
        board.call("sensing.attach", None, "simulated", "read", {})
        monkeypatch.setattr(link, "SILENCE_S", 3)
        assert board.call("sensing.attach", None, "slow", "read", {}) == 2


def test_a_board_that_falls_silent_is_given_up(relay, monkeypatch):
    driver = "import time, __main__\n__main__._in_call = False\ntime.sleep(99)\n"  # no signal
    (relay.flash / "stuck.py").write_text(driver)
    with connect_to_library(relay.port) as board:
        board.call("sensing.attach", None, "simulated", "read", {})
        monkeypatch.setattr(link, "SILENCE_S", 1)
        monkeypatch.setattr(repl, "PATIENCE_S", 1)
        with pytest.raises(UserError, match="no sound reply from the board in 1 s"):
            board.call("sensing.attach", None, "stuck", "read", {})


def test_a_pulled_cable_is_noticed(relay):
    relay.use(Line(unplug_after=15_000))
    with pytest.raises(UserError, match="unplugged"):
        stream(relay.port, *readings(3000))


def test_mpremote_gets_the_repl_back_from_a_host_that_was_killed(relay):
    port = repl.Repl(relay.port)
    link.Link(port)
    port._serial.close()  # with the agent still running
    assert mpremote(relay.port, "eval", "6*7").strip() == "42"


def test_three_16_bit_columns_take_under_ten_bytes_a_row_both_ways(relay):
    """At 115200 baud, 1,000 rows a second leaves 11.5 bytes a row."""
    traffic = []
    for rows in (1000, 6000):
        relay.use(Line())
        assert stream(relay.port, *readings(rows))
        traffic.append(relay.to_board.carried + relay.to_host.carried)
    assert (traffic[1] - traffic[0]) / 5000 < 10


def test_waiting_for_a_long_call_leaves_room_in_the_board_s_input_for_ctrl_c(relay):
    (relay.flash / "slow.py").write_text("import time\ndef read():\n time.sleep(2)\n return 1\n")
    with connect_to_library(relay.port) as board:
        traffic = []
        for module, function in (("simulated", "read"), ("simulated", "read"), ("slow", "read")):
            before = relay.to_board.carried
            board.call("sensing.attach", None, module, function, {})
            traffic.append(relay.to_board.carried - before)
    assert traffic[2] - traffic[1] < 50  # three repeats or so


def test_24_bit_counts_arrive_exactly_at_both_ends_of_their_range():
    rng = np.random.default_rng(3)
    x = np.column_stack([rng.integers(-(2**23), 2**23, 50), rng.integers(0, 2**24, 50)])
    x[:2] = [[-(2**23), 2**24 - 1], [2**23 - 1, 0]]
    assert stream("sim", x, x.sum(axis=1, keepdims=True) // 2)
    assert stream("sim", x, rng.normal(size=(50, 1)))


def test_doubles_large_ints_and_weights_arrive_exactly():
    rng = np.random.default_rng(2)
    x = np.column_stack([rng.normal(size=700), rng.integers(2**31, 2**32, 700)])
    y = np.column_stack([rng.normal(size=700).astype("f"), rng.integers(-100, 100, 700)])
    assert stream("sim", x, y, weights=rng.uniform(0.1, 2, 700))


def test_a_result_that_differs_in_one_bit_is_refused_and_placed():
    def spoil(model):
        values = model.snapshot()
        cell = values.record.coefficients[0][2]
        values.write(cell, np.nextafter(float(values[cell]), 1))
        model.adopt(values)

    with pytest.raises(UserError, match="differs from the host's in the shifted coefficient of x2"):
        stream("sim", *readings(20), spoil=spoil)
