import os
from pathlib import Path

import pytest
from hypothesis import settings

from chips import compilers
from support import esp32, pico

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def _has_reference_data():
    folder = os.environ.get("CALFIT_REFERENCE_DATA")
    return bool(folder) and Path(folder).is_dir()


def pytest_unconfigure(config):
    """The run's last line says what its tests had to do without."""
    present = {
        "the emulated Pico's image (make pico-image)": pico.IMAGE.exists(),
        "older releases of mpy-cross (make test)": compilers.FOLDER.is_dir(),
        "the reference data (CALFIT_REFERENCE_DATA)": _has_reference_data(),
    }
    present |= {chip.missing: False for chip in esp32.CHIPS.values() if chip.missing}
    missing = ", ".join(name for name, found in present.items() if not found)
    if not hasattr(config, "workerinput"):
        print(f"Missing: {missing}." if missing else "No emulator or reference data was missing.")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's calibration logs, which is no part of this repository."""
    if not _has_reference_data():
        pytest.skip("CALFIT_REFERENCE_DATA does not name the folder of reference logs")
    return Path(os.environ["CALFIT_REFERENCE_DATA"])


@pytest.fixture(scope="session")
def pico_image():
    if not pico.IMAGE.exists():
        pytest.skip(pico.NO_IMAGE)
    return pico.IMAGE


@pytest.fixture(autouse=True)
def own_simulated_boards(tmp_path, monkeypatch):
    monkeypatch.setenv("CALFIT_SIM_HOME", str(tmp_path / "simulated"))
