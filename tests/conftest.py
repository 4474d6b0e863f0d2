import os
from pathlib import Path

import pytest
from hypothesis import settings

from support import pico

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's calibration logs, which is no part of this repository."""
    folder = os.environ.get("CALFIT_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("CALFIT_REFERENCE_DATA does not name the folder of reference logs")
    return Path(folder)


@pytest.fixture(scope="session")
def pico_image():
    if not pico.IMAGE.exists():
        pytest.skip(pico.NO_IMAGE)
    return pico.IMAGE


@pytest.fixture(autouse=True)
def own_simulated_boards(tmp_path, monkeypatch):
    monkeypatch.setenv("CALFIT_SIM_HOME", str(tmp_path / "simulated"))
