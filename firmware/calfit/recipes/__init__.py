"""Ready fits for common sensors. Each is a `PointFit`, imported only when it is used."""

from calfit.errors import CalibrationError
from calfit.programs import load_kernel_early

if False:
    from array import array
    from typing import Any

    from calfit.terms import Basis

load_kernel_early()

RECIPES = {
    "load-cell": "load_cell.LoadCell",
    "adc": "adc.Adc",
    "rp2040-adc": "adc.Rp2040Adc",
    "thermistor": "thermistor.Thermistor",
    "affine": "affine.Affine",
    "ellipsoid": "ellipsoid.Ellipsoid",
    "table": "table.Table",
}


def find(name: str) -> "Any":
    """The class of a recipe, by the name that a file or the command gives; `PointFit` for none."""
    if name and name not in RECIPES:
        raise CalibrationError(f"there is no recipe '{name}'")
    module, _, kind = ("recipes." + RECIPES[name] if name else "points.PointFit").rpartition(".")
    return getattr(__import__("calfit." + module, None, None, (kind,)), kind)


def reopen(basis: "Basis", values: "array[float]") -> "tuple[Any, Basis, array[float]]":
    """The class of a fit in a file, and its description and cells in the present format."""
    from calfit.storage import MALFORMED

    sphere = basis.recipe == "ellipsoid"
    listless = basis.recipe == "table" and ("points" not in basis.options or basis.knots)
    if listless or ("points" if sphere else "screened") in basis.options:
        raise CalibrationError(MALFORMED)
    if sphere:
        from calfit.programs.ellipsoid import TERMS

        axes = len(basis.inputs)
        if axes != 3 and "screened" not in basis.options:  # format 1 had only three
            raise CalibrationError(MALFORMED)
        if basis.fields["terms"] != TERMS.get(axes):
            raise CalibrationError("the file's terms are not those of an ellipsoid")
    if basis.recipe == "load-cell" and "points" not in basis.options:
        from calfit.derived.migrating import load_cell

        try:
            basis, values = load_cell(basis, values)
        except (ValueError, IndexError):
            raise CalibrationError(MALFORMED)
    return find(basis.recipe), basis, values


def count(names: "Any") -> int:
    """Of inputs that are given as a count, a name, or several."""
    return names if isinstance(names, int) else 1 if isinstance(names, str) else len(names)


def expect(fields: dict[str, str], inputs: tuple[int, ...], what: str) -> None:
    """One of these counts of inputs, and one output."""
    if fields["inputs"].count("\t") + 1 not in inputs or "\t" in fields["outputs"]:
        given = (fields["inputs"] + " to " + fields["outputs"]).replace("\t", ", ")
        raise CalibrationError(f"the {fields['recipe']} recipe takes {what}, not {given}")


def powers(degree: int) -> str:
    """The terms of a polynomial in the first input."""
    if not isinstance(degree, int) or degree < 1:
        raise CalibrationError(f"the degree must be a whole number from 1, not {degree!r}")
    return "+".join("x1^" + str(power + 1) for power in range(min(degree, 99)))
