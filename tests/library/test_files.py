import base64
import json
import struct
import zlib
from pathlib import Path

import pytest

from calfit import CalibrationError, Fit, Model
from support import targets
from support.fitting import fed

# Files as each version of the format was first written. Never regenerate them.
FORMAT_1 = json.loads(Path(__file__).with_name("format_1.json").read_text())
# An input, and the output by the law from which that file's samples were generated.
LAWS = {
    "quadratic": (10, 123),
    "forgetting": (10, 123),
    "prior": (10, 123),
    "through zero": (4, 10),
    "load-cell": ((8000 + 30 * 20 + 400 * 250, 20), 250),
    "adc": (10, 123),
    "thermistor": (1, 85),
    "ellipsoid": ((10, 20, 630), [0, 0, 1]),
}


@pytest.mark.parametrize("name", LAWS)
def test_files_of_format_1_open_whole(name):
    x, y = LAWS[name]
    fit, model = (base64.b64decode(FORMAT_1[name][kind]) for kind in ("fit", "model"))
    assert Model.from_bytes(model).predict(x) == pytest.approx(y, abs=1e-9)
    assert Fit.from_bytes(fit).solve().predict(x) == pytest.approx(y, abs=1e-9)
    assert Model.from_bytes(model).notes["board"] == "e6614c31"
    assert Model.from_bytes(model).to_bytes() == model
    if name != "load-cell":  # which is migrated
        assert Fit.from_bytes(fit).to_bytes() == fit


@pytest.fixture
def line():
    return fed(Fit(), [1, 2, 3], [3, 5, 7]).solve()


def test_a_model_file_is_laid_out_as_documented(line):
    text = b"inputs=x\noptions=\noutputs=y\nrecipe=\nterms=1 + x1"
    origins, ranges, counts = [1, 3, 0], [1, 3, 3, 7], [3, 3]
    sums, coefficients = [3, 3, 6, 5, 10, 20], [0, 2]
    body = b"CALFIT\x01M" + struct.pack("<H", len(text)) + text
    body += struct.pack("<17d", *origins, *ranges, *counts, *sums, *coefficients)
    assert line.to_bytes() == body + struct.pack("<I", zlib.crc32(body))


def test_a_file_of_the_wrong_kind_or_a_later_version_is_named(line):
    with pytest.raises(CalibrationError, match="holds no Fit"):
        Fit.from_bytes(line.to_bytes())
    body = line.to_bytes()[:6] + b"\x03" + line.to_bytes()[7:-4]
    with pytest.raises(CalibrationError, match="newer calfit"):
        Model.from_bytes(body + struct.pack("<I", zlib.crc32(body)))


def test_a_failed_save_leaves_the_old_file(line, tmp_path, monkeypatch):
    path = tmp_path / "saved" / "scale.cal"
    path.parent.mkdir()
    line.save(path)

    def full(file):
        raise OSError("no space left")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(OSError, match="no space"):
        fed(Fit(), [0, 1], [0, 9]).solve().save(path)
    assert Model.load(path).predict(10) == 21
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("target", ["unix-viper", "pico-rp2040"])
def test_a_loaded_model_does_everything_though_its_builders_were_unloaded(target, line):
    script = """
import gc
from calfit import Model
model = Model.load("model")
gc.collect()
print(model.predict(10), model.in_range(2), model.coefficients(), model.statistics().samples)
model.tare(1)
model.save("again")
print(Model.load("again").predict(2))
from calfit import Fit
fit = Fit()
fit.add_many((0, 1), (0, 5))
other = Model.load("model")
fit.solve_into(other)
print(other.predict(2))
"""
    found = targets.run(target, script, {"model": line.to_bytes()})
    assert found == "21.0 True [[1.0, 2.0]] 3\n2.0\n10.0\n"
