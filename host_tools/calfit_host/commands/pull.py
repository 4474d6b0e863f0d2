"""`calfit pull`: copy a calibration from a board."""

import argparse
from pathlib import Path

from calfit import named
from calfit_host.board import calibrations
from calfit_host.board.connection import add_port, connect
from calfit_host.errors import UserError
from calfit_host.output.files import MODEL, require_replaceable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", type=calibrations.name_argument, help="its name on the board")
    add_port(parser)
    parser.add_argument("-o", metavar="FILE", help="where to (default: NAME.cal)")
    parser.add_argument("--previous", action="store_true", help="the one that it last replaced")


def run(args: argparse.Namespace) -> int:
    if args.o:
        require_replaceable(args.o, MODEL)
    with connect(args.port) as board:
        model = calibrations.fetch(board, args.name, args.previous)
    path = Path(args.o or Path(named.path(args.name, args.previous)).name)
    if not args.o and path.exists() and path.read_bytes() != model.to_bytes():
        raise UserError(f"{path} holds another calibration: name a file with -o, even that one")
    model.save(str(path))
    print(f"Copied {args.name} from {board} to {path}.")
    return 0
