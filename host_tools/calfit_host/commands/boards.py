"""`calfit boards`: list what is attached."""

import argparse

from calfit_host.board import catalog, installation, loaders
from calfit_host.board.connection import add_port, connect
from calfit_host.commands.batch import on_each
from calfit_host.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_port(parser, repeated=True)
    parser.add_argument("--known", action="store_true", help="list the kinds of board instead")


def run(args: argparse.Namespace) -> int:
    if args.known:
        for kind in catalog.kinds():
            print(f"{kind.name:30}{kind.arch:11}ADC pins {', '.join(map(str, kind.adc_pins))}")
        return 0
    if args.port:
        return on_each(args.port, lambda port: (True, describe(port)))
    lines = [
        f"{device}: {describe_or_explain(device) if known else 'not a known board; try --port'}"
        for device, known in catalog.usb_ports().items()
    ]
    lines += [
        f"{drive}: {board_id} boot loader, waiting for `calfit flash --runtime FILE`"
        for drive, board_id in loaders.uf2_drives().items()
    ]
    print("\n".join(lines) or "No board is attached. `--port sim` is a simulated one.")
    return 0


def describe(port: str | None) -> str:
    with connect(port) as board:
        installed = installation.find(board)
        if installed is None:
            state = "no calfit library"
        elif installation.differences(board, installed):
            state = "another version of the calfit library"
        else:
            state = "calfit library up to date"
    return f"{board}, MicroPython {board.release}, {state}"


def describe_or_explain(port: str) -> str:
    try:
        return describe(port)
    except UserError as error:
        return str(error)
