"""The docs' examples run, on MicroPython and CPython, and do what the text says."""

import re
import shlex
from pathlib import Path

import pytest

from support import targets
from support.commands import calfit

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

# For each Python block of a page: the sensor that `read` is, a figure, and what it should be.
EXAMPLES = {
    "README.md": [(None, "model.predict(30_500)", 1.5)],
    "docs/library.md": [
        (None, "model.predict((92_000, 20))", 200),
        ("load_cell", "fit.samples * model.predict(8600 + 420 * 100)", 3 * 100),
        (None, "input('1.5') or on_timer(None) or millivolts[0]", 1525),
        (None, "len(Fit(terms='x + hinge(x,2048)').new_model().terms())", 3),
        (None, "sum(good) + burst.dropped", 8010 + 8013 + 1),
        (None, "field.solve().predict(2000)", 207.6),
    ],
    "docs/recipes.md": [
        ("load_cell", "LoadCell.parameters(model)['counts_per_unit']", 420),
        ("load_cell", "model.predict((8000 + 30 * 25 + 420 * 300, 25))", 300),
        ("platform", "model.predict([8000 + 900 * gain for gain in CORNER_GAINS])", 4 * 900),
        ("hive", "model.predict((50_000 + 260 * 8 + 21 * 35_000, 8))", 35_000),
        (None, "model.predict(40_500)", 2),
        (None, "model.predict(30_500)", 1.5),
        (None, "model.predict(5.327)", 40),
        ("ntc", "within(0.05, [(model.predict(ntc(t)), t) for t in range(0, 101, 5)])", 21),
        (
            "electrode",
            "within(0.01, [(model.predict(electrode(ph, t)), ph)"
            " for ph in (2, 7, 12) for t in (10, 40)])",
            6,
        ),
        ("tank", "within(1, [(model.predict(tank(v)), v) for v in range(5, 96)])", 91),
        ("accelerometer", "Affine.parameters(model)['gains'][2]", 208),
        ("magnetometer", "Ellipsoid.parameters(model)['offset'][1]", -340),
        ("rover.read", "rover.headings_within(1, heading)", 72),
        (None, "model.predict((6002, 25))", 100),
    ],
    "docs/field.md": [
        (None, "scale.predict(71_000) * scale.gross(71_000)", 50 * 150),
        ("pt100", "within(0.05, [(probe.predict(pt100(t)), t) for t in range(0, 401, 10)])", 41),
        ("dac_volts", "within(1e-4, [(dac_volts(dac.invert(v)), v) for v in (0.2, 1.25, 3)])", 3),
    ],
    "docs/how-it-works.md": [
        (None, "sum_of_squares((1, 2, 3), bytearray(1)) and do.memory.cells[total[0]]", 14)
    ],
}


def blocks(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"))


@pytest.mark.parametrize(
    "target", targets.slow_on(["cpython-plain", "unix-viper", "c3-viper"], "c3-viper")
)
@pytest.mark.parametrize("page", EXAMPLES)
def test_the_python_examples_give_the_right_answers(page, target):
    workbench = (targets.SCRIPTS / "workbench.py").read_text()
    for block, (sensor, figure, expected) in zip(
        blocks(page, "python"), EXAMPLES[page], strict=True
    ):
        output = targets.run(target, f"{workbench}\nread = {sensor}\n{block}\nprint({figure})")
        assert float(output.split()[-1]) == pytest.approx(expected, rel=0.002), block


def test_the_command_examples_succeed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (block,) = blocks("docs/commands.md", "sh")
    for line in block.splitlines():
        outcome = calfit(*shlex.split(line)[1:])
        assert outcome.code == 0, outcome.err
    assert {"scale.cal", "scale.h", "scale.html"} <= {path.name for path in tmp_path.iterdir()}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
