"""`calfit flash`: install the library, and first MicroPython itself if asked."""

import argparse
from pathlib import Path

from calfit_host.board import backup, images, installation, runtime
from calfit_host.board.connection import add_port, connect
from calfit_host.commands.batch import on_each
from calfit_host.errors import UserError
from calfit_host.progress import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_port(parser, repeated=True)
    parser.add_argument(
        "--runtime", type=Path, metavar="FILE", help="first write this MicroPython .uf2 or .bin"
    )
    parser.add_argument(
        "--erase",
        action="store_true",
        help="with --runtime: keep no copy of the board's files, and erase an ESP32's whole flash",
    )


def run(args: argparse.Namespace) -> int:
    if args.erase and not args.runtime:
        raise UserError("--erase goes with --runtime FILE")
    image = images.read(args.runtime) if args.runtime else None

    def job(port: str | None) -> tuple[bool, str]:
        if image:
            port = runtime.replace(image, port, args.erase)
        return True, flash(port, show_progress=len(args.port or ()) < 2)

    return on_each(args.port, job)


def flash(port: str | None, show_progress: bool = True) -> str:
    """Install the library and check it there. Returns a line that says what was done."""
    with connect(port) as board, progress_bar("Copying") as report:
        restored = backup.restore(board)
        copied = installation.install(board, report if show_progress else lambda *_: None)
        installation.require_same(board)
        version = board.call("check.fit_a_line")
    done = f"{copied} files copied" if copied else "already up to date"
    if restored:
        done += f", {restored} of your files restored"
    if unclaimed := backup.unclaimed(board):
        done += f"; {unclaimed} was not restored, since it may hold another board's files"
    return f"calfit {version} works on {board}, MicroPython {board.release} ({done})"
