"""`calfit push`: copy a calibration to a board."""

import argparse
from pathlib import Path

from calfit import named
from calfit_host.board import calibrations
from calfit_host.board.connection import add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.commands.batch import on_each
from calfit_host.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a calibration file")
    add_port(parser, repeated=True)
    parser.add_argument(
        "--name", type=calibrations.name_argument, help="its name there (default: the file's)"
    )
    parser.add_argument("--force", action="store_true", help="even if made on another board")


def run(args: argparse.Namespace) -> int:
    model = calibrations.load_file(args.file)
    maker = calibrations.maker(model)
    name = args.name or args.file.stem.removesuffix(".previous")
    if not named.is_name(name):
        raise UserError(f"{name!r} cannot name a calibration on a board: give one with --name")

    def job(port: str | None) -> tuple[bool, str]:
        with connect_to_library(port) as board:
            if maker not in (None, board.id) and not args.force:
                raise UserError(
                    f"{args.file} has the id {maker}, which this board shares with others of its "
                    "kind: add --force if it was made on this one"
                    if maker == board.former_id
                    else f"{args.file} was made on board {maker} and this is {board.id}: "
                    "calibrate this one, or add --force if the sensor has moved to it"
                )
            calibrations.store(board, name, model)
        return True, f"Saved as {name} on {board}."

    return on_each(args.port, job)
