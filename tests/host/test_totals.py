"""A row that sums a table up is known by its arithmetic, and a real sample is never dropped."""

import pytest

# The sums are 10,250 and 106.1, the means 2562.5 and 26.525, the deviations 1327.3 and 27.2.
ROWS = ["1012,0.5", "2049,11.4", "3101,31.9", "4088,62.3"]
PLAIN = "raw,grams\n" + "".join(f"{row}\n" for row in ROWS)
LABELLED = "name,raw,grams\n" + "".join(f",{row}\n" for row in ROWS)
NUMBERED = "no,raw,grams\n" + "".join(f"{n},{row}\n" for n, row in enumerate(ROWS, 1))
SUMMED_UP = {
    "a sum": PLAIN + "10250,106.1\n",
    "a mean": PLAIN + "2562.5,26.525\n",
    "a rounded mean after a gap": PLAIN + ",\n2563,26.5\n",
    "a rounded mean and a sum": PLAIN + "2563,26.5\n10250,106.1\n",
    "a sum and the extremes": PLAIN + "10250,106.1\n1012,0.5\n4088,62.3\n",
    "in Russian": LABELLED + "Итого,10250,106.1\n",
    "in Polish": (LABELLED + "Średnia,2563,26.5\nBłąd,7,0.1\n").replace(",", ";").replace(".", ","),
    "with no number of its own": NUMBERED + ",2563,26.5\n",
    "a deviation after a known word": LABELLED + "Moyenne,2563,26.5\nÉcart type,1327.3,27.2\n",
    "a spreadsheet's own fit": PLAIN + "\nn,4\nslope,0.02\nIntercept:,-19.8\nR²,0.99\n",
}


@pytest.mark.parametrize("form", SUMMED_UP)
def test_the_rows_that_sum_a_table_up_are_skipped_and_named(read, form):
    samples = read(SUMMED_UP[form])
    assert samples.x[:, 0].tolist() == [1012, 2049, 3101, 4088]
    assert "with a total or the like" in samples.notes[-1]


def test_a_wide_log_loses_its_row_of_means(read):
    content = "no,0g,50g\n1,10,60\n2,11,62\n3,13,\nGns.,11.33,61\n"
    assert read(content, wide=True).x[:, 0].tolist() == [10, 11, 13, 60, 62]


@pytest.mark.parametrize(
    "content",
    [
        "100,0\n300,20\n500,40\n300,20\n",
        "100,0\n300,20\n500,40\n\n300,20\n",
        "101,10\n202,20\n199,20\n502,50\n",
        "0,0\n1,2\n2,4\n3,6\n",
        "0,0,0\n1,0,2\n0,1,3\n1,1,5\n",
        "low,100,0\nhalf,300,20\nfull,500,40\nagain,300,20\n",
    ],
    ids=["the middle", "after a gap", "a set of weights", "a line", "a grid", "with names"],
)
def test_a_sample_that_happens_to_be_the_mean_or_the_sum_is_kept_and_named(read, content):
    samples = read(content)
    assert len(samples) == 4
    assert "Kept 1 line that may be the total or the mean" in samples.notes[-1]


@pytest.mark.parametrize(
    "content",
    [
        "100,0\n300,20\n500,40\n300,20\n300,20\n",
        "8000,50\n8001,50\n8000,50\n8001,50\n\n8000,50\n",
        PLAIN + "10250,190.25\n",
    ],
    ids=["the middle twice", "one reference", "the sum of one column"],
)
def test_a_likeness_to_a_summary_drops_nothing(read, content):
    assert len(read(content)) == 5


def test_a_pose_may_be_named_like_a_spreadsheets_result(read):
    assert len(read("pose=S a=1 b=2\npose=W a=3 b=5\npose=N a=4 b=7\n")) == 3
