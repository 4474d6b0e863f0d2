"""Ready fits for common sensors. Each is a `Fit`, in a module that is imported only when used."""

from calfit.errors import CalibrationError

if False:
    from typing import Any

    from calfit.terms import Basis

RECIPES = {
    "load-cell": "load_cell.LoadCell",
    "adc": "adc.Adc",
    "rp2040-adc": "adc.Rp2040Adc",
    "thermistor": "thermistor.Thermistor",
    "affine": "affine.Affine",
    "ellipsoid": "ellipsoid.Ellipsoid",
}


def find(name: str) -> "Any":
    """The class of a recipe, by the name that a file or the command gives."""
    if name not in RECIPES:
        raise CalibrationError(f"there is no recipe '{name}'")
    module, kind = RECIPES[name].split(".")
    return getattr(__import__("calfit.recipes." + module, None, None, (kind,)), kind)


def expect(basis: "Basis", inputs: tuple[int, ...], outputs: int, what: str) -> None:
    if len(basis.inputs) not in inputs or len(basis.outputs) != outputs:
        given = ", ".join(basis.inputs) + " to " + ", ".join(basis.outputs)
        raise CalibrationError(f"the {basis.recipe} recipe takes {what}, not {given}")


def powers(degree: int) -> str:
    """The terms of a polynomial in the first input."""
    if not isinstance(degree, int) or degree < 1:
        raise CalibrationError(f"the degree must be a whole number from 1, not {degree!r}")
    return "+".join("x1^" + str(power + 1) for power in range(min(degree, 99)))
