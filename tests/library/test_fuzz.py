"""Seeded fuzzing of the calibration file and the term notation, on CPython and MicroPython."""

import json
import math
import random
import struct
import zlib
from contextlib import suppress
from functools import cache

import pytest

from calfit import CalibrationError, Fit, Model, recipes
from support import targets

KINDS = {"M": Model, "F": Fit}
PIECES = [
    *"xxty01129.-+,*^/()~ =#\t\n\r\0\xa0é²٣",
    *("x1", "x2", "x3", "x0", "x99", "1/", "**", "^2", "^0", "^35", "^999999999", " + ", " ~ "),
    *("log(", "step(", "hinge(", "log(y)", "1/y", "1/(y+", "1/(y-", "0.5", "1e5", "-.5", "1_0"),
    *("9" * 15, "9" * 16, "9" * 3000, "x" * 3000, " " * 3000, "(" * 3000, "*x1^35" * 600, "+-"),
    *("ranged", " weighted", " forgetting", " ridge", " prior", *recipes.RECIPES),
]
FORMULAS = [
    "x + x^2 + x*t",
    "0, x1**3 * x2, 1/t",
    "log(y) ~ 1 + log(x) + log(t/0.001)^3",
    "1/(y+273.15) ~ step(x, 512) + hinge (t,-.5) * x",
    "1/(y - 2.) ~ t ^ 2",
    "1/y ~ x",
    "x/(t+273.15) + sqrt(x)*t^-1.2 + log(x/(4095-x))^3 + exp(-x/1e3)",
]
ODD_VALUES = [0, -0.0, -1, 0.5, 5e-324, 1e-290, 1e150, -1e298, 1e308, math.inf, math.nan]


def mutated(rng, text):
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        at = rng.randint(0, len(text))
        term = rng.choice("+*") + rng.choice(rng.choice(FORMULAS).split(" + "))
        new = rng.choice(("", *rng.sample(PIECES, 2), term, text[at - 6 : at]))
        text = text[:at] + new + text[at + rng.choice((0, 0, 1, 2, 7)) :]
    return text


@cache
def genuine_files():
    """A model and a fit for each recipe and each option."""
    rng = random.Random(1)
    fits = [Fit(("x", "t"), terms=text) for text in FORMULAS]
    fits += [Fit(1, 2, 2, weighted=True, forget=0.99), Fit(2, ridge=0.1, ranges=[(0, 999)] * 2)]
    fits += [
        recipes.find(name)(**({"unit": "kohm"} if name == "thermistor" else {}))
        for name in recipes.RECIPES
    ]
    files = []
    for fit in fits:
        for _ in range(80):
            x = [rng.uniform(1, 4000) for _ in fit.basis.inputs]
            if fit.recipe == "ellipsoid":
                x = [rng.gauss(0, 1) for _ in x]
                x = [value / math.hypot(*x) for value in x]
            fit.add(
                x, [5 + value / 99 + rng.random() for value in (x * 2)[: len(fit.basis.outputs)]]
            )
        model = fit.solve(force=True) if fit.recipe else fit.solve()
        model.notes["by"] = "é = 1"
        files += [model.to_bytes(), fit.to_bytes()]
    return files


def sealed(body):
    return body + struct.pack("<I", zlib.crc32(body))


def assembled(kind, fields, values, version):
    text = "\n".join(f"{key}={value}" for key, value in fields.items()).encode()
    return sealed(b"CALFIT" + version + kind + struct.pack("<H", len(text)) + text + values)


def parts(data):
    end = 10 + struct.unpack_from("<H", data, 8)[0]
    fields = dict(line.split("=", 1) for line in data[10:end].decode().split("\n"))
    return data[7:8], fields, data[end:-4]


def forged(rng):
    """The kind and bytes of a file with one thing changed, and a checksum to match."""
    data = rng.choice(genuine_files())
    kind, fields, values = parts(data)
    key = rng.choice([*fields, "terms", "terms"])
    change = rng.choice(("text",) * 5 + ("value", "value", "swap", "swap", "key", "byte", "cut"))
    if change == "text":
        fields[key] = mutated(rng, fields[key])
    elif change == "value":
        at = rng.randrange(0, len(values), 8)
        values = values[:at] + struct.pack("<d", rng.choice(ODD_VALUES)) + values[at + 8 :]
    elif change == "swap":
        fields[key] = parts(rng.choice(genuine_files()))[1].get(key, "")
    elif change == "key":
        fields[mutated(rng, key)] = fields.pop(key)
    else:
        at = rng.randrange(len(data) - len(values) + 5)
        rest = rng.randbytes(1) + data[at + 1 : -4] if change == "byte" else b""
        return kind.decode(), sealed(data[:at] + rest)
    return kind.decode(), assembled(kind, fields, values, data[6:7])


def use(loaded):
    """Each step may refuse, but only with a CalibrationError."""
    x, y = [2.5] * len(loaded.basis.inputs), [3] * len(loaded.basis.outputs)
    with suppress(CalibrationError):
        if isinstance(loaded, Fit):
            assert loaded.add(x, y) in (True, False)
            assert Fit.from_bytes(loaded.to_bytes()).samples == loaded.samples
            loaded = loaded.solve()
        assert len(loaded.terms()) == len(loaded.coefficients()[0])
        assert Model.from_bytes(loaded.to_bytes()).predict(x) == loaded.predict(x)
        assert len(loaded.statistics().ranges) == len(x)


def on_micropython(verdict, cases):
    """What a function of one case returns there, or None where it raises CalibrationError."""
    script = f"""
import json
from binascii import unhexlify
from calfit import CalibrationError, Fit, Model
for line in open("cases"):
    case = json.loads(line)
    try:
        print(json.dumps({verdict}))
    except CalibrationError:
        print("null")
"""
    lines = "\n".join(json.dumps(case, ensure_ascii=False) for case in cases)
    printed = targets.run("unix-viper", script, {"cases": lines.encode()})
    return [json.loads(line) for line in printed.split("\n")[:-1]]


@pytest.mark.parametrize(("kind", "number"), [("M", 0), ("F", 1)])
def test_every_changed_byte_and_every_truncation_is_refused(kind, number):
    load, data = KINDS[kind].from_bytes, genuine_files()[number]
    assert load(data).to_bytes() == data
    for at in range(len(data)):
        changes = [data[:at] + bytes([byte]) + data[at + 1 :] for byte in range(256)]
        changes[data[at]] = data[:at]
        for changed in changes:
            with pytest.raises(CalibrationError):
                load(changed)


def test_a_forged_file_is_refused_or_works_and_micropython_agrees():
    rng = random.Random(2)
    cases = [forged(rng) for _ in range(2000)]
    verdicts = []
    for kind, data in cases:
        try:
            loaded = KINDS[kind].from_bytes(data)
        except CalibrationError:
            verdicts.append(None)
        else:
            verdicts.append(loaded.basis.fields)
            use(loaded)
    assert 300 < verdicts.count(None) < len(cases) - 300
    load = "(Fit if case[0] == 'F' else Model).from_bytes(unhexlify(case[1])).basis.fields"
    assert on_micropython(load, [(kind, data.hex()) for kind, data in cases]) == verdicts


def canonical(text):
    try:
        fit = Fit(("x", "t"), terms=text)
    except CalibrationError:
        return None
    assert Fit.from_bytes(fit.to_bytes()).basis.fields == fit.basis.fields
    return fit.basis.fields["terms"]


def test_notation_is_refused_or_parses_back_to_itself_and_micropython_agrees():
    rng = random.Random(3)
    cases = [mutated(rng, rng.choice(FORMULAS)) for _ in range(6000)]
    verdicts = [canonical(text) for text in cases]
    accepted = set(verdicts) - {None}
    assert len(accepted) > 100
    assert all(canonical(text) == text for text in accepted)
    parse = "Fit(('x', 't'), terms=case).basis.fields['terms']"
    assert on_micropython(parse, cases) == verdicts


def long_formula(functions):
    """As many terms as a fit takes, each of the highest degree, sharing so many logarithms."""
    logs = [f"log(x/{at + 2})" for at in range(functions)]
    groups = [logs[at::35] for at in range(35)]
    return "log(y) ~ " + "+".join("*".join(group) + f"^{36 - len(group)}" for group in groups)


def test_the_largest_notation_fits_in_the_kernels_memory_and_a_larger_one_is_refused():
    fit = Fit(("x", "t"), terms=long_formula(36), weighted=True, forget=0.5, ridge=1)
    assert len(Fit.from_bytes(fit.to_bytes()).new_model().terms()) == 36
    for functions in (37, 330):
        with pytest.raises(CalibrationError, match="functions"):
            Fit(("x", "t"), terms=long_formula(functions))
