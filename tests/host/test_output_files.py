"""An output never destroys a user's file, and can hold any name."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from calfit import Fit, Model
from support.commands import calfit

LOG = "x,y\n0,1\n1,3\n2,5\n"
WRITERS = ["fit log.csv -o", "fit log.csv --report", "export a.cal -o", "pull a --port sim -o"]


@pytest.fixture(autouse=True)
def calibrated(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)
    assert calfit("fit", "log.csv", "-o", "a.cal").code == 0


def write(command, path):
    if command.startswith("pull"):
        assert calfit("push", "a.cal", "--port", "sim").code == 0
    return calfit(*command.split(), path)


@pytest.mark.parametrize("command", WRITERS)
def test_a_file_named_as_the_output_and_new_is_left_alone(command):
    Path("out.new").write_text(LOG)
    assert write(command.replace("log.csv", "out.new"), "out").code == 0
    assert Path("out.new").read_text() == LOG
    assert sorted(path.name for path in Path().glob("out*")) == ["out", "out.new"]


@pytest.mark.parametrize("command", WRITERS)
def test_a_file_that_only_mentions_calfit_is_not_replaced(command):
    notes = 'CALFIT notes: "Written by calfit export", <meta name="generator" content="calfit">'
    Path("notes").write_text(notes)
    assert "holds something else" in write(command, "notes").refusal
    assert Path("notes").read_text() == notes


@pytest.mark.parametrize("command", WRITERS)
def test_a_saved_fit_is_not_replaced(command):
    Fit().save("kept")
    assert "holds something else" in write(command, "kept").refusal
    assert Path("kept").read_bytes() == Fit().to_bytes()


@pytest.mark.parametrize("command", WRITERS)
def test_a_link_stays_and_its_target_is_written_and_then_replaced(command):
    Path("elsewhere").mkdir()
    Path("link").symlink_to("elsewhere/target")
    for _ in range(2):
        assert write(command, "link").code == 0
        assert Path("link").is_symlink()
        assert Path("elsewhere/target").read_bytes()


def test_a_python_export_replaces_an_earlier_one():
    assert [write("export a.cal -o", "out.py").code for _ in range(2)] == [0, 0]


def test_saving_from_python_leaves_other_files_and_links_alone():
    Path("b.cal.new").write_text("mine")
    Path("link").symlink_to("b.cal")
    Model.load("a.cal").save("link")
    assert Path("b.cal").read_bytes() == Path("a.cal").read_bytes()
    assert Path("b.cal.new").read_text() == "mine"


@pytest.mark.parametrize("command", ["predict ohms.cal ohms.csv", "show ohms.cal", "fit ohms.csv"])
def test_redirected_output_is_utf_8_under_a_windows_code_page(command):
    Path("ohms.csv").write_text(LOG.replace("x", "R (Ω)"), "utf-8")
    assert calfit("fit", "ohms.csv", "-o", "ohms.cal").code == 0
    with Path("out.csv").open("wb") as out:
        subprocess.run(
            [sys.executable, "-m", "calfit_host", *command.split()],
            stdout=out,
            env=os.environ | {"PYTHONIOENCODING": "cp1252"},
            check=True,
        )
    assert "R (Ω)" in Path("out.csv").read_text("utf-8")
