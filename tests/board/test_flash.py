"""Installing the library, and knowing which one a board has."""

import json
import shutil
import zlib
from pathlib import Path

import pytest

import calfit as calfit_library
from calfit_host.board import connection, installation, library
from calfit_host.errors import UserError
from support.commands import calfit, mpremote
from support.relay import Line

FIRMWARE = Path(__file__).parents[2] / "firmware"


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def require_same(port):
    with connection.connect(port) as board:
        installation.require_same(board)


def test_flashing_replaces_the_library_whole_and_nothing_else(relay, blank):
    (relay.lib / "calfit/retired").mkdir()
    (relay.lib / "calfit/retired/old.mpy").write_bytes(b"stale")
    (relay.lib / "driver.py").write_text("mine = 1")
    (relay.flash / "data.txt").write_text("mine")
    for board in (relay, blank):
        assert "files copied" in calfit("flash", "--port", board.port).output
    assert files_in(relay.lib) == {**files_in(blank.lib), "driver.py": b"mine = 1"}
    assert not (relay.lib / "calfit/retired").exists()
    assert files_in(relay.flash) == {"data.txt": b"mine"}
    assert "already up to date" in calfit("flash", "--port", relay.port).output


def test_only_the_back_end_that_the_chip_uses_is_installed(blank):
    calfit("flash", "--port", blank.port)
    installed = {path.stem for path in (blank.lib / "calfit/kernel").iterdir()}
    assert installed == {"__init__", "program", "viper"}


def test_a_flash_cut_off_anywhere_is_repaired_by_the_next(relay):
    old = files_in(relay.lib)
    calfit("flash", "--port", relay.port)
    new, length = files_in(relay.lib), relay.to_board.carried
    for short_by in (length // 2, 3000, 1500):  # while copying, moving and removing
        shutil.rmtree(relay.lib / "calfit")
        for name, data in old.items():
            (relay.lib / name).parent.mkdir(exist_ok=True)
            (relay.lib / name).write_bytes(data)
        relay.use(Line(reset_after=length - short_by))
        assert "reset" in calfit("flash", "--port", relay.port).refusal
        assert "works on" in calfit("flash", "--port", relay.port).output
        assert files_in(relay.lib) == new


def test_a_board_without_the_library_is_given_the_command_to_run(blank):
    with pytest.raises(
        UserError, match=f"no calfit library: run `calfit flash --port {blank.port}`"
    ):
        require_same(blank.port)


@pytest.mark.parametrize("flashed", [False, True])
def test_a_changed_or_missing_module_is_named(relay, flashed):
    if flashed:
        calfit("flash", "--port", relay.port)
    require_same(relay.port)
    (module,) = (relay.lib / "calfit").glob("model.*")
    for spoil in (lambda: module.write_bytes(module.read_bytes() + b"\n"), module.unlink):
        spoil()
        with pytest.raises(UserError, match=r"differs from the host's in calfit/model\.py: run"):
            require_same(relay.port)


def test_a_folder_that_would_hide_the_library_is_left_for_the_user(blank):
    (blank.flash / "calfit").mkdir()
    (blank.flash / "calfit/notes.txt").write_text("mine")
    assert "would hide the library" in calfit("flash", "--port", blank.port).refusal
    assert (blank.flash / "calfit/notes.txt").exists()


def test_too_old_a_micropython_is_told_how_to_upgrade(blank, monkeypatch):
    monkeypatch.setattr(connection, "OLDEST", (99, 0))
    assert "--runtime FILE" in calfit("flash", "--port", blank.port).refusal
    assert not files_in(blank.lib)


def test_one_bad_port_does_not_stop_the_others(blank):
    outcome = calfit("flash", "--port", "/dev/absent", "--port", blank.port, "--port", "sim")
    assert outcome.refusal == "calfit: 1 of 3 failed: /dev/absent"
    absent, real, simulated = outcome.out.splitlines()
    assert "FAIL: there is no port" in absent
    assert "works on" in real
    assert "works on" in simulated


def test_package_json_lists_every_library_file():
    package = json.loads((FIRMWARE / "package.json").read_text())
    assert package["urls"] == [[name, name] for name in library.sources()]
    assert package["version"] == calfit_library.__version__


def test_mip_installs_the_same_library(blank):
    mpremote(blank.port, "mip", "install", FIRMWARE / "package.json")
    assert files_in(blank.lib) == library.sources()
    require_same(blank.port)


def run_manifest(monkeypatch, arch, record_folder):
    """As MicroPython's build does. Returns the library files that it freezes."""
    frozen = []

    def module(name, base_path=None):
        if base_path:
            shutil.move(Path(base_path, name), record_folder)
        else:
            frozen.append(name)

    monkeypatch.chdir(FIRMWARE)
    monkeypatch.setattr("sys.argv", ["makemanifest.py", f"-f-march={arch}"])
    exec((FIRMWARE / "manifest.py").read_text(), {"module": module})
    return frozen


@pytest.mark.parametrize("arch", ["armv6m", "armv7m", "rv32imc", "xtensawin"])
def test_the_manifest_lists_every_file_that_compiles_for_the_chip(monkeypatch, tmp_path, arch):
    compiled = [name.removesuffix(".mpy") + ".py" for name in library.compiled(arch)]
    assert run_manifest(monkeypatch, arch, tmp_path) == compiled


def test_the_host_checks_a_frozen_library_by_its_record(blank, monkeypatch):
    run_manifest(monkeypatch, "x64", blank.lib)
    require_same(blank.port)
    record = blank.lib / "calfit_frozen.py"
    checksum = str(zlib.crc32(library.sources()["calfit/model.py"]))
    record.write_text(record.read_text().replace(checksum, "0"))
    with pytest.raises(UserError, match=r"model\.py: rebuild the image"):
        require_same(blank.port)
    assert "frozen" in calfit("flash", "--port", blank.port).refusal
