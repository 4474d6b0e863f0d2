"""The wire format on its own: frames and columns."""

import io
import random
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from calfit_agent.link import PAYLOAD, REPLY, REQUEST, decode, encode
from calfit_host.board import columns


@given(st.integers(0, 255), st.booleans(), st.binary(max_size=PAYLOAD), st.binary(max_size=20))
def test_a_frame_is_one_short_printable_line_that_reads_back_behind_junk(number, more, data, junk):
    line = encode(REQUEST, number, more, data)
    assert len(line) <= 256
    assert line.endswith(b"\n")
    assert line[:-1].decode("ascii").isprintable()
    assert decode(REQUEST, junk + line) == (number, more, data)


def test_a_request_cannot_pass_for_a_reply():
    with pytest.raises(ValueError):
        decode(REPLY, REPLY + encode(REQUEST, 1, False, b"J1")[1:])


def test_a_damaged_frame_is_refused_or_reads_as_it_was_sent():
    rng, refused = random.Random(4), 0
    for _ in range(20_000):
        sent = rng.randrange(256), rng.random() < 0.5, rng.randbytes(rng.randrange(PAYLOAD))
        line = bytearray(encode(REQUEST, *sent))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(line) + 1)
            line[at : at + rng.randrange(3)] = rng.randbytes(rng.randrange(3))
        try:
            assert decode(REQUEST, bytes(line)) == sent
        except ValueError:
            refused += 1
    assert refused > 15_000


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ([-128, 127], "b"),
        ([0, 255], "B"),
        ([-1, 128], "h"),
        ([0, 65535], "H"),
        ([-(2**23), 2**23 - 1], "t"),
        ([0, 2**24 - 1], "T"),
        ([-1, 2**23], "i"),
        ([-1, 2**24 + 1], "i"),
        ([0, 2**32 - 1], "I"),
        ([0.5, 2.0**40], "f"),
        ([-0.0, 1], "f"),
        ([0.1], "d"),
        ([2**32 + 1], "d"),
        ([1e300], "d"),
    ],
)
def test_a_column_takes_its_narrowest_lossless_form(values, code):
    assert columns.narrowest(np.array(values, dtype=float)) == code


@given(st.lists(st.tuples(st.floats(allow_nan=False), st.integers(-(2**33), 2**33)), min_size=1))
def test_blocks_hold_every_bit(rows):
    sent, received = np.array(rows * 40, dtype=float), []
    for count, codes, data in columns.blocks(sent):
        packed, values = io.BytesIO(data), []
        for code in "".join(code * count for code in codes):
            if code in "tT":
                values.append(int.from_bytes(packed.read(3), "little") - 2**23 * (code == "t"))
            else:
                values += struct.unpack(f"<{code}", packed.read(struct.calcsize(code)))
        received += zip(values[:count], values[count:], strict=True)
    assert np.array(received, dtype=float).tobytes() == sent.tobytes()
