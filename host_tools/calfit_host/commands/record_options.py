"""The options for a calibration's record and its limits, shared by `fit` and `session`."""

import argparse
from typing import TYPE_CHECKING

from calfit_host.analysis import provenance
from calfit_host.arguments import above_zero, limits
from calfit_host.errors import UserError

if TYPE_CHECKING:
    from calfit_host.analysis.recording import Procedure


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the record").add_argument
    add("--report", metavar="FILE.html", help="write a printable record")
    add(
        "--note",
        metavar="KEY=VALUE",
        type=_note,
        action="append",
        default=[],
        help="keep this with the calibration, as in operator=AB or due=2028-01-31; may be repeated",
    )
    add(
        "--reference-uncertainty",
        metavar="U",
        help="of the references at k = 2, as 0.02, 0.1%% or 0.02+0.1%%; gives each point's",
    )
    add = parser.add_argument_group(
        "limits on the sensor, in its own units (write --zero-limits=-5,5 if negative)"
    ).add_argument
    add("--gain-limits", metavar="LOW,HIGH", type=limits, help="for each unit of the reference")
    add("--zero-limits", metavar="LOW,HIGH", type=limits, help="its reading at a reference of 0")
    add("--noise-limit", metavar="N", type=above_zero, help="one reading's standard deviation")


def procedure_from(args: argparse.Namespace) -> "Procedure":
    from calfit_host.analysis.budget import ReferenceUncertainty
    from calfit_host.analysis.limits import Limits
    from calfit_host.analysis.recording import Procedure

    noise, stated = args.noise_limit and (None, args.noise_limit), args.reference_uncertainty
    given = {"gain": args.gain_limits, "zero": args.zero_limits, "noise": noise}
    ranges = {figure: allowed for figure, allowed in given.items() if allowed}
    if args.recipe == "ellipsoid" and (ranges or stated is not None):
        raise UserError(
            "an ellipsoid has no references: leave out the limits and --reference-uncertainty"
        )
    return Procedure(
        args.tolerance,
        args.clamp or (),
        provenance.checked(args.note),
        None if stated is None else ReferenceUncertainty.parse(stated),
        Limits(ranges),
    )


def _note(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form operator=AB")
    return key, value
