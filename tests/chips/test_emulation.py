"""The emulated chips show the faults that the other tests count on them to show."""

from array import array

import pytest

from chips import compilers
from chips.runtime import Crash

SOURCE = """
import micropython

@micropython.viper
def shift(count) -> int:
    return 1 << int(count)

@micropython.viper
def poke(words, offset):
    ptr32(ptr32(words if 1 else 0)[3] + int(offset))[0] = 7
"""


@pytest.fixture
def compiled(start_chip, tmp_path):
    def load(architecture):
        path = tmp_path / "probes.py"
        path.write_text(SOURCE)
        return start_chip(architecture).load(path)

    return load


@pytest.mark.parametrize("architecture", compilers.ARM)
def test_a_shift_by_32_does_what_the_instruction_set_says(compiled, architecture):
    probes = compiled(architecture)
    assert probes.shift(5) == 32
    assert probes.shift(32) == 0


@pytest.mark.parametrize("architecture", compilers.ARM)
def test_a_write_past_an_array_is_caught(compiled, architecture):
    probes = compiled(architecture)
    words = array("i", (0, 0))
    probes.poke(words, 4)
    assert words.tolist() == [0, 7]
    with pytest.raises(Crash, match="outside"):
        probes.poke(words, 8)


def test_an_unaligned_access_faults_as_on_an_rp2040(compiled):
    probes = compiled("armv6m")
    with pytest.raises(Crash, match="EXCEPTION"):
        probes.poke(array("i", (0, 0)), 2)
