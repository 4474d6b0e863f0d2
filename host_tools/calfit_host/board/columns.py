"""Rows of doubles as the bytes that cross the link: by column, each as narrow as loses nothing."""

from collections.abc import Iterator

import numpy as np

from calfit_host.arrays import Floats
from calfit_host.board.connection import BLOCK

# The bytes of each, narrowest first. `t` and `T` are 24 bits wide, as a bridge ADC's counts are;
# the rest are the typecodes of numpy and of MicroPython's array.
WIDTHS = {"b": 1, "B": 1, "h": 2, "H": 2, "t": 3, "T": 3, "i": 4, "I": 4, "f": 4, "d": 8}
_SIGN = 1 << 23  # added to `t`, so that a board needs no signed conversion


def narrowest(column: Floats) -> str:
    """The first typecode that gives back the very same bits, the sign of a zero included."""
    return next(code for code in WIDTHS if _narrowed(column, code).tobytes() == column.tobytes())


def blocks(rows: Floats) -> Iterator[tuple[int, str, bytes]]:
    """The number of rows, the typecodes and the data of each block in turn."""
    rows = rows.astype("d", copy=False)
    row_bytes = sum(WIDTHS[narrowest(column)] for column in rows.T)
    # The board widens a block to doubles, so there is a limit on values as well as on bytes.
    step = max(min(BLOCK // row_bytes, BLOCK // 2 // rows.shape[1]), 1)
    for start in range(0, len(rows), step):
        columns = rows[start : start + step].T
        codes = "".join(map(narrowest, columns))
        yield columns.shape[1], codes, b"".join(map(_packed, columns, codes))


@np.errstate(invalid="ignore", over="ignore")
def _narrowed(column: Floats, code: str) -> Floats:
    if code not in "tT":
        return column.astype(code).astype("d")
    lowest = -_SIGN if code == "t" else 0
    return column.astype("i").clip(lowest, lowest + 2 * _SIGN - 1).astype("d")


def _packed(column: Floats, code: str) -> bytes:
    if code not in "tT":
        return column.astype(f"<{code}").tobytes()
    words = (column + _SIGN * (code == "t")).astype("<I")
    return words.view("B").reshape(-1, 4)[:, :3].tobytes()
