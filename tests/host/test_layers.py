"""The host tools' packages import only from those below them."""

import re
from pathlib import Path

import pytest

import calfit_host

LAYERS = ["logs", "analysis", "board", "output", "commands"]


@pytest.mark.parametrize("layer", LAYERS[:-1])
def test_imports_point_one_way(layer):
    files = list((Path(calfit_host.__file__).parent / layer).glob("*.py"))
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    imported = set(re.findall(r"calfit_host(?:\.| import )(\w+)", text))
    assert files
    assert imported.isdisjoint(LAYERS[LAYERS.index(layer) + 1 :])
