"""The HTML calibration record."""

import hashlib
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

import calfit_host
from support.commands import calfit

U = np.linspace(0, 1, 100)
SPHERE = np.random.default_rng(1).normal(size=(3, 100))
SPHERE /= np.linalg.norm(SPHERE, axis=0)
RECIPES = {
    "load-cell": {"counts": 9e4 * U + 5, "t": 20 + U * 7 % 1 * 9, "grams": 500 * U},
    "adc": {"counts": 4095 * U, "volts": U + U * U},
    "rp2040-adc": {"counts": 4095 * U, "volts": U + U * U},
    "thermistor --unit ohm": {"ohms": 1e4 * np.exp(-3 * U), "celsius": 25 + 80 * U},
    "affine -y p,q": {"a": U, "b": U * U, "p": U + 1, "q": U**3},
    "ellipsoid": {"a": 40 * SPHERE[0] + 9, "b": 50 * SPHERE[1], "c": 45 * SPHERE[2]},
}


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("recipe", RECIPES)
def test_each_recipe_has_a_whole_and_self_contained_record(fitted, write_log, recipe):
    log = write_log(**RECIPES[recipe])
    result = fitted(log, "--recipe", *recipe.split(), "--port", "sim", "--report", "a.html")
    page = Page("a.html")
    wanted = [hashlib.sha256(Path(log).read_bytes()).hexdigest(), result["board"], "bit for bit"]
    wanted += ["Valid range", "Residuals in time", *(f"against {x}" for x in result["inputs"])]
    wanted += ["Point cloud", "Coverage"] if recipe == "ellipsoid" else ["95 % bands", "before"]
    assert [words for words in wanted if words not in page.text] == []
    assert not {"src", "href"} & {name for name, _ in page.attributes}
    paths = [value for name, value in page.attributes if name == "d"]
    assert paths
    assert not [path for path in paths if "nan" in path or "inf" in path]


def test_a_column_name_stays_text(fitted, write_log):
    name = "<script>alert(1)</script>'\"><img src=x>"
    fitted(write_log(**{name: U, "{{ 7 * 7 }} µT": U + 1}), "--report", "a.html")
    page = Page("a.html")
    assert not {"script", "img"} & set(page.tags)
    assert name in page.text
    assert "{{ 7 * 7 }} µT" in page.text


@pytest.mark.parametrize("rows", [2, 3])
def test_an_exact_fit_can_be_drawn_again_and_again(write_log, rows):
    log = write_log(x=range(rows), y=range(rows))
    assert [calfit("fit", log, "--report", "a.html").code for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("of_reading", [False, True])
def test_the_bands_equal_statsmodels(write_log, noise, of_reading):
    y = U * U + noise(0, 0.1, 100)
    uncertainty = calfit_host.fit(write_log(x=U, y=y), degree=2).evidence.uncertainty
    expected = sm.OLS(y, np.vander(U, 3)).fit().get_prediction().conf_int(obs=of_reading)
    assert np.hstack(uncertainty.band(U[:, None], of_reading=of_reading)) == approx(expected)


def test_the_report_leads_with_the_verdict_and_lists_every_point(write_log):
    grams = np.arange(0, 700, 7)
    log = write_log(counts=1000 + 3 * grams + grams % 2, grams=grams)
    note = "--note=<b>by</b>=</style><script>"
    assert calfit("fit", log, note, "--reference-uncertainty", 1, "--report", "a.html").code == 0
    html = Path("a.html").read_text("utf-8")
    body = html.partition("<body>")[2]
    assert re.sub("<[^>]*>", "", body).split()[:2] == ["Verdict:", "passed"]
    assert re.findall(r"<tr><td>\d+</td><td>(\d+)</td><td>", body)[:100] == list(map(str, grams))
    assert "U (k = 2)" in body
    assert not {"script", "b"} & set(Page("a.html").tags)
