import pytest

from support.relay import Relay


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Simulated boards, backups and session logs all stay in the test's own folder."""
    monkeypatch.setenv("CALFIT_SIM_HOME", str(tmp_path / "simulators"))
    monkeypatch.setattr("platformdirs.user_data_path", lambda name: tmp_path / "data" / name)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def usb(monkeypatch):
    """The list of attached USB ports, in place of the computer's own."""
    ports = []
    monkeypatch.setattr("calfit_host.board.catalog.comports", lambda: list(ports))
    return ports


@pytest.fixture
def relay(tmp_path):
    """A board with the library installed as source, on a clean line."""
    with Relay(tmp_path / "board") as board:
        yield board


@pytest.fixture
def blank(tmp_path):
    """A board with MicroPython and nothing else."""
    with Relay(tmp_path / "blank", with_library=False) as board:
        yield board
