"""`calfit flash --runtime`, with a folder for a UF2 drive and no chip behind esptool."""

import shutil
import struct
import threading
import time

import pytest

from calfit_host.board import backup, catalog, connection, images, loaders, runtime
from calfit_host.board.repl import SilentBoardError
from calfit_host.errors import UserError
from support.commands import calfit, run_module

RP2040, ABSOLUTE, RP2350_ARM, RP2350_RISCV = 0xE48BFF56, 0xE48BFF57, 0xE48BFF59, 0xE48BFF5A


def uf2_blocks(family, count):
    """Laid out as the UF2 specification gives it."""
    head = (0x0A324655, 0x9E5D5157, 0x2000, 0x10000000, 256)
    return b"".join(
        struct.pack("<8I476xI", *head, number, count, family, 0x0AB16F30) for number in range(count)
    )


def esp_image(chip_id, offset):
    """A header as esptool's manual gives it, and a partition table at flash address 0x8000."""
    return struct.pack("<B11xH", 0xE9, chip_id).ljust(0x8000 - offset, b"\xff") + b"\xaa\x50"


@pytest.fixture
def image(tmp_path):
    def write(data):
        (tmp_path / "image").write_bytes(data)
        return tmp_path / "image"

    return write


@pytest.fixture
def drive(tmp_path, monkeypatch):
    folder = tmp_path / "RPI-RP2"
    folder.mkdir()
    monkeypatch.setattr(loaders, "mount_points", lambda: [tmp_path / "absent", folder])
    return folder


def appear(drive):
    info = "UF2 Bootloader v3.0\nModel: Raspberry Pi RP2\nBoard-ID: RPI-RP2\n"
    (drive / "INFO_UF2.TXT").write_text(info)


def reboot_on_receiving(drive, data, then=lambda: None):
    def wait():
        copy = drive / "firmware.uf2"
        while drive.exists() and not (copy.exists() and copy.read_bytes() == data):
            time.sleep(0.01)
        then()
        (drive / "INFO_UF2.TXT").unlink()

    threading.Thread(target=wait, daemon=True).start()


def pose_as(monkeypatch, machine):
    kind = catalog.kind_of(machine)
    real = connection.Board.__init__

    def posing(board, *arguments):
        real(board, *arguments)
        board.kind, board.name = kind, kind.name

    monkeypatch.setattr(connection.Board, "__init__", posing)


def test_the_official_pico_image_is_recognised(pico_image):
    assert images.read(pico_image).kind.chip == "RP2040"


@pytest.mark.parametrize("family", [RP2350_ARM, RP2350_RISCV])
def test_a_pico_2_image_is_recognised_behind_its_erratum_block(image, family):
    data = uf2_blocks(ABSOLUTE, 2)[:512] + uf2_blocks(family, 3)
    assert images.read(image(data)).kind.chip == "RP2350"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not a firmware image"),
        (b"<!DOCTYPE html>", "not a firmware image"),
        (uf2_blocks(RP2040, 4)[:-100], "cut short"),
        (uf2_blocks(0x68ED2B88, 4), "no board file"),
        (esp_image(18, 0x2000), "no board file"),
        (esp_image(0, 0x1000)[:-2], "not the .app-bin"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_image_is_refused_before_any_port_is_opened(image, data, cause):
    assert cause in calfit("flash", "--port", "absent", "--runtime", image(data)).refusal


@pytest.mark.parametrize(
    ("chip_id", "chip", "offset"),
    [(0, "esp32", 0x1000), (9, "esp32s3", 0), (5, "esp32c3", 0), (13, "esp32c6", 0)],
)
def test_esptool_takes_the_command_as_far_as_opening_the_port(
    image, tmp_path, chip_id, chip, offset
):
    targets = pytest.importorskip("esptool.targets")
    assert chip_id == targets.CHIP_DEFS[chip].IMAGE_CHIP_ID
    assert offset == targets.CHIP_DEFS[chip].BOOTLOADER_FLASH_OFFSET
    path, port = image(esp_image(chip_id, offset)), str(tmp_path / "absent")
    words = loaders.esptool_command(images.read(path), port, erase=chip_id == 9)[2:]
    erase = ["--erase-all"] * (chip_id == 9)
    assert words == [
        *("esptool", "--chip", chip, "--port", port, "write-flash"),
        *(*erase, hex(offset), str(path.resolve())),
    ]
    outcome = run_module(*words)
    assert "Could not open" in outcome.out + outcome.err


def test_an_image_for_another_chip_is_refused_by_a_running_board(image, relay, monkeypatch):
    pose_as(monkeypatch, "Raspberry Pi Pico with RP2040")
    path = image(uf2_blocks(RP2350_ARM, 2))
    refusal = calfit("flash", "--port", relay.port, "--runtime", path).refusal
    assert "is for the RP2350, but the board is a Raspberry Pi Pico" in refusal


def test_an_image_for_another_chip_is_refused_by_a_waiting_boot_loader(image, drive):
    appear(drive)
    refusal = calfit("flash", "--runtime", image(uf2_blocks(RP2350_ARM, 2))).refusal
    assert "is for the RP2350" in refusal
    assert not (drive / "firmware.uf2").exists()


def test_a_blank_pico_gets_micropython_and_then_the_library(image, drive, blank, monkeypatch):
    ports, data = [], uf2_blocks(RP2040, 5)
    monkeypatch.setattr(catalog, "attached", lambda: ports)
    appear(drive)
    reboot_on_receiving(drive, data, then=lambda: ports.append(blank.port))
    assert "files copied" in calfit("flash", "--runtime", image(data)).output
    assert (blank.lib / "calfit").is_dir()


def test_files_outlive_an_image_that_formats_the_flash(image, drive, blank, monkeypatch):
    files = {"main.py": b"print(1)", "calibrations/scale.cal": bytes(range(256)) * 20, "é ?": b""}
    for name, content in files.items():
        (blank.flash / name).parent.mkdir(exist_ok=True)
        (blank.flash / name).write_bytes(content)

    def format_flash():
        shutil.rmtree(blank.flash)
        blank.flash.mkdir()

    pose_as(monkeypatch, "Raspberry Pi Pico with RP2040")
    take = backup.take
    monkeypatch.setattr(backup, "take", lambda board: (take(board), appear(drive)))
    data = uf2_blocks(RP2040, 5)
    reboot_on_receiving(drive, data, then=format_flash)
    runtime.replace(images.read(image(data)), blank.port, erase=False)
    # The command stopped here. The next plain flash finishes the job.
    assert "3 of your files restored" in calfit("flash", "--port", blank.port).output
    assert {name: (blank.flash / name).read_bytes() for name in files} == files
    (blank.flash / "main.py").unlink()
    assert "restored" not in calfit("flash", "--port", blank.port).output


def test_a_silent_esp32_is_written_without_erasing(image, monkeypatch):
    def silent(port):
        raise SilentBoardError

    monkeypatch.setattr(loaders, "require_esptool", lambda: None)
    monkeypatch.setattr(runtime, "connect", silent)
    command = loaders.esptool_command
    asked = []
    monkeypatch.setattr(
        loaders, "esptool_command", lambda *a: asked.extend(command(*a)) or ["false"]
    )
    with pytest.raises(UserError, match=r"esptool failed.*hold BOOT"):
        runtime.replace(images.read(image(esp_image(5, 0))), "COM4", erase=False)
    assert "write-flash" in asked
    assert not any("erase" in word for word in asked[:-1] if word.startswith("-"))
