"""Several tables in one file are never fitted as one, and one table is never taken for several."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import calfit_host
from calfit import Model
from calfit_host.errors import UserError
from calfit_host.logs import source
from support.commands import calfit
from support.workbooks import ods

CASES = Path(__file__).parent / "cases"
VOLTS = [[0.25, 1.0], [1.0, 4.0], [2.0, 8.0], [3.0, 12.0]]
AMPS = [[31.0, 100.0], [119.0, 400.0], [241.0, 800.0]]


def both(template, row="{},{}"):
    return template.format(*("\n".join(row.format(*cells) for cells in t) for t in (VOLTS, AMPS)))


def abreast(*top, gap=",", lower=0):
    """The second table begins `lower` lines down."""
    left = [top[0], *(f"{x},{y}" for x, y in VOLTS)]
    right = [","] * lower + [top[1], *(f"{x},{y}" for x, y in AMPS)] + [","] * (1 - lower)
    return "".join(f"{a},{gap}{b}\n" for a, b in zip(left, right, strict=True))


ESPHOME = """\
sensor:
  - platform: hlw8012
    sel_pin: 5
    voltage:
      name: "Plug volts"  # mains
      filters:
        # 9 -> 9
        - calibrate_linear:
            method: least_squares
            datapoints:
{}
        - lambda: return id(a)->state;
    current:
      name: Plug amps
      filters:
        - calibrate_linear:
{}
    update_interval: 10s
"""
SEVERAL = {
    "a blank line": both("raw,volts\n{}\n\nraw,amps\n{}"),
    "no blank line": both("raw,volts\n{}\nraw,amps\n{}"),
    "no name in common": both("adc,volts\n{}\nshunt,amps\n{}"),
    "long names": both("Meter reading,True volts\n{}\nShunt reading,True amps\n{}"),
    "longer names": both("adc,volts\n{}\nShunt reading,True amps\n{}"),
    "titles too": both("Bench 2\n\nVoltage\nraw,volts\n{}\n,\nCurrent\nraw,amps\n{}\n"),
    "details between": both("Rate,50\nraw,volts\n{}\n\nRate,10\nraw,amps\n{}\n"),
    "totals": both("raw,volts\n{}\nTotal,25\nraw,amps\n{}\nTotal,1300"),
    "spaces": both("raw volts\n{}\nraw amps\n{}", "{} {}"),
    "semicolons": both("raw;volts\n{}\n;\nraw;amps\n{}", "{};{}").replace(".", ","),
    "commented headers": both("# raw volts\n{}\n\n# raw amps\n{}", "{} {}"),
    "units in the cells": both("raw,volts\n{}\nraw,amps\n{}", "{} mV,{} V"),
    "titles alone": both("Volts\n{}\n\nAmps\n{}"),
    "titles and one header": both("Volts\nraw,ref\n{}\n\nAmps\nraw,ref\n{}"),
    "numbered titles": both("Volts, table 1.\n{}\n\nAmps, table 2.\n{}", "{};{}"),
    "sections": both("[volts]\n{}\n[amps]\n{}"),
    "a second header commented": both("raw,volts\n{}\n# raw,amps\n{}"),
    "keys": both("volts:\n{}\namps:\n{}", "  {},{}"),
    "arrows": both("volts:\n{}\namps:\n{}", "  - {} -> {}"),
    "arrows under titles": both("Volts\n{}\n\nAmps\n{}", "{} -> {}"),
    "esphome": both(ESPHOME, "              - {} -> {}  # measured\n"),
    "yaml objects": both("volts:\n{}\namps:\n{}", "  - raw: {}\n    ref: {}"),
    "markdown": both(
        "## Volts\n\n|raw|ref|\n|---|---|\n{}\n\n## Amps\n\n|raw|ref|\n|---|---|\n{}", "|{}|{}|"
    ),
    "json keys": json.dumps({"volts": VOLTS, "amps": AMPS}),
    "json names": json.dumps([{"name": "volts", "at": VOLTS}, {"name": "amps", "at": AMPS}]),
    "one sheet": ods([["raw", "volts"], *VOLTS, 2, ["raw", "amps"], *AMPS]),
    "side by side": abreast("raw,volts", "shunt,amps"),
    "side by side, touching": abreast("raw,volts", "raw,amps", gap=""),
    "side by side, one lower": abreast("raw,volts", "raw,amps", lower=1),
    "side by side under titles": "Volts,,,Amps,\n" + abreast("raw,ref", "raw,ref"),
}


def rows_of(samples):
    return np.hstack([samples.x, samples.y]).tolist()


@pytest.mark.parametrize("form", SEVERAL)
def test_several_tables_are_refused_by_name_until_one_is_picked(read, form):
    with pytest.raises(UserError, match=r"(?i)holds 2 tables.*: 1 .*volts.*, 2 .*amps.* --table"):
        read(SEVERAL[form])
    for which, expected in ((1, VOLTS), ("VOLTS", VOLTS), ("2", AMPS), ("amps", AMPS)):
        assert rows_of(read(SEVERAL[form], how={"table": which})) == expected


ONE = {
    "a header again": both("raw,ref\n{}\n\nraw,ref\n{}"),
    "a header again in capitals": both("raw,ref\n{}\nRAW, REF\n{}"),
    "a header and its units again": both("raw,ref\nmV,V\n{}\nraw,ref\nmV,V\n{}"),
    "a header cut by a reset": both("raw,ref\n{}\naw,ref\n{}"),
    "a reboot": both("Scale v2\nraw,ref\n{}\n\nBrownout\nScale v2\nraw,ref\n{}"),
    "runs": both("Run 1\nraw,ref\n{}\n\nRun 2\nraw,ref\n{}"),
    "times": both("From 10:02\nraw,ref\n{}\n\nFrom 11:40\nraw,ref\n{}"),
    "a blank line": both("{}\n\n{}"),
    "comments": both("# low range\n{}\n\n# high range\n{}"),
    "a message": both("raw,ref\n{}\nWiFi lost, trying again\n{}"),
    "a message of two words": both("raw ref\n{}\nwifi connected\n{}", "{} {}"),
    "a message and no header": both("Ready\n{}\nwifi: connected\n{}"),
    "a message under a titled table": both("Scale\n\nraw,ref\n{}\n\nHX711 ready\n{}"),
    "a prompt under a titled table": both("Scale\nraw,ref\n{}\nPlace the next weight:\n{}"),
    "an error with a comma": both("raw,ref\n{}\nERR,timeout\n{}"),
    "a failed reading": both("raw,ref\n{}\nERR,ERR\n{}"),
    "a header only after a reset": both("{}\nraw,ref\n{}"),
    "details above": both("gain,rate\n128,10\n\nraw,ref\n{}\n{}"),
    "details in rows": both("Channel,A,B\nGain,1,2\nOffset,0,0\nraw,ref\n{}\n{}"),
    "comments in a list": both("filters:\n- calibrate_linear:\n{}\n\n  # high\n{}", "  - {} -> {}"),
}


@pytest.mark.parametrize("form", ONE)
def test_an_interrupted_table_is_still_one(read, form):
    assert rows_of(read(ONE[form])) == VOLTS + AMPS


def test_prompts_between_the_steps_of_a_log_are_no_titles(read):
    assert len(read("Place 0 g\n10,0\n11,0\n\nPlace 50 g\n60,50\n61,50\n")) == 4


@pytest.mark.parametrize(
    "content",
    [
        "Up\n1,2\n3,4\n5,6\nAcross\n1,20\n3,40\n5,60\n",
        "# a\n1,2\n3,4\n5,6\n# b\n1,20\n3,40\n5,60\n",
        "- 1 -> 2\n- 3 -> 4\n# watts\n- 1 -> 20\n- 3 -> 40\n",
        "a,b\n1,2\n3,4\n\nAmps\n1,20\n3,40\n",
        "1,2\n3,4\n\na,b\n10,20\n30,40\n",
        "r,t\nohm,°C\n1,2\n3,4\nr,t\nohm,°F\n5,6\n7,8\n",
        "0g,50g\n1,2\n3,4\n0g,80g\n5,6\n7,8\n",
        "a,b\n1,2\n3,4\nx,y,z\n5,6,7\n",
        "Volts\na,b\n1,2\n3,4\nAmps\n1,20\n3,40\n",
        "1,2\n3,4\n5,6\n\n1,20\n3,40\n5,60\n",
        "a,b\n1000,0\n2000,10\n3000,20\n\n12,110\n25,240\n41,395\n",
        "- 32 -> 0\n- 20 -> 10\n- 12 -> 20\n\n- 330 -> 0\n- 200 -> 10\n- 125 -> 20\n",
        "1,2\n3,4\n5,6\n\n7,8,1\n9,9,2\n8,7,3\n",
    ],
    ids=[
        "values start again",
        "comments",
        "arrows",
        "one title",
        "one header",
        "units change",
        "wide",
        "one row",
        "two titles and one header",
        "a gap and another gain",
        "a gap and another range",
        "a gap between falling curves",
        "a gap and another width",
    ],
)
def test_other_signs_of_a_second_table(read, content):
    with pytest.raises(UserError, match="holds 2 tables"):
        read(content)


def test_a_second_list_of_pairs_is_found_however_far_down(read, monkeypatch):
    monkeypatch.setattr(source, "_BATCH_CHARACTERS", 500)
    rows = [f"raw={n} ref={n * -0.5}\n" for n in range(1700)]
    content = "".join(["[volts]\n", *rows[:1500], "[amps]\n", *rows[1500:]])
    assert [len(read(content, how={"table": name})) for name in ("volts", "amps")] == [1500, 200]


@pytest.mark.parametrize("row", ["{},{}\n", "{},{} g\n", "{} mV,{} g\n"])
def test_a_second_table_is_found_however_far_down(read, monkeypatch, row):
    monkeypatch.setattr(source, "_BATCH_CHARACTERS", 500)
    content = "a,b\n" + "".join(row.format(n, 2 * n) for n in range(1500)) + "a,c\n" + 200 * "1,2\n"
    with pytest.raises(UserError, match=r"2 \(a, c; from line 1503\)"):
        read(content)
    assert [len(read(content, how={"table": n})) for n in (1, 2)] == [1500, 200]


def test_lines_or_a_header_single_a_table_out_and_all_joins_them(read):
    content = SEVERAL["a blank line"]
    assert read(content, how={"lines": range(8, 11)}).outputs == ("amps",)
    assert rows_of(read(content, how={"header_line": 1})) == VOLTS
    assert rows_of(read(content, how={"header_line": 7})) == AMPS
    assert rows_of(read(content, how={"table": "all"})) == VOLTS + AMPS
    with pytest.raises(UserError, match=r"line 4: the columns change order"):
        read("a,b\n1,2\n3,4\nb,a\n6,5\n", how={"table": "all"})


@pytest.mark.parametrize(("which", "names"), [("raw", "several"), ("3", "none"), ("ohms", "none")])
def test_a_pick_must_name_exactly_one_table(read, which, names):
    with pytest.raises(UserError, match=f"'{which}' names {names}: 1 "):
        read(SEVERAL["a blank line"], how={"table": which})


def test_named_columns_need_no_pick_among_tables_side_by_side(read):
    assert rows_of(read(SEVERAL["side by side"], "shunt", "amps")) == AMPS


def test_the_first_sheet_is_read_and_the_others_are_named(read):
    content = ods([["raw", "volts"], *VOLTS], [["notes"]], [["raw", "amps"], *AMPS])
    assert read(content).notes[0] == "Read sheet 'Sheet1'; --sheet picks 'Sheet3'."
    for how in ({"sheet": "sheet3"}, {"table": 2}, {"table": "amps"}, {"table": "Sheet3"}):
        assert rows_of(read(content, how=how)) == AMPS


@pytest.mark.parametrize("maker", ["command", "api"])
def test_a_calibration_remembers_its_table(maker):
    log = CASES / "stacked_tables.csv"
    if maker == "api":
        calfit_host.fit(log, table="milliamps", x=["reading"]).model.save("a.cal")
    else:
        assert calfit("fit", log, "--table", "milliamps", "-x", "reading", "-o", "a.cal").output
    noted = json.loads(Model.load("a.cal").notes["log_options"])
    assert noted == ["-x=reading", "--table=milliamps"]
    assert "PASS, bit for bit" in calfit("verify", "a.cal", log).output
    assert calfit("predict", "a.cal", log).output.splitlines()[1].startswith("8,31")
    Path("other.csv").write_text(log.read_text() + "\n")
    assert "holds 2 tables" in calfit("predict", "a.cal", "other.csv").refusal


@pytest.mark.parametrize(
    ("command", "line"),
    [
        ("stacked_tables.csv --table 1", [-0.004717, 4.001739]),
        ("plug_blocks.yaml --table amps", [0.001443, 0.876364]),
        ("total_row.csv", [-192.863094, 0.00238095237]),
        ("wide_summary.csv --wide", [-2.380934, 0.00238095]),
        ("one_value_a_line.log -x raw -y ref", [0.00827839, 0.0024389]),
        ("indented.json -x raw -y ref", [0.00827839, 0.0024389]),
        ("sheet.ods -x raw -y ref", [0.00827839, 0.0024389]),
        ("markdown_table.md -x raw -y ref", [0.00827839, 0.0024389]),
    ],
)
def test_a_log_as_it_was_saved_gives_numpys_line(fitted, command, line):
    name, *options = command.split()
    intercept, slope = fitted(CASES / name, *options)["coefficients"][0]
    assert (intercept, slope) == (approx(line[0], abs=1e-6), approx(line[1], rel=2e-6))


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("stacked_tables.csv", ["volts", "milliamps", "--table"]),
        ("plug_blocks.yaml", ["'amps'", "'watts'", "--table"]),
        ("wide_typo.csv --wide --recipe load-cell", ["wide_typo.csv, column 15g: "]),
    ],
)
def test_a_refusal_names_its_cause(command, named):
    name, *options = command.split()
    refusal = calfit("fit", CASES / name, *options).refusal
    assert [word for word in named if word not in refusal] == []


@pytest.mark.parametrize("columns", [[], ["-x", "raw_x,raw_y"]])
def test_an_affine_fit_has_as_many_outputs_as_inputs(fitted, columns):
    result = fitted(CASES / "touch_default.csv", "--recipe", "affine", *columns)
    assert result["outputs"] == ["screen_x", "screen_y"]
    assert result["coefficients"][0] == approx([344.5173, -0.0907962, 0.0018015], rel=3e-5)
    by_api = calfit_host.fit(CASES / "touch_default.csv", recipe="affine")
    assert by_api.model.coefficients() == result["coefficients"]


DATA_SHEETS = {
    "commas": "R-T table\nT (°C),R,T (°C),R\n0,32.6,30,8.05\n10,19.9,40,5.32\n20,12.5,,\n",
    "a gap": "T (°C);R;;T (°C);R\n0;32,6;;30;8,05\n10;19,9;;40;5,32\n20;12,5;;;\n",
    "spaces": "R-T table\nT (°C) R T (°C) R\n0 32.6 30 8.05\n10 19.9 40 5.32\n20 12.5\n",
}


@pytest.mark.parametrize("form", DATA_SHEETS)
def test_a_data_sheets_pairs_of_columns_are_joined_on_request(read, form):
    pairs = [[32.6, 0], [19.9, 10], [12.5, 20], [8.05, 30], [5.32, 40]]
    for columns in ((), ("R", "T (°C)")):
        with pytest.raises(UserError, match=r"2 tables side by side.* --table all"):
            read(DATA_SHEETS[form], *columns)
    assert (
        sorted(rows_of(read(DATA_SHEETS[form], "R", "T (°C)", how={"table": "all"}))) == pairs[::-1]
    )
    assert rows_of(read(DATA_SHEETS[form], "R", "T (°C)", how={"table": 2})) == pairs[3:]


def test_tables_side_by_side_under_other_headings_are_not_joined(read):
    with pytest.raises(UserError, match="side by side have different headings"):
        read(SEVERAL["side by side"], how={"table": "all"})


@pytest.mark.parametrize("table", ["a,b{}\n1,2\n3,4\n", "a,b{},,c,d\n1,2,,5,6\n3,4,,7,8\n"])
def test_more_tables_take_no_more_passes_through_the_file(read, monkeypatch, table):
    passes, batches = [], source.Source.batches
    monkeypatch.setattr(source.Source, "batches", lambda self: passes.append(1) or batches(self))

    def passes_for(count):
        passes.clear()
        read("".join(map(table.format, range(count))), how={"table": 2})
        return len(passes)

    assert passes_for(200) == passes_for(3)


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n100,0\n200,10\n300,20\n\n104,0\n203,10\n297,20\n",
        "0,100\n10,200\n20,300\n\n0,104\n10,203\n20,297\n",
        "a,b\n100,0\n200,10\n300,20\n\n300,20\n200,10\n100,0\n",
        "a,b\n32,0\n12,20\n5,40\n\n20,10\n8,30\n3,50\n",
        "a,b\n10,0\n11,0\n12,0\n\n5,50\n6,50\n7,50\n",
        "a,t,b\n1,20,0\n2,21,10\n3,22,20\n\n1,40,30\n2,41,40\n3,42,50\n",
        "a,b\n100,0\n200,10\n300,20\n\nRun 2\n104,0\n203,10\n297,20\n",
        "# first pass\n100,0\n200,10\n300,20\n# second pass\n104,0\n203,10\n297,20\n",
    ],
    ids=["again", "reference first", "back down", "in between", "steps", "warmer", "run", "pass"],
)
def test_more_rows_of_one_sensor_are_no_second_table(read, content):
    assert len(read(content)) == 6
