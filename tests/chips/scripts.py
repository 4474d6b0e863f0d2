"""Runs a script that was written for a board in this process, where a chip is the back end."""

import io
from contextlib import redirect_stdout

from support import targets


def run_here(target, script, files=None):
    """Stands in for `targets.run`."""

    def open_file(name, mode="r"):
        return io.BytesIO(files[name]) if "b" in mode else io.StringIO(files[name].decode())

    if script.endswith(".py"):
        script = (targets.SCRIPTS / script).read_text()
    with redirect_stdout(io.StringIO()) as output:
        exec(script, {"open": open_file})
    return output.getvalue()
