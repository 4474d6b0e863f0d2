"""`calfit show`: print a calibration, or list those on a board."""

import argparse

from calfit import Model
from calfit.bench.log import equations
from calfit.recipes import find
from calfit_host.board import calibrations
from calfit_host.board.connection import Board, add_port, connect
from calfit_host.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("calibration", nargs="?", help=f"{calibrations.HELP} (default: list them)")
    add_port(parser)


def run(args: argparse.Namespace) -> int:
    if args.calibration:
        lines = _details(calibrations.load(args.calibration, args.port))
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


def _details(model: Model) -> list[str]:
    basis, statistics = model.basis, model.statistics()
    facts: dict[str, object] = {"samples": statistics.samples}
    for name, (low, high) in zip(basis.inputs, statistics.ranges, strict=True):
        facts[f"range of {name}"] = f"{low:.10g} to {high:.10g}"
    for name, rmse, r2 in zip(basis.outputs, statistics.rmse, statistics.r2, strict=True):
        if rmse is not None:
            facts[f"error in {name}"] = f"RMSE {rmse:.4g}" + (f", R^2 {r2:.9f}" if r2 else "")
    if recipe := basis.fields["recipe"]:
        facts["recipe"] = recipe
        facts |= getattr(find(recipe), "parameters", lambda _: {})(model)
    facts |= model.notes
    width = max(map(len, facts))
    return [*equations(model), *(f"  {key:{width}}  {value}" for key, value in facts.items())]
