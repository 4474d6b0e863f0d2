"""Talking to whoever applies the references to a live sensor."""

import argparse
import math
import select
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from calfit import CalibrationError
from calfit.bench.log import listed
from calfit_host.arguments import finite, from_zero
from calfit_host.board.bench import PointError
from calfit_host.board.sensor import Waiting

Take = Callable[[list[float], Waiting], None]

_WORDS = {"d": "done", "done": "done", "u": "undo", "undo": "undo"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_noise(parser)
    parser.add_argument(
        "--references",
        metavar="A,B,C",
        type=_numbers,
        help="ask for these in turn; --references=-5,0 if negative",
    )


def add_noise(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--noise",
        metavar="N",
        type=from_zero,
        default=0,
        help="how far a steady reading may wander",
    )


def _numbers(text: str) -> list[list[float]]:
    return [[finite(word)] for word in text.split(",")]


def ask_for_each(references: list[list[float]], take: Take) -> None:
    for reference in references:
        _ask(f"Apply {listed(reference)} and press Enter. ")
        take(reference, _waiting)


def explain(done: str) -> None:
    print(f"Apply a reference and type its value. `undo` drops the last point; `done` {done}.")
    print("A reading is taken once it has settled. Enter, or ! after the value, takes it sooner.")


def next_step(number: int) -> str | None:
    """`done`, `undo`, or whatever else was typed for this point. None at the end of the input."""
    typed = _ask(f"Point {number}> ")
    return typed and _WORDS.get(typed.lower(), typed)


def take_typed(typed: str, outputs: int, take: Take) -> None:
    number, values = typed.removesuffix("!"), []
    with suppress(ValueError):
        values = [float(word) for word in number.split()]
    if len(values) != outputs or not all(map(math.isfinite, values)):
        wanted = "a number such as 12.5" if outputs == 1 else f"{outputs} numbers between spaces"
        raise PointError(f"{number!r} is not {wanted}, `undo` or `done`")
    take(values, _waiting if number == typed else lambda *_: True)


@contextmanager
def forgiving(typed: str | None) -> Iterator[None]:
    """At a terminal a slip is shown and the work goes on. A script cannot put it right."""
    try:
        yield
    except (PointError, CalibrationError) as error:
        if typed is None or not sys.stdin.isatty():
            raise
        print(f"  {error}")


def _ask(prompt: str) -> str | None:
    try:
        typed = input(prompt).strip()
    except EOFError:
        print()
        return None
    if not sys.stdin.isatty():
        print(typed)
    return typed


def _waiting(found: str, level: list[float]) -> bool:
    """Show a reading that cannot be taken yet. True if the user has pressed Enter meanwhile."""
    try:
        pressed = sys.stdin.isatty() and select.select([sys.stdin], [], [], 0)[0]
    except (OSError, ValueError):  # Windows cannot look ahead at a console
        pressed = False
    if pressed:
        sys.stdin.readline()
    else:
        print(f"  {found}: {listed(level)}", flush=True)
    return bool(pressed)
