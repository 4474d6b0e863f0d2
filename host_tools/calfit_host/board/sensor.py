"""A sensor that the board reads on the host's behalf."""

import argparse
import re
import time
from array import array
from collections.abc import Callable, Sequence

from calfit import Model
from calfit.bench.steady import MOVING, STEADY
from calfit_host.board.connection import Board
from calfit_host.board.link import BoardError
from calfit_host.errors import UserError

SIMULATED = ("simulated", "read")
SETTLE_S = 30.0  # for a reading that is not on its way anywhere
LONGEST_S = 3600.0

# Is told what was found and the reading's level, and says whether to take it as it is.
Waiting = Callable[[str, list[float]], bool]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--adc",
        metavar="PIN",
        type=_pins,
        help="read this GPIO's ADC; several as 26,27,28 on a Pico",
    )
    source.add_argument(
        "--sensor",
        metavar="MODULE:FUNCTION",
        type=_function,
        help="call this function on the board, which returns a number or several",
    )


def _pins(text: str) -> list[int]:
    if not re.fullmatch(r"\d{1,3}(,\d{1,3})*", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a GPIO number, such as 26")
    return [int(pin) for pin in text.split(",")]


def _function(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"([\w.]+?)(?:\.py)?:(\w+)", text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form hx711:read")
    return match[1], match[2]


class Sensor:
    def __init__(self, board: Board, args: argparse.Namespace, noise: float = 0) -> None:
        self._board = board
        if not (args.adc or args.sensor or board.simulated):
            raise UserError("name the sensor, with --adc PIN or --sensor MODULE:FUNCTION")
        module, function = args.sensor or SIMULATED
        self.simulated = board.simulated and (module, function) == SIMULATED
        settings = {"noise": noise, **({"interval_ms": 0} if self.simulated else {})}
        try:
            self.axes: int = board.call("sensing.attach", args.adc, module, function, settings)
        except BoardError as error:
            if error.kind == "MemoryError":
                raise
            raise UserError(
                f"cannot read the sensor ({error.kind}: {error.text}): {self._remedy(args, error)}"
            ) from None

    def _remedy(self, args: argparse.Namespace, error: BoardError) -> str:
        if args.adc and self._board.kind:
            return f"this board's ADC pins are {', '.join(map(str, self._board.kind.adc_pins))}"
        if error.kind == "ImportError":
            return "copy its module to the board with `mpremote cp FILE :`"
        return "it must be a function of no arguments that returns a number, or several"

    def steady(
        self, reference: Sequence[float], others: list[list[float]], waiting: Waiting
    ) -> list[list[float]]:
        """The readings of a point, once they are steady and unlike the `others`; none if that
        does not come about. The simulator obeys `reference`.
        """
        if self.simulated:
            self._board.call("sensing.load_simulated_cell", reference[0])
        self._board.call("sensing.restart")
        started = moved = time.monotonic()
        while True:
            found, level = self._board.call("sensing.watch", others)
            if found == STEADY or (level and waiting(found, level)):
                values = array("d", self._board.call("sensing.readings")).tolist()
                return [values[at : at + self.axes] for at in range(0, len(values), self.axes)]
            now = time.monotonic()
            moved = now if found == MOVING else moved
            # After a long approach, showing that it has ended takes half as long again.
            if now - moved > SETTLE_S + (moved - started) / 2 or now - started > LONGEST_S:
                return []

    def use(self, model: Model) -> None:
        if (inputs := len(model.basis.inputs)) != self.axes:
            raise UserError(
                f"the calibration takes {inputs} values and the sensor gives {self.axes}: "
                "name the sensor that it was made for"
            )
        self._board.call("sensing.use", data=model.to_bytes())

    def predict(self) -> list[float]:
        """One reading, followed by what the board makes of it, if anything."""
        return array("d", self._board.call("sensing.predict")).tolist()
