"""Running `calfit` and the stock `mpremote` as a user would."""

import io
import re
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from importlib.resources import files
from unittest import mock

from calfit_host.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def output(self):
        assert self.code == 0, self.out + self.err
        return self.out

    @property
    def refusal(self):
        """The one line on stderr with which the command failed."""
        assert self.code == 1, self.out + self.err
        (line,) = self.err.splitlines()
        return line


def calfit(*words, typed=""):
    """In this process, so that a test can patch it. `typed` is text or a file."""
    out, err = io.StringIO(), io.StringIO()
    keys = io.StringIO(typed) if isinstance(typed, str) else typed
    with redirect_stdout(out), redirect_stderr(err), mock.patch("sys.stdin", keys):
        code = main([str(word) for word in words])
    return Outcome(code, out.getvalue(), err.getvalue())


def run_module(*words):
    """In a process of its own, which an emulator running in this one does not hold up."""
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    return Outcome(done.returncode, done.stdout, done.stderr)


def mpremote(port, *words):
    return run_module("mpremote", "connect", port, *words).output


def session_script(name, folder, **settings):
    """A copy of a script in firmware/sessions with its settings edited, as a user would make."""
    text = files("calfit_sessions").joinpath(f"{name}.py").read_text()
    for setting, value in settings.items():
        text, found = re.subn(rf"(?m)^{setting} = .*", f"{setting} = {value!r}", text)
        assert found == 1, setting
    (folder / f"{name}.py").write_text(text)
    return folder / f"{name}.py"
