"""Ready fits for common sensors. Each is a `Fit`, in a module that is imported only when used."""

from calfit import CalibrationError

if False:
    from calfit.fit import Fit

RECIPES = {
    "load-cell": "load_cell.LoadCell",
    "adc": "adc.Adc",
    "rp2040-adc": "adc.Rp2040Adc",
    "thermistor": "thermistor.Thermistor",
    "affine": "affine.Affine",
    "ellipsoid": "ellipsoid.Ellipsoid",
}


def find(name: str) -> "type[Fit]":
    if name not in RECIPES:
        raise CalibrationError(f"there is no recipe '{name}'")
    module, kind = RECIPES[name].split(".")
    found: type[Fit] = getattr(__import__("calfit.recipes." + module, None, None, (kind,)), kind)
    return found


def expect(fit: "Fit", inputs: tuple[int, ...], outputs: int, what: str) -> None:
    if len(fit.basis.inputs) not in inputs or len(fit.basis.outputs) != outputs:
        given = ", ".join(fit.basis.inputs) + " to " + ", ".join(fit.basis.outputs)
        raise CalibrationError(f"the {fit.recipe} recipe takes {what}, not {given}")
