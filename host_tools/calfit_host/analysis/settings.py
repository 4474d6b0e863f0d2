"""What the user asks of a fit, and which of those wishes go together."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

from calfit import Model, PointFit, recipes
from calfit_host.errors import UserError

# For `auto`: no transforms, and no objection to a curve that turns back. calfit 0.1.0 chose so.
POLYNOMIALS = "polynomials"
_METHODS = ("auto", "lasso", "pcr", "min_norm")
_FIELD_USE = ("no_pool", "no_intercept", "forget", "ridge", "prior")
_ALLOWED: dict[str | None, tuple[str, ...]] = {
    None: ("degree", "terms", "robust", *_METHODS, *_FIELD_USE),
    "load-cell": ("degree", "cells", "zero_only", "band", "auto", "robust", *_FIELD_USE),
    "adc": ("degree", "bits", "auto", "robust", *_FIELD_USE),
    "rp2040-adc": ("degree", "bits", "auto", "robust", *_FIELD_USE),
    "thermistor": ("unit", "beta", "pullup", "pulldown", "bits", "robust", *_FIELD_USE),
    "affine": ("robust", *_FIELD_USE),
    "ellipsoid": ("radius", "forget"),
    "table": ("no_pool",),
}
_HOST_ONLY = ("recipe", "no_pool", "no_intercept", "robust", *_METHODS)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True)
class Settings:
    """Each field is the `calfit fit` option of that name. None leaves the library's default."""

    degree: int | None = None
    no_intercept: bool = False
    terms: str | None = None
    forget: float | None = None
    ridge: float | None = None
    prior: Model | None = None
    recipe: str | None = None
    unit: str | None = None
    beta: bool = False
    pullup: float | None = None
    pulldown: float | None = None
    bits: int | None = None
    band: float | None = None
    radius: float | None = None
    auto: bool | str = False  # or POLYNOMIALS
    lasso: bool = False
    pcr: int | bool = False  # how many components to keep, or True to have that chosen
    min_norm: bool = False
    robust: bool = False
    no_pool: bool = False
    cells: int | None = None
    zero_only: bool = False

    def __post_init__(self) -> None:
        for name, value in self.given().items():
            if hasattr(value, "item"):  # a numpy number, as from a grid search
                object.__setattr__(self, name, value.item())
        if self.recipe not in _ALLOWED:
            raise UserError(f"there is no recipe {self.recipe!r}; use {', '.join(recipes.RECIPES)}")
        given = self.given()
        for name in given:
            if name not in (*_ALLOWED[self.recipe], "recipe"):
                kind = f"--recipe {self.recipe}" if self.recipe else "a fit with no --recipe"
                raise UserError(f"{_flag(name)} does not apply to {kind}; leave it out")
        rivals = [name for name in (*_METHODS, "ridge", "forget") if name in given]
        if len(rivals) > 1 and rivals[0] in _METHODS:
            raise UserError(f"give {_flag(rivals[0])} or {_flag(rivals[1])}, not both")
        if self.degree is not None and self.terms is not None:
            raise UserError("give --degree or --terms, not both")
        if self.recipe == "thermistor" and not (self.unit or self.pullup or self.pulldown):
            raise UserError(
                "the thermistor recipe needs --unit ohm, --unit kohm or --unit megohm; or for an "
                "ADC's counts, --pullup OHMS or --pulldown OHMS"
            )

    def given(self) -> dict[str, Any]:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {field.name: value for field, value in values if value is not field.default}

    @property
    def solved_on_host(self) -> bool:
        return self.pcr is not False or self.min_norm

    @property
    def has_output(self) -> bool:
        return self.recipe != "ellipsoid"

    def new_fit(self, inputs: Sequence[str], outputs: Sequence[str], **options: Any) -> PointFit:
        """`options` are the library's own, such as `ranges`. It pools only if they say so."""
        options |= {name: value for name, value in self.given().items() if name not in _HOST_ONLY}
        if self.no_intercept:
            options["intercept"] = False
        kind: type[PointFit] = recipes.find(self.recipe or "")
        if self.has_output:
            return kind(inputs, outputs, **{"pool": False} | options)
        if options.get("weighted"):
            raise UserError("the ellipsoid recipe weighs its own samples; leave out --weights")
        options.pop("ranges", None)
        return kind(inputs, **options)
