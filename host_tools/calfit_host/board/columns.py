"""Rows of doubles as the bytes that cross the link: by column, each as narrow as loses nothing."""

from collections.abc import Iterator

import numpy as np

from calfit_host.arrays import Floats
from calfit_host.board.connection import BLOCK

TYPECODES = "bBhHiIf"  # narrowest first; numpy and MicroPython's array read them alike


def narrowest(column: Floats) -> str:
    """The first typecode that gives back the very same bits, the sign of a zero included."""
    with np.errstate(invalid="ignore", over="ignore"):
        for code in TYPECODES:
            if column.astype(code).astype("d").tobytes() == column.astype("d").tobytes():
                return code
    return "d"


def blocks(rows: Floats) -> Iterator[tuple[int, str, bytes]]:
    """The number of rows, the typecodes and the data of each block in turn."""
    row_bytes = sum(np.dtype(narrowest(column)).itemsize for column in rows.T)
    # The board widens a block to doubles, so there is a limit on values as well as on bytes.
    step = max(min(BLOCK // row_bytes, BLOCK // 2 // rows.shape[1]), 1)
    for start in range(0, len(rows), step):
        columns = rows[start : start + step].T
        codes = "".join(map(narrowest, columns))
        packed = (c.astype(f"<{code}").tobytes() for c, code in zip(columns, codes, strict=True))
        yield columns.shape[1], codes, b"".join(packed)
