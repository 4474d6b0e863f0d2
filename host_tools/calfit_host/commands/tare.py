"""`calfit tare`: set the zero of a calibration on the board from its live sensor."""

import argparse

from calfit.bench.log import listed
from calfit_host.arguments import finite
from calfit_host.board import calibrations, sensor
from calfit_host.board.connection import add_port
from calfit_host.board.installation import connect_to_library
from calfit_host.commands import prompts
from calfit_host.errors import UserError
from calfit_host.logs.session_log import mean_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("name", type=calibrations.name_argument, help="of the calibration on the board")
    add_port(parser)
    sensor.add_arguments(parser)
    add("--to", metavar="Y", type=finite, default=0, help="what it should read now (default: 0)")
    prompts.add_noise(parser)
    add("--clear", action="store_true", help="remove the zero, and read no sensor")


def run(args: argparse.Namespace) -> int:
    from calfit_host.analysis.cells import Cells

    with connect_to_library(args.port) as board:
        model = calibrations.fetch(board, args.name)
        if args.clear:
            model.untare()
            calibrations.store(board, args.name, model)
            print(f"Cleared the zero of {args.name}.")
            return 0
        source = sensor.Sensor(board, args, args.noise)
        source.use(model)
        if not (readings := source.steady([args.to], [], _waiting)):
            raise UserError(
                "the reading did not settle, so the zero is unchanged: check the sensor and its "
                "load, or allow for more noise with --noise"
            )
        x = mean_of(readings)
        for name, value, (low, high) in zip(
            model.basis.inputs, x, Cells(model).ranges, strict=True
        ):
            if low < high and not 2 * low - high <= value <= 2 * high - low:
                raise UserError(
                    f"{name} reads {value:.7g}, far outside the calibrated {low:.7g} to {high:.7g},"
                    " so the zero is unchanged: check the sensor"
                )
        model.tare(x, args.to)
        calibrations.store_as_made(board, args.name, model)
    print(f"Tared {args.name}: the reading {listed(x)} now gives {args.to:g}.")
    return 0


def _waiting(found: str, level: list[float]) -> bool:
    print(f"  {found}: {listed(level)}", flush=True)
    return False
