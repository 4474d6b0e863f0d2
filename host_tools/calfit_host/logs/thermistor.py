"""Brings a thermistor's log into the units that its recipe works in."""

from dataclasses import replace

from calfit import Model
from calfit.recipes.thermistor import UNITS
from calfit_host.errors import UserError
from calfit_host.logs import units
from calfit_host.logs.samples import Samples, Stated

_COLDEST_KELVIN = 150  # far below what an NTC part is made for, and above its heat in Celsius


def unit_of(model: Model) -> str | None:
    """None for a calibration of an ADC's counts."""
    return next((unit for unit, log in UNITS.items() if log in model.fields["terms"]), None)


def in_recipe_units(samples: Samples, unit: str | None, calibrated: bool = False) -> Samples:
    """Temperatures become Celsius. The `unit` of the resistances is the user's word, which the log
    must not contradict, or else that of a `calibrated` model, to which they are converted.
    """
    if not samples.units or len(samples.inputs) != 1 or len(samples.outputs) > 1:
        return samples
    reading, *references = samples.units
    if references:
        _require_resistance_first(samples, reading, references[0])
        samples = _in_celsius(samples, references[0])
    return replace(_in_unit(samples, reading, unit, calibrated), units=())


def _resistance(column: Stated) -> str:
    if column.cells == units.MIXED:
        return "ohm"
    return units.resistance(column.cells) if column.cells else units.resistance_in(column.heading)


def _temperature(column: Stated) -> str:
    return units.temperature(column.cells) if column.cells else units.temperature_in(column.heading)


def _require_resistance_first(samples: Samples, reading: Stated, reference: Stated) -> None:
    """`K` may be either, so it proves nothing."""
    hot = _temperature(reading) and not _resistance(reading)
    if hot or (_resistance(reference) and not _temperature(reference)):
        x, y = samples.inputs[0], samples.outputs[0]
        raise UserError(
            f"{samples.source}: by their units, {x} and {y} are not a resistance and then a "
            f"temperature; name the columns, such as with -x '{y}' -y '{x}'"
        )


def _in_celsius(samples: Samples, column: Stated) -> Samples:
    name, scale = samples.outputs[0], _temperature(column)
    headed = units.temperature_in(column.heading)
    if (headed and headed != scale) or (scale == "kelvin" and samples.y.min() < _COLDEST_KELVIN):
        cells = f"in {column.cells}" if headed and headed != scale else "too low for that"
        raise UserError(
            f"{samples.source}: column {name} is marked as {headed or scale}, and its cells are "
            f"{cells}; correct the unit"
        )
    if scale in ("", "celsius"):
        return samples
    celsius = samples.y - 273.15 if scale == "kelvin" else (samples.y - 32) / 1.8
    note = f"Converted {name} from {scale.title()} to Celsius."
    return replace(samples, y=celsius, outputs=("celsius",)).noting(note, "source")


def _in_unit(samples: Samples, column: Stated, unit: str | None, calibrated: bool) -> Samples:
    name, stated = samples.inputs[0], _resistance(column)
    if stated == unit or not (stated or (unit and column.cells)):
        return samples
    if not (stated and unit and (calibrated or column.cells == units.MIXED)):
        wanted = f"in {unit}" if unit else "an ADC's counts"
        remedy = f"give --unit {stated}, or " if stated and not calibrated else ""
        raise UserError(
            f"{samples.source}: column {name} is in {stated or column.cells}, and not {wanted}; "
            f"{remedy}choose another column with -x"
        )
    converted = samples.x * units.OHMS[stated] / units.OHMS[unit]
    note, renamed = f"Converted {name} to {unit}.", unit if units.resistance_in(name) else name
    return replace(samples, x=converted, inputs=(renamed,)).noting(note, "source")
