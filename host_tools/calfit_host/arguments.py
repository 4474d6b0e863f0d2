"""The kinds of number that options take, as types for argparse."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress


def finite(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise ArgumentTypeError(f"{text!r} is not a number")


def above_zero(text: str) -> float:
    if (value := finite(text)) <= 0:
        raise ArgumentTypeError(f"{text!r} is not above 0")
    return value


def from_zero(text: str) -> float:
    if (value := finite(text)) < 0:
        raise ArgumentTypeError(f"{text!r} is below 0")
    return value


def whole(least: int, digits: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or len(text) > digits or int(text) < least:
            raise ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {10**digits - 1:,}"
            )
        return int(text)

    return number


count = whole(1, digits=3)


def limits(text: str) -> tuple[float | None, ...]:
    ends = tuple(finite(word) if word.strip() else None for word in text.split(","))
    if len(ends) != 2 or ends[0] == ends[1] or (None not in ends and ends[0] > ends[1]):  # type: ignore[operator]
        raise ArgumentTypeError(f"{text!r} is not a low and a high limit, such as 0,100")
    return ends
