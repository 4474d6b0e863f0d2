"""`calfit flash --runtime`, with a folder for a UF2 drive and no chip behind esptool."""

import os
import shutil
import struct
import threading
import time
from contextlib import suppress

import pytest
import serial

from calfit_host.board import backup, catalog, connection, images, loaders, repl, runtime
from calfit_host.board.repl import SilentBoardError
from calfit_host.errors import UserError
from support.commands import calfit, run_module
from support.usb import usb_port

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


@pytest.mark.parametrize("ids", ["2e8a:0005", "f055:9999"], ids=["a Pico's ids", "unknown ids"])
def test_a_blank_pico_gets_micropython_and_then_the_library(image, drive, blank, usb, ids):
    data = uf2_blocks(RP2040, 5)
    appear(drive)
    reboot_on_receiving(drive, data, then=lambda: usb.append(usb_port(blank.port, ids)))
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


JTAG = "303a:1001"  # an ESP32's own USB, in its boot loader


@pytest.fixture
def esptool(monkeypatch):
    """Stands in for it. Takes, for each run, the ports there are afterwards and how it exits."""

    def expect(usb, *runs):
        asked, left = [], list(runs)

        def command(image, device, erase):
            asked.append(device)
            usb[:], program = left.pop(0)
            return [program]

        monkeypatch.setattr(loaders, "esptool_command", command)
        return asked

    monkeypatch.setattr(loaders, "require_esptool", lambda: None)
    return expect


@pytest.mark.parametrize("fault", ["never reads", "drops", "is between two boots"])
def test_a_blank_chip_on_its_own_usb_reaches_esptool(
    image, blank, usb, esptool, monkeypatch, fault
):
    far_end, near_end = os.openpty()
    device = os.ttyname(near_end)
    if fault == "never reads":
        os.set_blocking(near_end, False)
        with suppress(BlockingIOError):
            while True:
                os.write(near_end, b"full")
    elif fault == "drops":
        threading.Thread(target=lambda: (os.read(far_end, 1), os.close(far_end))).start()
    else:
        device += "-gone"
    usb.append(usb_port(device, JTAG))
    asked = esptool(usb, ([usb_port(blank.port, JTAG)], "true"))
    monkeypatch.setattr(repl, "PATIENCE_S", 3)
    assert runtime.replace(images.read(image(esp_image(5, 0))), None, erase=False) == blank.port
    assert asked == [device]
    os.close(near_end)
    if fault != "drops":
        os.close(far_end)


def test_a_blank_chip_is_waited_for_while_it_is_off_the_bus(image, blank, esptool, monkeypatch):
    usb, looks = [usb_port("absent", JTAG)], iter([[], []])
    monkeypatch.setattr(catalog, "comports", lambda: next(looks, usb))
    asked = esptool(usb, ([usb_port(blank.port, JTAG)], "true"))
    assert runtime.replace(images.read(image(esp_image(5, 0))), None, erase=False) == blank.port
    assert asked == ["absent"]


def test_an_s3_is_followed_from_port_to_port_and_not_taken_for_its_neighbour(
    image, relay, blank, usb, esptool, monkeypatch
):
    pose_as(monkeypatch, "Generic ESP32S3 module with ESP32S3")
    usb.append(usb_port(relay.port, "303a:4001"))
    neighbour = usb_port("/dev/absent0", JTAG, socket="1-2")
    asked = esptool(
        usb,
        ([neighbour, usb_port("/dev/absent1", JTAG)], "false"),
        ([neighbour, usb_port(blank.port, "303a:9999")], "true"),
    )
    assert "files copied" in calfit("flash", "--runtime", image(esp_image(9, 0))).output
    assert asked == [relay.port, "/dev/absent1"]
    assert (blank.lib / "calfit").is_dir()


def test_a_busy_port_is_not_taken_for_a_blank_board(image, relay, usb, esptool):
    asked = esptool(usb)
    with serial.Serial(relay.port, exclusive=True):
        outcome = calfit("flash", "--port", relay.port, "--runtime", image(esp_image(5, 0)))
    assert ("is busy" in outcome.refusal, asked) == (True, [])
