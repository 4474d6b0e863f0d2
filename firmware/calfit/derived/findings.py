"""The words of the verdict: the points at fault, the likely cause and the next step."""

if False:
    from collections.abc import Sequence

    from calfit.derived.gauge import Curve, Point

_UNDETERMINED = "the points do not determine the fit near {1}: add points there"
_ODD = (
    "{0} disagrees with the others, which put its {1} at {2:.6g}: correct that reference, or take"
    " the point again"
)

# For each finding: the check that it fails, its remedy, and its text, in which {0} names points.
FINDINGS = {
    "dead": (
        "resolved",
        "",
        "'{1}' did not move beyond its noise from one point to another: check that the sensor is"
        " connected and that each reference was really applied, or leave out an input that is idle",
    ),
    "same": (
        "resolved",
        "",
        "the reading did not move between {0}: check that each reference was applied, and that the"
        " sensor was not at its limit",
    ),
    "clipped": (
        "unclipped",
        "",
        "the reading is clipped at {0}, which this fit cannot do without: take references within"
        " the sensor's range, or lower its gain. If it truly reads exactly that, as a pulse counter"
        " at rest reads 0, force it",
    ),
    "moving": (
        "settled",
        "",
        "the reading was still moving at {0}, by {1:.3g} in {2}: take that point again once it has"
        " settled",
    ),
    "drifting": (
        "settled",
        "",
        "the reading drifted one way from the first point on, by {1:.3g} in {2}: let the sensor"
        " warm up, and start again",
    ),
    "coarse": (
        "settled",
        "",
        "the reading drifts by a whole step, of {1:.3g} in {2}, at each reference. If the reference"
        " was creeping and is only rounded, log it more finely, or give --no-pool (pool=False). If"
        " it was held, wait for the sensor to settle",
    ),
    "unsteady": (
        "settled",
        "",
        "the readings at {0} scatter far more than the others, as spikes do: take that point again,"
        " with ten readings or more",
    ),
    "gap": ("determined", "degree", _UNDETERMINED + ", or lower the degree"),
    "climate": ("determined", "", _UNDETERMINED + "{2}"),
    "a cell": (
        "explained",
        "",
        "'{1}' was taken for a temperature, but it carries weight as a cell does: if it is one,"
        " give --cells {2} (cells={2}), and if it is a temperature, --cells {3}",
    ),
    "no cell": (
        "explained",
        "",
        "'{1}' was taken for a cell, but it carries little of the weight: load its corner, or if it"
        " is a temperature, give --cells {3} (cells={3})",
    ),
    "corner": (
        "determined",
        "",
        _UNDETERMINED + ", or use fewer terms. Each input must vary on its own, as when each corner"
        " of a platform is loaded, and a curve needs more references than its degree{2}",
    ),
    "tolerance": (
        "agreed",
        "degree",
        "an error of {1:.4g} at {0} is over the tolerance, {2:.4g}: check the references, or raise"
        " the degree or the tolerance",
    ),
    "off the sphere": (
        "agreed",
        "",
        "{0} lies {1:.4g} off the sphere, over the tolerance, {2:.4g}: keep away from iron and turn"
        " the board more slowly, or raise the tolerance",
    ),
    "odd": ("agreed", "", _ODD),
    "odd end": (
        "agreed",
        "",
        _ODD + ". If that reference is right, keep it: the sensor bends there, so add points near"
        " it, and raise the degree or use a recipe",
    ),
    "wrapped": (
        "unclipped",
        "",
        "'{1}' jumps between the two ends of 24 bits, as a signed number does that is read as"
        " unsigned: take 16777216 off readings from 8388608 up",
    ),
    "misfit": (
        "agreed",
        "degree",
        "the points do not agree with the fit, which misses {1} by up to {2:.3g}. Check {0} for a"
        " wrong reference; if the sensor is curved, raise the degree, with more points than terms",
    ),
    "prior": (
        "agreed",
        "",
        "the fit misses {1} by up to {2:.3g}. Check {0} for a wrong reference; if the sensor has"
        " changed that much since the prior, lower the ridge, or calibrate afresh",
    ),
    "unlisted": (
        "agreed",
        "degree",
        "the fit misses its samples by over a tenth of their deviation, and they are too many to"
        " tell which is wrong: check for spikes, raise the degree, or hold each reference for"
        " several readings",
    ),
    "bend": (
        "agreed",
        "degree",
        "the fit misses a bend, by {1:.3g} in {2} near {0}: check that reference, or raise the"
        " degree",
    ),
    "turn": (
        "monotonic",
        "degree",
        "the curve of {1} turns back near {2} = {3:.4g}, though its points do not: lower the"
        " degree, or add points there",
    ),
    "disorder": (
        "monotonic",
        "",
        "the table turns back between {0}: correct the reference that is wrong",
    ),
    "flat": (
        "settled",
        "",
        "the few readings at {0} lie far apart: take more, or if the table is flat there, do not"
        " pool them",
    ),
    "not ntc": (
        "agreed",
        "",
        "these are no NTC thermistor's resistances: its beta would run from {1:.0f} to {2:.0f} K."
        " Check the references. For an ADC's counts, give their bits, and the divider's resistor"
        " as pullup if the thermistor goes to ground, or else as pulldown. For an unusual part,"
        " take five temperatures, or force it",
    ),
    "wild": (
        "explained",
        "robust",
        "a few wild samples decide the fit, at {0}: correct them, or leave them out",
    ),
    "unrelated": (
        "explained",
        "",
        "{1} does not depend on {2} in these samples: check the sensor, and which columns were"
        " chosen",
    ),
}


def load_cell_advice(fields: dict[str, str]) -> str:
    """Sentences for a load cell whose points do not determine it. Empty for any other fit."""
    if fields["recipe"] != "load-cell":
        return ""
    guessed = not {"cells", "thermometer"} & set(fields["options"].split())
    span = (
        ". Span against temperature needs two weights at each of two temperatures; to compensate"
        " the zero alone, give --zero-only (zero_only=True)"
    )
    pair = ". If the inputs are two cells, give --cells 2 (cells=2)"
    return span * ("*" in fields["terms"]) + pair * (guessed and fields["inputs"].count("\t") == 1)


def named(curve: "Curve", points: "Sequence[Point]") -> str:
    """As in `point 3 (grams = 200) and point 4 (grams = 500)`."""
    parts = []
    for point in points[:3]:
        values = ", ".join(f"{value:.6g}" for value in point.y)
        parts.append(
            f"point {point.number} ({', '.join(curve.outputs)} = {values})"
            if values
            else f"reading {point.number}"
        )
    parts += [f"{len(points) - 3} more"] * (len(points) > 3)
    return " and ".join(filter(None, (", ".join(parts[:-1]), "".join(parts[-1:]))))
