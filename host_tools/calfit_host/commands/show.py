"""`calfit show`: print a calibration, or list those on a board."""

import argparse

from calfit_host.board import calibrations
from calfit_host.board.connection import Board, add_port, connect
from calfit_host.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("calibration", nargs="?", help=f"{calibrations.HELP} (default: list them)")
    add_port(parser)


def run(args: argparse.Namespace) -> int:
    if args.calibration:
        from calfit_host.output.summary import model_summary

        model = calibrations.load(args.calibration, args.port)
        lines = model_summary(model).split("\n")
        if maker := calibrations.maker(model):
            lines += ["", f"Made on board {maker}."]
    else:
        with connect(args.port) as board:
            listed = [f"  {name}: {_brief(board, name)}" for name in calibrations.names(board)]
        lines = [f"{board} has {'these calibrations:' if listed else 'no calibration.'}", *listed]
    for line in lines:  # a file's text must not drive the terminal
        print("".join(c if c.isprintable() else "?" for c in line))
    return 0


def _brief(board: Board, name: str) -> str:
    try:
        model = calibrations.fetch(board, name)
    except UserError as error:
        return str(error)
    maker = calibrations.maker(model)
    origin = "" if maker in (None, board.id) else f", made on board {maker}"
    return f"{', '.join(model.basis.inputs)} -> {', '.join(model.basis.outputs)}{origin}"
