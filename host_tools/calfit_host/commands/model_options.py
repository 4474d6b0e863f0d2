"""The options that say which model to fit, shared by `fit` and `session`."""

import argparse
from dataclasses import fields
from typing import Any

from calfit import recipes
from calfit_host.analysis.settings import Settings
from calfit_host.arguments import above_zero, count, finite, limits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the model").add_argument
    add("--degree", metavar="N", type=count, help="of the polynomial (default: 1, or the recipe's)")
    add("--terms", help="such as 'x + x^2 + log(t) + hinge(x,512)', or 'log(y) ~ x'")
    add("--no-intercept", action="store_true", help="pass through zero")
    add("--recipe", choices=recipes.RECIPES, help="a ready model for a kind of sensor")
    add("--unit", choices=("ohm", "kohm", "megohm"), help="thermistor: the resistance's unit")
    add("--beta", action="store_true", help="thermistor: the beta model, not Steinhart-Hart")
    for name, end in (("--pullup", "ground"), ("--pulldown", "the supply")):
        add(
            name,
            metavar="OHMS",
            type=above_zero,
            help=f"thermistor to {end}: the divider's resistor",
        )
    add("--bits", metavar="N", type=count, help="of an ADC's reading (default: 12)")
    add(
        "--clamp",
        metavar="LOW,HIGH",
        type=limits,
        help="keep predictions within these; either may be empty; --clamp=-5,5 if negative",
    )
    add(
        "--band",
        metavar="T",
        type=finite,
        help="load-cell: degrees either side of one point (default: 3)",
    )
    add("--cells", metavar="N", type=count, help="load-cell: the inputs before any temperature")
    add("--zero-only", action="store_true", help="load-cell: compensate the zero, not the span")


def settings_from(args: argparse.Namespace, **overruled: Any) -> Settings:
    given = {
        field.name: getattr(args, field.name) for field in fields(Settings) if field.name in args
    }
    return Settings(**given | overruled)
