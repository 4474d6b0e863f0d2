"""Fitting on a board: stream the rows, solve there, and compare with the host bit for bit."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from calfit import Model
from calfit_host.board import calibrations
from calfit_host.board.comparison import difference
from calfit_host.board.connection import Board, add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.errors import UserError
from calfit_host.output.progress import progress_bar

if TYPE_CHECKING:
    from calfit_host.arrays import Floats


@dataclass(frozen=True)
class Verified:
    """A board, still connected, whose result was the host's."""

    board: Board
    id: str
    name: str
    save_as: str | None

    def store(self, model: Model) -> None:
        """If --save was given, note this board's id in `model` and save it there."""
        if self.save_as:
            model.notes["board"] = self.id
            calibrations.store(self.board, self.save_as, model)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_port(parser)
    parser.add_argument(
        "--save",
        metavar="NAME",
        type=calibrations.name_argument,
        help="keep the result on the board under this name, and the one before it too",
    )


@contextmanager
def fit_on_board(
    args: argparse.Namespace,
    empty_fit: bytes,
    x: "Floats",
    y: "Floats",
    weights: "Floats | None",
    expected: Model,
) -> Iterator[Verified]:
    """With --save and no --port, this uses the only board attached."""
    with connect_to_library(args.port) as board:
        require_same_fit(board, empty_fit, x, y, weights, expected)
        yield Verified(board, board.id, board.name, args.save)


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
