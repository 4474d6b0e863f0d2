"""Many boards share one build, and each loads its own numbers from a blob."""

import struct
import subprocess
import zlib
from pathlib import Path

import numpy as np
import pytest

from calfit import Fit
from calfit.recipes.table import Table
from support import exports
from support.commands import calfit
from support.exports import build, export
from support.sensors import SENSORS

LOADED, NO_BLOB, OTHER_SHAPE, DAMAGED, NEEDS_DOUBLE = range(5)
ARDUINO_CORE = Path("/usr/share/arduino/hardware/arduino/avr")

# Prints the status of each blob on stdin, and aborts if a refusal has touched the struct.
LOADER = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "out.h"
int main(void) {
    for (int size; (size = getchar()) != EOF;) {
        calibration_coefficients numbers, before;
        uint8_t *blob = malloc(size);
        memset(&numbers, 7, sizeof numbers);
        before = numbers;
        int status = calibration_load(&numbers, blob, fread(blob, 1, size, stdin));
        if (status && memcmp(&numbers, &before, sizeof numbers)) abort();
        printf("%d\\n", status);
        free(blob);
    }
    return 0;
}
"""


def line(start=8000, counts_per_gram=420, names=("counts", "grams"), **options):
    """Saves a scale, calibrated from 0 to 512 g."""
    fit = Fit(*names, **options)
    for grams in (0, 128, 512):
        fit.add(start + counts_per_gram * grams, grams)
    model = fit.solve()
    model.save("sensor.cal")
    return model


def timestamps():
    line(1_700_000_001, 1)


@pytest.mark.parametrize(
    "options", [["-o", "out.h"], ["-o", "out.ino"], ["--float", "-o", "out.h"]]
)
@pytest.mark.parametrize("sensor", SENSORS)
def test_adjustments_notes_and_file_names_do_not_change_the_code(sensor, options):
    SENSORS[sensor].model().save("first.cal")
    SENSORS[sensor].adjusted()[0].save("second.cal")
    codes = set()
    for name in ("first.cal", "second.cal"):
        assert calfit("export", name, "--struct", *options).code == 0
        codes.add(Path(options[-1]).read_bytes())
        Path(options[-1]).unlink()
    assert len(codes) == 1


def test_one_build_serves_boards_whose_numbers_differ_in_every_way():
    line()
    header = export("out.h", "--struct", "--name", "sensor")
    export("out.bin")
    exports.run_in_c(np.c_[[0]], 1, "double")
    grams = np.array([-50, 0, 100, 512, 600])
    for start, gain, options in [(0, 1, {}), (1.7e9, -2, {}), (-3e-9, 1e-12, {"forget": 0.9})]:
        model = line(start, gain, **options)
        model.tare(start + gain * 100)
        model.clamp(None, 450)
        model.save("sensor.cal")
        assert export("out.h", "--struct", "--name", "sensor") == header
        export("out.bin")
        printed = exports.output_of("./main", data=(start + gain * 1.0 * grams).tobytes())
        found, inside = exports.table_of(printed).T
        assert found == pytest.approx([-150, -100, 0, 412, 450], abs=1e-9)
        assert inside.tolist() == [0, 1, 1, 1, 0]


def test_a_blob_is_laid_out_as_documented():
    """Boards in the field hold these bytes, so neither they nor the shape may change."""
    line(counts_per_gram=2)
    numbers = [8000, 1024, 512, 0, 1, 0, 0, -np.inf, np.inf, 8000, 9024]
    for code, options, shape in (("d", [], 0xA706C37E), ("f", ["--float"], 0x0BB38C72)):
        data = struct.pack(f"<4sIB11{code}", b"\xcaLF\x01", shape, 0, *numbers)
        expected = data + struct.pack("<I", zlib.crc32(data))
        assert export("out.bin", *options) == expected
        assert export("out.blob", *options).split()[-1].decode() == expected.hex()


def test_the_loader_takes_only_a_whole_blob_of_its_shape():
    others = []
    for options in ({"degree": 2}, {"intercept": False}, {"names": ("counts", "kg")}):
        line(**options)
        others.append(export("out.bin"))
    line()
    others.append(export("out.bin", "--float"))
    good = export("out.bin")
    export("out.h", "--struct")
    cases = [(good, LOADED), (good + b"\xff" * 50, LOADED)]
    cases += [(blank * 200, NO_BLOB) for blank in (b"\xff", b"\0", b"")]
    cases += [(other + b"\xff" * 50, OTHER_SHAPE) for other in others]
    cases += [(good[:size], NO_BLOB if size < 8 else DAMAGED) for size in range(len(good))]
    for at, bit in np.ndindex(len(good), 8):
        flipped = good[:at] + bytes([good[at] ^ 1 << bit]) + good[at + 1 :]
        cases.append((flipped, [NO_BLOB, OTHER_SHAPE, DAMAGED][min(at // 4, 2)]))
    Path("main.c").write_text(LOADER)
    build("cc", "-std=c99", *exports.STRICT, "main.c", "-o", "main", "-lm")
    printed = exports.output_of("./main", data=b"".join(bytes([len(b)]) + b for b, _ in cases))
    assert [*map(int, printed.split())] == [status for _, status in cases]


def test_a_narrow_double_refuses_a_blob_that_it_would_get_wrong():
    timestamps()
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        exports.in_c_with_a_narrow_double(np.c_[[1.7e9]], 1)
    assert (refusal.value.cmd, refusal.value.returncode) == (("./main",), NEEDS_DOUBLE)
    assert "leave out --float" in calfit("export", "sensor.cal", "--float").refusal


def test_float_is_taken_at_a_small_loss_when_asked_for():
    line(1000.1, 0.001)
    outcome = calfit("export", "sensor.cal", "--float")
    assert "const float x[1]" in outcome.output
    assert "may err by" in outcome.err


def test_tables_of_different_lengths_share_a_build_that_has_room():
    headers = set()
    for points in ([(0, 0), (10, 5)], [(0, 0), (4, 1), (6, 3), (10, 5)]):
        table = Table()
        for point in points:
            table.add(*point)
        table.solve().save("sensor.cal")
        found = exports.in_c(np.c_[[-1, 0, 5, 10, 11]], 1, "--struct", "--points", 6)
        assert found[:, 0].tolist() == [0, 0, 2.5 if len(points) == 2 else 2, 5, 5]
        headers.add(Path("out.h").read_bytes())
    assert len(headers) == 1
    assert "has 4 points" in calfit("export", "sensor.cal", "--struct", "--points", 3).refusal


def test_a_sketch_keeps_a_blob_that_it_is_sent_and_refuses_a_wrong_one():
    line(degree=2)
    other = export("out.blob")
    line(counts_per_gram=2)
    export("out.ino", "--struct")
    exports.build_sketch(turns=1)
    good, x = export("out.blob"), [8000 + 2 * 256]
    assert exports.run_sketch(x) == ["no calibration"] * 2
    last_line = good.split()[-1].upper() + b"\r\n"
    assert exports.run_sketch(x, last_line) == ["no calibration", "calibration loaded", "256 "]
    for sent, why in [(other, "calibration of another shape"), (good[:-9], "damaged calibration")]:
        assert exports.run_sketch(x, sent) == ["calibration loaded", f"refused: {why}", "256 "]
    assert Path("eeprom").read_bytes() == export("out.bin").ljust(1024, b"\xff")
    assert exports.run_sketch([8000 - 2 * 128])[1] == "-128 (out of range)"


def compile_for_an_uno():
    if not ARDUINO_CORE.is_dir():
        pytest.skip("the Arduino core for AVR is not installed")
    folders = ("cores/arduino", "variants/standard", "libraries/EEPROM/src")
    includes = [f"-I{ARDUINO_CORE / folder}" for folder in folders]
    flags = ["-mmcu=atmega328p", "-DF_CPU=16000000L", "-std=gnu++11", "-Os", "-Wall", "-Werror"]
    build("avr-g++", *flags, *includes, "-include", "Arduino.h", "-c", "-x", "c++", "out.ino")


@pytest.mark.parametrize(
    ("sensor", "options"),
    [("expressions", ""), ("table", "--struct"), ("expressions", "--struct --float")],
)
def test_a_sketch_compiles_for_an_uno(sensor, options):
    SENSORS[sensor].adjusted()[0].save("sensor.cal")
    export("out.ino", *options.split())
    compile_for_an_uno()


def test_code_that_needs_a_wide_double_does_not_compile_for_an_uno(capfd):
    timestamps()
    export("out.ino")
    with pytest.raises(subprocess.CalledProcessError):
        compile_for_an_uno()
    assert "needs a 64-bit double" in capfd.readouterr().err
