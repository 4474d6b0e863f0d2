"""Spells the steps of a prediction in C, C++ and Python."""

import math
import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from calfit_host.output.code.prediction import Number, Prediction, Value

_WIDTH = 88
# How tightly each binds, which these languages agree on. Any other operation is a function.
_RANKS = {"if": 0, "<": 1, "<=": 1, ">": 1, ">=": 1, "+": 2, "-": 2, "*": 3, "/": 3}


@dataclass(frozen=True)
class Language(ABC):
    inputs: Sequence[str]  # what the code calls each
    holder: str = ""  # what stands before the name of an array of numbers

    AND: ClassVar[str]
    CHOICE: ClassVar[str]
    SEARCH: ClassVar[str]  # sets `low` and `high`, by bisection

    @abstractmethod
    def constant(self, value: float) -> str: ...

    @abstractmethod
    def function(self, name: str) -> str: ...

    @abstractmethod
    def assignment(self, name: str, text: str) -> str: ...

    @abstractmethod
    def array(self, name: str, items: str) -> str: ...

    def body(self, prediction: Prediction) -> str:
        """The statements that the outputs refer to."""
        return "\n".join(self._statements(prediction))

    def defined(self, prediction: Prediction) -> str:
        return self.all_of([("isfinite", value) for value in prediction.checked])

    def all_of(self, tests: Sequence[Value]) -> str:
        return _wrapped(f" {self.AND} ".join(map(self.spell, tests)))

    def spell(self, value: Value, least_rank: int = 0) -> str:
        """In parentheses if it binds less tightly than `least_rank`."""
        match value:
            case int():
                return self.inputs[value]
            case float():
                return self.constant(value)
            case str():
                return value
            case Number(field, index):
                return f"{self.holder}{field}[{index}]"
        operation, *operands = value
        if operation not in _RANKS:
            function = self.function("pow" if operation == "^" else operation)
            return f"{function}({', '.join(map(self.spell, operands))})"
        rank = _RANKS[operation]
        if operation == "if":
            test, yes, no = operands
            text = self.CHOICE.format(test=self.spell(test), yes=self.spell(yes), no=self.spell(no))
        else:
            text = self.infix(operation, *operands)
        return f"({text})" if rank < least_rank else text

    def infix(self, operation: str, left: Value, right: Value) -> str:
        rank = _RANKS[operation]
        text = f"{self.spell(left, rank)} {operation} {self.spell(right, rank + 1)}"
        return text.replace("+ -", "- ")

    def _statements(self, prediction: Prediction) -> Iterator[str]:
        if not self.holder:
            for field, values in prediction.numbers.items():
                yield _wrapped(self.array(field, ", ".join(map(self.constant, values.tolist()))))
        if prediction.is_table:
            middle, last = Number("readings", "middle"), len(prediction.numbers["readings"]) - 1
            yield self.SEARCH.format(below=self.spell(("<", 0, middle)), last=last)
        for name, value in prediction.steps:
            yield _wrapped(self.assignment(name, self.spell(value)))


@dataclass(frozen=True)
class C(Language):
    real: str = "float"

    AND = "&&"
    CHOICE = "{test} ? {yes} : {no}"
    SEARCH = (
        "int low = 0, high = {last};\n"
        "while (high - low > 1) {{\n"
        "    const int middle = (low + high) / 2;\n"
        "    if ({below}) high = middle; else low = middle;\n"
        "}}"
    )

    @np.errstate(over="ignore")
    def constant(self, value: float) -> str:
        if self.real == "double":
            return repr(value)
        single = np.float32(value)
        return f"{single!s}f" if math.isfinite(single) else str(single).replace("inf", "INFINITY")

    def function(self, name: str) -> str:
        return name + "f" * (self.real == "float" and name != "isfinite")

    def assignment(self, name: str, text: str) -> str:
        return f"const {self.real} {name} = {text};"

    def array(self, name: str, items: str) -> str:
        return f"static const {self.real} {name}[] = {{{items}}};"


class Cpp(C):
    def function(self, name: str) -> str:
        return f"std::{name}"


class Python(Language):
    """A board's floats have 24 bits. Large numbers are written as ints where they can be, so that
    a whole reading stays exact until its origin has come off.
    """

    AND = "and"
    CHOICE = "{yes} if {test} else {no}"
    SEARCH = (
        "low, high = 0, {last}\n"
        "while high - low > 1:\n"
        "    middle = (low + high) // 2\n"
        "    low, high = (low, middle) if {below} else (middle, high)"
    )

    def constant(self, value: float) -> str:
        return repr(int(value) if _is_large(value) and value.is_integer() else value)

    def infix(self, operation: str, left: Value, right: Value) -> str:
        if operation in "+-" and isinstance(right, float) and _is_large(right) and right % 1:
            left, right = (operation, left, right // 1), right % 1
        return super().infix(operation, left, right)

    def function(self, name: str) -> str:
        return f"math.{name}"

    def assignment(self, name: str, text: str) -> str:
        line = f"{name} = {text}"
        return line if len(line) <= _WIDTH else f"{name} = ({text})"

    def array(self, name: str, items: str) -> str:
        return f"{name} = ({items})"


def _is_large(value: float) -> bool:
    return 2**16 < abs(value) < 2**63


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="    ", break_on_hyphens=False)
