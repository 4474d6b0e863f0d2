"""Fitting on a board: stream the rows, solve there, and compare with the host bit for bit."""

from typing import TYPE_CHECKING

from calfit import Model
from calfit_host.analysis.comparison import difference
from calfit_host.board.connection import Board
from calfit_host.errors import UserError
from calfit_host.progress import progress_bar

if TYPE_CHECKING:
    from calfit_host.arrays import Floats


def require_same_fit(
    board: Board,
    empty_fit: bytes,
    x: "Floats",
    y: "Floats",
    weights: "Floats | None",
    expected: Model,
) -> None:
    import numpy as np

    from calfit_host.board.columns import blocks

    rows = np.column_stack([x, y] if weights is None else [x, y, weights])
    board.call("fitting.start", data=empty_fit)
    sent = 0
    with progress_bar("Streaming") as report:
        for count, codes, data in blocks(rows):
            board.call("fitting.add", count, codes, x.shape[1], y.shape[1], data=data)
            sent += count
            report(sent, len(rows))
    if where := difference(Model.from_bytes(board.call("fitting.solve")), expected):
        raise UserError(
            f"the result on {board} differs from the host's in {where}; nothing was saved. "
            f"This is a fault in calfit or in MicroPython {board.release}: please report it"
        )
