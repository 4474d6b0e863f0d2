"""Fitting rows that the host streams."""

from array import array
from struct import calcsize

from calfit import Fit, Model
from calfit.kernel.program import doubles

if False:
    from collections.abc import Iterator, Sequence
    from typing import Any

fit: Fit


def start(empty_fit: bytes) -> None:
    global fit
    fit = Fit.from_bytes(empty_fit)


def add(count: int, codes: str, inputs: int, outputs: int, data: bytes) -> None:
    """Add `count` rows, given as whole columns of the typecodes `codes`: x, then y, then weight."""
    columns, at = [], 0
    for code in codes:
        size = count * (3 if code in "tT" else calcsize(code))
        columns.append(_column(code, data[at : at + size]))
        at += size
    rows = _double_rows(columns, count) if "d" in codes else zip(*columns)
    end = inputs + outputs
    for row in rows:
        if len(codes) > end:
            fit.add(row[:inputs], row[inputs:end], row[end:])
        else:
            fit.add(row[:inputs], row[inputs:])


def _column(code: str, data: bytes) -> "array[Any]":
    """`t` and `T` are 24 bits wide, which no array is. A `t` has had 2**23 added."""
    if code not in "tT":
        return array(code, data)
    bias, starts = 1 << 23 if code == "t" else 0, range(0, len(data), 3)
    return array("i", ((data[at] | data[at + 1] << 8 | data[at + 2] << 16) - bias for at in starts))


def _double_rows(columns: "Sequence[Sequence[float]]", count: int) -> "Iterator[Sequence[float]]":
    """Copied by slices, since reading one item of a double array rounds it to a board's float."""
    wide = [memoryview(doubles(column)) for column in columns]
    row = memoryview(array("d", bytes(8 * len(wide))))
    for number in range(count):
        for at, column in enumerate(wide):
            row[at : at + 1] = column[number : number + 1]
        yield row


def _solved() -> Model:
    """The host gives the verdict. This is the arithmetic, and the dropping of clipped points."""
    return fit.solve(force=True) if hasattr(fit, "judge") else fit.solve()  # type: ignore[call-arg]


def solve() -> bytes:
    return _solved().to_bytes()


def predict(xs: list[int]) -> bytes:
    """Doubles, from the fit so far."""
    out = array("d", bytes(8 * len(xs) // len(fit.basis.inputs) * len(fit.basis.outputs)))
    _solved().predict_many(xs, out)
    return bytes(out)
