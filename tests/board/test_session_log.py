"""Reading a session's log back: the exact samples, or the line that is wrong."""

import random

import pytest

from calfit import Fit
from calfit.bench.log import Log
from calfit_host.errors import UserError
from calfit_host.logs import session_log
from calfit_host.logs.source import Source

POINTS = [([2.0**24 + 1, 0.1], [0.0]), ([1 / 3, 1e-30], [5.0]), ([7.0, -2.5], [1e9 + 0.5])]


def written():
    lines = ["MPY: soft reboot"]
    log = Log(lines.append)
    log.start("scale", "e661", Fit(2, 1))
    for x, y in [*POINTS[:2], ([9, 9], [9])]:
        lines.append("Step: load 100 g @ 20 °C")
        log.sample(x, y)
    log.undo()
    log.sample(*POINTS[2])
    return lines


def samples(session):
    return repr([(x, y) for x, y, _ in session.points])


@pytest.mark.parametrize(
    ("prefix", "ending", "encoding"),
    [("", "\n", "utf-8"), ("[12:00:01] ", "\r\n", "cp1252"), ("", " \r\r\n", "utf-16")],
)
def test_samples_come_back_exactly_however_the_output_was_captured(prefix, ending, encoding):
    text = "".join(prefix + line + ending for line in written())
    source = Source("log", "", text.encode(encoding))
    assert session_log.is_session_log(source)
    session = session_log.read(source)
    assert samples(session) == repr(POINTS)
    assert (session.name, session.board_id) == ("scale", "e661")
    assert session.empty_fit == Fit(2, 1).to_bytes()


def test_the_last_of_several_sessions_is_read():
    assert samples(session_log.parse(written()[:4] + written(), "log")) == repr(POINTS)


def test_an_ordinary_log_is_not_a_session_s():
    assert not session_log.is_session_log(Source("log", "", b"raw,g ~ 20 C\n@1,2\n"))


def test_an_edited_or_lost_line_is_named():
    lines = written()
    with pytest.raises(UserError, match="line 6: the line is damaged or was edited"):
        session_log.parse([line.replace("-> 5", "-> 6") for line in lines], "log")
    with pytest.raises(UserError, match="record @2 should be here"):
        session_log.parse(lines[:5] + lines[6:], "log")


def test_a_damaged_log_is_refused_or_gives_what_was_written():
    """Damage that hides the last records whole leaves a shorter session, as a pulled cable does."""
    rng, lines, refused = random.Random(7), written(), 0
    stages = {samples(session_log.parse(lines[:end], "log")) for end in range(2, len(lines) + 1)}
    for _ in range(3000):
        text = "\n".join(lines)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            noise = rng.choices("@~ \n=019Az\x00é", k=rng.randrange(3))
            text = text[:at] + "".join(noise) + text[at + rng.randrange(3) :]
        try:
            assert samples(session_log.parse(text.split("\n"), "log")) in stages
        except UserError:
            refused += 1
    assert refused > 2000
