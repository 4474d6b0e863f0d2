"""The log reader gives the same numbers however a log was saved, or says what is wrong."""

import gzip
import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from calfit_host.errors import UserError
from calfit_host.logs import limits, source
from calfit_host.logs.log import read_log
from calfit_host.logs.selection import select_samples
from support.workbooks import ods, xlsx

CLEAN = "raw,temp,grams\n1200,21.5,0\n2210,21.75,100.5\n3190,-2.25,200\n4205,22,300.25\n"
X = [[1200, 21.5], [2210, 21.75], [3190, -2.25], [4205, 22]]
Y = [[0], [100.5], [200], [300.25]]
HEADER, *BODY = CLEAN.splitlines()
ROWS = [line.split(",") for line in BODY]
OBJECTS = [dict(zip(HEADER.split(","), map(float, row), strict=True)) for row in ROWS]
COLUMNS = {name: [row[name] for row in OBJECTS] for name in HEADER.split(",")}


def each_row(template):
    return "".join(template.format(*row, n=n) + "\n" for n, row in enumerate(ROWS, 1))


SHEET = {"A1": "Bench run"} | {
    f"{letter}{number}": cell if number == 3 else float(cell)
    for number, row in enumerate([HEADER.split(","), *ROWS], 3)
    for letter, cell in zip("BCD", row, strict=True)
}
BOOT = "ets Jun  8 2016 00:22:57\nrst:0x1 (POWERON_RESET),boot:0x13 (SPI_FAST_FLASH_BOOT)\n"
BOOT += 5 * "load:0x3fff0030,len:4728\n" + "ho 0 tail 12 room 4\nentry 0x400805cc\nReady.\n"
FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace(",", "    "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas between spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": HEADER + "\n" + each_row('"{}","{}","{}"').replace(".", ","),
    "thousands spaces": CLEAN.replace("1200", "1\u202f200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"').replace("2210", '"2,210.0"'),
    "minus sign": CLEAN.replace("-", "\u2212"),
    "hexadecimal": CLEAN.replace("1200", "0x4B0"),
    "units in cells": HEADER + "\n" + each_row("{},{} °C,{}g"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no bom": CLEAN.encode("utf-16-le"),
    "gzip": gzip.compress(CLEAN.encode()),
    "xlsx": xlsx(SHEET),
    "upper case": CLEAN.upper(),
    "titles": "Load cell, run 3\nRate,50\n\n" + CLEAN,
    "comments": f"# by Ana\n{HEADER}\n# 1,2,3\n" + each_row("{},{},{}\n// settled"),
    "commented header": "# " + CLEAN,
    "units row": f"{HEADER}\ncounts,°C,g\n" + each_row("{},{},{}"),
    "group row": "sensor,sensor,reference\n" + CLEAN,
    "repeated header": each_row(HEADER + "\n{},{},{}"),
    "total row": f"note,{HEADER}\n" + each_row("ok,{},{},{}") + "Total,1,2,3\n",
    "empty rows and columns": ",raw,,temp,grams,\n" + each_row(",{},,{},{},\n,,,,,"),
    "id column": f"ID,{HEADER}\n" + each_row("{n},{},{},{}"),
    "unnamed index": f",{HEADER}\n" + each_row("{n},{},{},{}"),
    "time column": f"time_ms,{HEADER}\n" + each_row("{n}07,{},{},{}"),
    "date column": f"when,{HEADER}\n" + each_row("2 Jan 2025 10:0{n},{},{},{}"),
    "note of two lines": f"{HEADER},note\n" + each_row('{},{},{},"one\ntwo"'),
    "boot text": BOOT + CLEAN + BOOT,
    "boot text and spaces": BOOT + CLEAN.replace(",", " ") + BOOT,
    "monitor's time stamps": f"10:00:00.000 -> {HEADER}\n" + each_row("10:00:0{n}.123 -> {},{},{}"),
    "coloured pairs": each_row("\x1b[0;32mI (31{n}) app: raw={} temp={} grams={}\x1b[0m"),
    "pairs": BOOT + each_row("raw={} temp={} grams={}\nwifi: connected"),
    "pairs with colons": each_row("10:00:0{n}.5 -> raw: {}, temp: {}C, grams: {}"),
    "pairs after noise": b"\xff\x81\x00\xfe\n" + each_row("raw:{},temp:{},grams:{}").encode(),
    "noise before a name": b"\x00\xe0\x81\xff" + CLEAN.encode(),
    "noise like a byte-order mark": b"\xff\xfe\r\n" + CLEAN.encode(),
    "utf-32": CLEAN.encode("utf-32"),
    "ods": ods([["Bench run"], [], HEADER.split(","), *[list(map(float, row)) for row in ROWS]]),
    # CLEAN, written cell by cell to a sheet named `Run` with xlwt 1.3.0.
    "xls": (Path(__file__).parent / "cases/bench.xls").read_bytes(),
    "a unit in every cell": HEADER + "\n" + each_row("{} mV,{} deg C,{}g"),
    "a unit in every cell, and tabs": "raw\ttemp\tgrams\n" + each_row("{}mV\t{}℃\t{} g"),
    "a unit in every cell, and spaces": "raw temp grams\n" + each_row("{} mV {} °C {} g"),
    "a unit in every cell, and semicolons": "raw;temp;grams\n"
    + each_row("{} mV;{} °C;{} g").replace(".", ","),
    "one value a line": each_row("raw:{}\ntemp:{}\ngrams:{}"),
    "one value a line, with units": BOOT + each_row("raw = {}\ntemp = {} °C\ngrams = {} g\n"),
    "one value a line, from the middle": "grams: 7\n"
    + each_row("--\nraw: {}\ntemp: {}\ngrams: {}"),
    "one value a line, cut short": BOOT + each_row("raw: {}\ntemp: {}\ngrams: {}") + "raw: 5",
    "one value a line, with a message": each_row("raw: {}\ntemp: {}\ngrams: {}").replace(
        "temp: 22", "wifi: up\nheap: 1234\ntemp: 22"
    ),
    "teleplot": each_row(">raw:{}\n>temp:{}\n>grams:{}"),
    "yaml objects": "points:\n" + each_row("  - raw: {}  # first\n    temp: {}\n    grams: {}"),
    "json objects": json.dumps(OBJECTS),
    "json objects, indented": json.dumps(OBJECTS, indent=2).encode("utf-8-sig"),
    "json objects in any order": json.dumps(
        [OBJECTS[0], *(dict(sorted(o.items())) for o in OBJECTS[1:])]
    ),
    "json objects, one a line": "[\n" + ",\n".join(map(json.dumps, OBJECTS)) + "\n]",
    "json objects, never closed": "[\n" + "".join(f"{json.dumps(o)},\n" for o in OBJECTS),
    "tuples in a program": f"# {HEADER}\nPOINTS = [\n" + each_row("    ({}, {}, {}),") + "]\n",
    "an array in C": f"// {HEADER}\nfloat p[][3] = {{\n" + each_row("  {{{}, {}, {}}},") + "};\n",
    "json objects under a key": json.dumps({"rate": 10, "tags": ["a"], "data": OBJECTS}, indent=1),
    "json arrays": json.dumps([HEADER.split(","), *ROWS], indent=2),
    "json arrays, one a line": json.dumps([HEADER.split(","), *ROWS]).replace("],", "],\n"),
    "json arrays beside their names": json.dumps(
        {"columns": HEADER.split(","), "index": [0, 1, 2, 3], "data": ROWS}
    ),
    "json rows of pandas": json.dumps(dict(enumerate(OBJECTS))),
    "yaml arrays": f"# {HEADER}\npoints:\n" + each_row("  - [{}, {}, {}]"),
    "units with digits": HEADER + "\n" + each_row("{} m/s^2,{} % RH,{}cmH2O"),
    "json columns": json.dumps({"range": [0, 5]} | COLUMNS),
    "json columns of pandas": json.dumps({k: dict(enumerate(v)) for k, v in COLUMNS.items()}),
    "markdown": "| raw | temp | grams |\n|---|---|---|\n" + each_row("| {} | {} | {} |"),
    "markdown with no edges": "raw | temp | grams\n:-: | --: | :--\n" + each_row("{} | {} | {}"),
    "markdown in a page": "# Run 3\n\nTaken at 20, 21 and 22 C.\n\n| **raw** | `temp` | grams |\n"
    + "|-|-|-|\n"
    + each_row("| {} | {} | {} |")
    + "| **Total** | 1 | 2 |\n\n## Notes\nNone.\n",
    "drawn table": "+-----+\n| raw | temp | grams |\n+=====+\n"
    + each_row("| {} | {} | {} |\n+---+"),
    "underlined header": "raw temp grams\n--- ---- -----\n" + each_row("{} {} {}"),
    "json lines": each_row('{{"raw": {}, "temp": {}, "grams": {}}}'),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("columns", [(None, None), ("RAW,Temp", "grams")], ids=["chosen", "named"])
def test_a_resaved_log_gives_the_same_samples(read, form, columns):
    samples = read(FORMS[form], *columns)
    assert (samples.x.tolist(), samples.y.tolist()) == (X, Y)
    assert [name.lower() for name in samples.inputs + samples.outputs] == ["raw", "temp", "grams"]


@pytest.mark.parametrize("row", ["{},{},{}", "{} {} {}", "({}, {}, {})", "{n};{};{};{}"])
def test_a_log_needs_no_header(read, row):
    samples = read(each_row(row))
    assert (samples.x.tolist(), samples.y.tolist()) == (X, Y)
    assert samples.lines.tolist() == [1, 2, 3, 4]


@pytest.mark.parametrize("noise", [b"\xff\n", b"\xe0\x80\n\x00\x00\xfe", b"\xff\xfe", b"ok \xc3\n"])
def test_a_boards_noise_leaves_the_names_of_a_utf_8_capture_alone(read, noise):
    samples = read(noise + CLEAN.replace("temp", "T °C").replace("grams", "µg").encode() + b"\x80")
    assert samples.inputs + samples.outputs == ("raw", "T °C", "µg")


@pytest.mark.parametrize(
    "row", ["{} -> {}", "- {}->{}", '  - "{} V → {} g"  # typed', "* {} => {},", "{}mV -> {}g"]
)
def test_a_list_of_arrows_gives_readings_and_references(read, row):
    samples = read("\n".join(row.format(*pair) for pair in ((-1.5, -3), (0, 1), (2, 4.25))))
    assert np.hstack([samples.x, samples.y]).tolist() == [[-1.5, -3], [0, 1], [2, 4.25]]


def test_a_json_sample_may_have_an_array_of_axes(read):
    samples = read(json.dumps([{"a": [n, 2, 3], "g": [0, 0, -n]} for n in range(4)]), "a.1", "g.3")
    assert np.hstack([samples.x, samples.y]).tolist() == [[n, -n] for n in range(4)]


def test_a_name_on_a_line_of_its_own_may_have_several_words(read):
    samples = read("Raw value: 1\nTrue value: 2\nRaw value: 3\nTrue value: 5\n")
    assert (samples.inputs, samples.outputs) == (("Raw value",), ("True value",))
    assert samples.lines.tolist() == [1, 3]


def test_a_lost_line_spoils_only_its_own_sample(read):
    samples = read("a:1\nb:10\na:2\na:3\nb:30\nb:40\na:5\nb:50\n")
    assert np.hstack([samples.x, samples.y]).tolist() == [[1, 10], [3, 30], [5, 50]]


@pytest.mark.parametrize(
    "word",
    ["Total", "TOTAL:", "Grand total", "Sum", "Mean (g)", "Average of 4", "Avg.", "StDev",
     "Std Dev", "STDEV.S", "Standard deviation", "SD", "Median", "Min", "Maximum", "Count"],
)  # fmt: skip
@pytest.mark.parametrize(
    ("header", "row", "summary"),
    [
        (f",{HEADER}", ",{},{},{}", "{},1,2,3"),
        (f"id,note,{HEADER}", "{n},,{},{},{}", ",{},1,2,3"),
        (f"note,{HEADER}", "ok,{},{},{}", "\n{},1,,3"),
        (HEADER, "{},{},{}", "{},2,3"),
    ],
    ids=["empty labels", "second column", "after a gap", "in a column of numbers"],
)
def test_a_summary_row_is_no_sample(read, word, header, row, summary):
    samples = read(f"{header}\n{each_row(row)}{summary.format(word)}\n")
    assert (samples.x.tolist(), samples.y.tolist()) == (X, Y)
    assert "Skipped 1 line with a total or the like" in samples.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        f",{HEADER}\n" + each_row(",{},{},{}\nAverage,1,2,3\nMax,4,5,6").replace("Max", "SD", 1),
        f",{HEADER}\nMean,1,2,3\n" + each_row(",{},{},{}"),
        f"{HEADER},\n" + each_row("{},{},{},") + "1,2,3,Total\n",
        f"{HEADER}\n" + each_row("{},{},{}") + "1,2,3,<- total\n",
        f"kind,{HEADER}\n" + each_row("avg,{},{},{}") + "Total,1,2,3\n",
        f"{HEADER},note\n" + each_row("{},{},{},max load"),
        f"mode,{HEADER}\n" + each_row("CV,{},{},{}").replace("CV", "CC", 2),
    ],
    ids=["after each", "on top", "to the right", "beyond", "all are means", "a remark", "modes"],
)
def test_summaries_are_told_from_samples_wherever_they_stand(read, content):
    samples = read(content)
    assert (samples.x.tolist(), samples.y.tolist()) == (X, Y)


@pytest.mark.parametrize("poses", ["min max", "min mid max", "zero max", "zero half max"])
def test_min_and_max_may_be_poses(read, poses):
    rows = "".join(f"{pose},{n},{2 * n}\n" for n, pose in enumerate(poses.split(), 3))
    assert len(read(f"pose,a,b\n{rows}Total,7,14\n")) == len(poses.split())


@pytest.mark.parametrize("late", ["", "\n", "7,\n", "1,2,3\n", "1e999,2\n", '"1\n",2\n'])
def test_a_long_log_is_read_as_a_short_one_is(read, monkeypatch, late):
    """All but its first block go to numpy at once, unless there is something odd in them."""
    rows = [f"{n / 7!r},{n * 1e-3:.3e}\n" for n in range(300)]
    content = "a,b\n" + "".join(rows[:250]) + late + "".join(rows[250:])

    def outcome():
        try:
            samples = read(content)
        except UserError as error:
            return str(error)
        return samples.x.tolist(), samples.y.tolist(), samples.lines.tolist(), samples.notes

    whole = outcome()
    monkeypatch.setattr(source, "_BATCH_CHARACTERS", 200)
    assert outcome() == whole


def test_a_windows_code_page_keeps_its_column_names(read):
    assert read(CLEAN.replace("temp", "T °C").encode("cp1252"), "t °c").inputs == ("T °C",)


@settings(max_examples=40)
@given(
    st.lists(st.floats(-1e300, 1e300), min_size=2, max_size=8),
    st.sampled_from(["{!r}", "{:.3f}", "{:.20e}", "{:+.6G}"]),
    st.booleans(),
)
def test_text_parses_to_exactly_what_python_makes_of_it(values, style, with_gap):
    texts = [style.format(value) for value in values]
    content = "a,b\n" + "".join(f"{text},1\n" for text in texts) + with_gap * "n/a,1\n"
    log = read_log(source.Source("log", "", content.encode()))
    found = select_samples(log, "a", "b", missing=["none"]).x[:, 0]
    assert [value.hex() for value in found] == [float(text).hex() for text in texts]


REFUSALS = {
    "word": (CLEAN.replace("21.75", "about 21"), r"line 3, column 2 \(temp\): 'about 21'"),
    "word in the first row": (each_row("{},{},{}").replace("21.5", "x"), "line 1, column 2: 'x'"),
    "infinity": (CLEAN.replace("21.75", "inf"), "line 3, column 2"),
    "overflow": (CLEAN.replace("21.75", "1e999"), "line 3, column 2 .* too large"),
    "underscore": (CLEAN.replace("21.75", "21_75"), "line 3, column 2"),
    "spreadsheet error": (CLEAN.replace("2210", "#DIV/0!"), "line 3, column 1"),
    "mixed units": ("a,b\n1,5g\n2,6g\n3,7kg\n", "line 4, column 2 .*'7kg'"),
    "ambiguous comma": (CLEAN.replace("2210", '"2,210"'), "line 3, column 1 .* --decimal"),
    "ambiguous point": ("a;b\n1.200;2,5\n980;3,5\n", "line 2, column 1 .* --decimal"),
    "unquoted decimal comma": (CLEAN.replace("21.75", "21,75"), "line 3: 4 cells"),
    "unquoted decimal commas": ("a,b\n1,5,2,5\n3,5,4,5\n", "line 2: 4 cells"),
    "open quote": (CLEAN.replace("100.5", '"100.5'), "line 3: a quotation mark"),
    "columns reordered": (CLEAN + "temp,raw,grams\n20,5000,400\n", r"2 tables: .* 2 \(temp, raw"),
    "references left empty": (HEADER + "\n" + each_row("{},{},"), "column grams is empty"),
    "negatives in brackets": ("a,b,c\n1,(2),3\n2,(3),4\n", r"line 2, column 2 \(b\): '\(2\)'"),
    "empty": ("", "no rows of numbers"),
    "header only": (HEADER, "no rows of numbers"),
    "one of two columns empty": ("raw,grams\n1,\n2,\n", r"too few columns of numbers .*\(raw\)"),
    "one column": ("raw\n1\n2\n", "too few columns"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-9], "damaged gzip"),
    "cut xls": (FORMS["xls"][:900], "not a readable xlsx"),
    "cut json": (json.dumps(OBJECTS)[:-9], "damaged JSON .* line 1 column"),
    "deep json": ("[" * 60_000, "nested too deeply"),
    "uneven json": ('{"a": [1, 2, 3], "b": [4, 5]}', "'a' has 3, 'b' has 2"),
    "word in json": (
        '[{"a": 1, "b": 2}, {"a": "x", "b": 3}, {"a": 2, "b": 4}]',
        "line 2, column 1",
    ),
    "word before an arrow": ("- 1 -> 2\n- two -> 4\n- 3 -> 6\n", "line 2, column 1: 'two'"),
    "values out of step": (600 * "b:1\na:2\n" + "b:5\n", "middle of a sample.* --lines"),
    "ohms or kilohms": ("r,t\n47kΩ,1\n680Ω,2\n470,3\n", "line 4, column 1 .* has no unit"),
    "sparse ods": (ods([[1.0], 1_000_000, [16_000, 2.0]]), "limit of 20,000,000 cells"),
    "cut xlsx": (xlsx(SHEET)[:-30], "not a readable xlsx"),
    "long line": ("1," * 40_000, "line 1, is over the limit of 65,536 characters"),
    "many columns": ("1," * 600, "limit of 512 columns"),
    "many lines": ("\n" * 5_000_001, "limit of 5,000,000 lines"),
    "sparse sheet": (xlsx({"A1": 1, "XFD1048576": 2}), "limit of 20,000,000 cells"),
}


@pytest.mark.parametrize("fault", REFUSALS)
def test_a_doubtful_log_is_refused_with_the_place_and_cause(read, fault):
    content, message = REFUSALS[fault]
    with pytest.raises(UserError, match=message):
        read(content)


def test_a_gzip_file_is_refused_by_its_unpacked_size(read):
    member = gzip.compress(bytes(2**20))
    with pytest.raises(UserError, match="unpacked, is over the limit of 268,435,456 bytes"):
        read(member * (limits.MAX_BYTES // 2**20 + 1))


@pytest.mark.parametrize(("decimal", "value"), [(".", 1234), (",", 1.234)])
def test_a_stated_decimal_mark_settles_an_ambiguous_number(read, decimal, value):
    assert read("a;b\n1,234;1\n5;2\n", how={"decimal": decimal}).x[0, 0] == value


def test_an_unknown_column_lists_the_real_ones(read):
    with pytest.raises(UserError, match="no column 'mass'; its columns are 1 'raw', 2 'temp', 3"):
        read(CLEAN, "raw", "mass")


def test_a_name_that_two_columns_share_asks_for_a_position(read):
    with pytest.raises(UserError, match="columns 1 and 2 are each 'raw'"):
        read(CLEAN.replace("temp", "raw"), "raw")


def test_the_choice_and_the_skipped_rows_are_reported(read):
    content = "id,raw,grams\n1,10,0\n2,,1\nrebooting\n3,30,NaN\n4,40,3\n"
    samples = read(content)
    assert samples.notes == (
        "Chose -x raw -y grams. Left out id (an id or a time).",
        "Skipped 1 line with no sample (line 4).",
        "Skipped 2 rows with a missing value (lines 3, 5).",
    )
    assert samples.lines.tolist() == [2, 6]
    assert samples.sha256 == hashlib.sha256(content.encode()).hexdigest()


def test_a_named_input_that_counts_up_is_no_id(read):
    assert read("x,temp,y\n0,20,1\n1,25,3\n2,21,5\n").inputs == ("x", "temp")


LINE = "x,y\n" + "".join(f"{x},{2 * x + 1}\n" for x in range(10, 20))


@pytest.mark.parametrize("row", ["-999,30", "15,-200", "65535,30"])
def test_an_unnamed_missing_value_code_is_refused(read, row):
    with pytest.raises(UserError, match=r"\(line 12\) looks like a missing-value code"):
        read(LINE + row)


def test_a_named_code_is_skipped_in_any_spelling(read):
    samples = read(LINE + "15,-200.0\n16,ERR\n", missing=[-200, "err"])
    assert (len(samples), samples.skipped) == (10, 2)


def test_a_reading_that_only_looks_like_a_code_is_kept(read):
    assert len(read(LINE + "-200,-399")) == 11
    assert len(read(LINE + "15,-200", missing=["none"])) == 11


def test_labels_stand_for_references(read):
    content = "pose,a\nUp,9\nturn,5\ndown,-8\nup,10\n"
    samples = read(content, labels={"up": [1, 0], "down": [-1, 0]})
    assert (samples.x.T.tolist(), samples.y[:, 0].tolist()) == ([[9, -8, 10]], [1, -1, 1])
    assert "Skipped 1 line with another label (line 3)." in samples.notes
    with pytest.raises(UserError, match="no row is labelled 'left'"):
        read(content, labels={"up": [1], "left": [0]})


def test_outputs_of_a_second_log_stay_paired_across_a_gap(read):
    references = read_log(source.Source("refs", "", b"v,w\n1,5\n2,6\n3,7\n"))
    samples = read("a,b\n10,0\n,0\n30,0\n", "a", "v", y_log=references)
    assert np.hstack([samples.x, samples.y]).tolist() == [[10, 1], [30, 3]]
    with pytest.raises(UserError, match="has 2 rows and refs has 3"):
        read("a,b\n10,0\n30,0\n", "a", "v", y_log=references)


def test_a_wide_log_has_its_references_in_the_header(read):
    samples = read("id,0g,2.5 g\n1,10,20\n2,11,\n3,12,22\n", wide=True)
    assert samples.x[:, 0].tolist() == [10, 11, 12, 20, 22]
    assert samples.y[:, 0].tolist() == [0, 0, 0, 2.5, 2.5]


def test_weights_are_no_input_and_must_not_be_negative(read):
    samples = read("x,y,w\n1,2,0.5\n2,4,0\n3,6,2\n", weights="w")
    assert (samples.inputs, samples.weights.tolist()) == (("x",), [0.5, 2])
    with pytest.raises(UserError, match="line 3: a weight cannot be negative"):
        read("x,y,w\n1,2,1\n2,4,-1\n", weights="w")


def test_a_remark_after_negative_numbers_is_no_label(read):
    assert len(read("a,b,note\n1,2,\n3,4,\n-5,-6,mean of 3\n")) == 3
