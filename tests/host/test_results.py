"""The production line's results file, and its summary."""

import csv
import io
import json
import statistics
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pytest import approx

from calfit_host.output import results
from support.commands import calfit

FILE = Path("results.csv")
FIRST_RELEASE = (
    "time,board,name,result,worst_error,tolerance,log,reason\r\n"
    "2026-11-02T09:00:00+01:00,00e1,scale,PASS,0.025,0.5,scale-00e1-1.log,\r\n"
    '2026-11-02T09:04:00+01:00,00e2,scale,FAIL,,0.5,,"wäre 1,5: ""no"""\r\n'
)
GAINS = [419.125, 421.5, 420.25, 418.0, 422.75, 420.5, 419.5]
SAVED = [(",", ".", "utf-8"), (";", ",", "utf-8-sig"), (";", ",", "cp1252"), ("\t", ",", "utf-16")]
SAVED += [(",", ",", "utf-8"), (";", ".", "utf-8")]


def rows(separator=",", encoding="utf-8"):
    with FILE.open(newline="", encoding=encoding) as file:
        return list(csv.DictReader(file, delimiter=separator))


def add(board, result="PASS", name="scale", **more):
    results.append(FILE, {"board": board, "name": name, "result": result, **more})


def save_again(separator, mark, encoding):
    """As a spreadsheet in another country would."""
    table = csv.reader(io.StringIO(FILE.read_text("utf-8")))
    cells = [[c if ".log" in c else c.replace(".", mark) for c in row] for row in table]
    with FILE.open("w", newline="", encoding=encoding) as file:
        csv.writer(file, delimiter=separator).writerows(cells)


@pytest.mark.parametrize(("separator", "mark", "encoding"), SAVED)
def test_a_file_of_the_first_release_gains_columns_and_loses_nothing(separator, mark, encoding):
    FILE.write_bytes(FIRST_RELEASE.encode())
    save_again(separator, mark, encoding)
    before = rows(separator, encoding)
    add("00e3", gain=420.5)
    add("00e4", gain=-21.25, reason="Ω")
    after = rows(separator, encoding)
    assert after[:2] == [row | {"gain": ""} for row in before]
    assert list(after[0]) == [*before[0], "gain"]
    assert [row["gain"] for row in after[2:]] == [f"420{mark}5", f"-21{mark}25"]


def test_the_user_s_own_cells_stay_apart_from_new_columns():
    FILE.write_text("Line 2\n" + FIRST_RELEASE.rstrip() + ",reworked", "utf-8", newline="")
    add("00e3", gain=420.5)
    title, header, _, failed, added = csv.reader(FILE.read_text("utf-8").splitlines())
    assert (title, header[8:]) == (["Line 2"], ["", "gain"])
    assert (failed[8:], added[8:]) == (["reworked", ""], ["", "420.5"])


def test_tidied_headings_still_name_their_columns():
    FILE.write_text(
        'Time, Board, Name, Result, Worst error, Reason\n09:00, b0, scale, PASS, 0.25, "1, 2"\n'
    )
    add("b1", worst_error=0.75)
    assert [(row["Worst error"], row["Reason"]) for row in rows()] == [
        ("0.25", "1, 2"),
        ("0.75", ""),
    ]
    spread = json.loads(calfit("results", "--json").output)["scale"]["spread"]
    assert spread["worst_error"]["mean"] == 0.5


def test_a_column_of_the_user_s_is_not_taken_for_calfit_s_namesake():
    FILE.write_text("time,board,name,result,Name\n09:00,b0,scale,PASS,Ada\n")
    add("b1")
    assert [row["Name"] for row in rows()] == ["Ada", ""]
    assert json.loads(calfit("results", "--json").output)["scale"]["boards"] == 2


def test_stations_that_share_a_file_lose_no_row():
    with ThreadPoolExecutor(4) as stations:
        list(stations.map(lambda at: add(f"b{at}", **{f"note:{at % 6}": "x"}), range(12)))
    assert sorted(row["board"] for row in rows()) == sorted(f"b{at}" for at in range(12))
    assert list(Path().iterdir()) == [FILE]


@pytest.mark.parametrize("saved", SAVED)
def test_the_summary_gives_the_yield_the_spread_and_the_odd_board(saved):
    add("b0", "FAIL", reason="interrupted")
    for at, gain in enumerate(GAINS):
        add(f"b{at}", gain=gain, noise=15.0 + at % 3)
    add("reversed", "FAIL", gain=-21.0, noise=0.75, reason="the gain")
    add("noisy", "FORCED", gain=420.0, noise=90.0)
    add("b0", name="probe", gain=1.5)
    save_again(*saved)
    summary = json.loads(calfit("results", "--json").output)
    scale = summary["scale"]
    assert (scale["boards"], scale["attempts"], summary["probe"]["boards"]) == (9, 10, 1)
    assert (scale["yield"], scale["first_pass_yield"]) == (7 / 9, 6 / 9)
    assert (scale["failed"], scale["forced"]) == (["reversed"], ["noisy"])
    expected = [7, statistics.mean(GAINS), statistics.stdev(GAINS), 418, 420.25, 422.75]
    assert list(scale["spread"]["gain"].values()) == approx(expected)
    odd = [(one["board"], one["figure"]) for one in scale["outliers"]]
    assert odd == [("reversed", "gain"), ("noisy", "noise")]
    assert "77.8 %" in calfit("results", FILE).output


def test_boards_whose_ids_a_spreadsheet_rounded_stay_apart():
    for board in ("483118000123", "483118000124"):
        add("4.83118E+11", "FAIL", log=f"scale-{board}-1.log")
    failed = json.loads(calfit("results", "--json").output)["scale"]["failed"]
    assert failed == ["483118000123", "483118000124"]


def test_a_date_in_a_log_s_name_is_not_taken_for_the_board():
    for at, board in enumerate(("48311801", "48311802")):
        add(board, "FAIL", log=f"batch-20270102-{at}.log")
    failed = json.loads(calfit("results", "--json").output)["scale"]["failed"]
    assert failed == ["48311801", "48311802"]


def test_the_last_attempt_counts_however_the_rows_are_sorted():
    FILE.write_bytes(FIRST_RELEASE.replace("09:00", "09:30").replace("00e2", "00e1").encode())
    scale = json.loads(calfit("results", "--json").output)["scale"]
    assert (scale["yield"], scale["first_pass_yield"]) == (1, 0)


def test_a_file_of_the_first_release_is_summarised_as_text():
    FILE.write_bytes(FIRST_RELEASE.replace("wäre", "\x1b[2J").encode())
    shown = calfit("results").output
    assert "50.0 %" in shown
    assert "FAIL 00e2: ?[2J" in shown


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no boards yet"),
        ("counts,grams\n1,2\n", "other columns"),
        (FIRST_RELEASE.replace("0.025", "#REF!"), "row 2: worst_error is '#REF!'"),
        (FIRST_RELEASE.replace("FAIL", "maybe"), "row 3: the result 'maybe'"),
    ],
)
def test_a_file_that_cannot_be_summarised_is_explained(text, cause):
    FILE.write_bytes(text.encode())
    assert cause in calfit("results").refusal
