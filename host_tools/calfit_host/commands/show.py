"""`calfit show`: print a calibration, or list those on a board."""

import argparse

from calfit_host.analysis import provenance
from calfit_host.board import calibrations
from calfit_host.board.connection import Board, add_port, connect
from calfit_host.errors import UserError
from calfit_host.wording import count_of, printable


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
        print(printable(line))
    return 0


def _brief(board: Board, name: str) -> str:
    try:
        model = calibrations.fetch(board, name)
    except UserError as error:
        return str(error)
    maker = calibrations.maker(model)
    made, days = provenance.when_made(model), provenance.days_overdue(model)
    parts = [
        f"{', '.join(model.basis.inputs)} -> {', '.join(model.basis.outputs)}",
        maker not in (None, board.id) and f"made on board {maker}",
        made and f"made {made}",
        days and f"OVERDUE by {count_of(days, 'day')}",
    ]
    return ", ".join(map(str, filter(None, parts)))
