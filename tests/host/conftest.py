import json

import numpy as np
import pytest

from calfit_host.logs.log import read_log
from calfit_host.logs.selection import select_samples
from support.commands import calfit


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write_log(tmp_path):
    """Writes its keywords as the columns of a CSV file, to the last bit."""

    def write(name="log.csv", /, **columns):
        table = np.column_stack(list(columns.values()))
        header = ",".join(columns)
        np.savetxt(
            tmp_path / name, table, "%.17g", ",", header=header, comments="", encoding="utf-8"
        )
        return name

    return write


@pytest.fixture
def read(tmp_path):
    """The samples in a log of this content. `how` holds the keywords of `read_log`."""

    def read(content, x=None, y=None, *, how=None, **options):
        path = tmp_path / "log"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return select_samples(read_log(path, **how or {}), x, y, **options)

    return read


@pytest.fixture
def fitted():
    """The object that `calfit fit ... --json` prints, which must be strict JSON."""
    return lambda *words: json.loads(
        calfit("fit", *words, "--json").output, parse_constant=pytest.fail
    )


@pytest.fixture
def noise():
    return np.random.default_rng(7).normal
