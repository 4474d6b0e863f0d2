"""Several load cells under one platform, on MicroPython."""

import json

import pytest

from calfit import CalibrationError
from calfit.recipes.load_cell import LoadCell
from support import targets


@pytest.mark.parametrize(
    ("target", "cells", "others"),
    [
        ("unix-viper", 2, ""),
        ("unix-viper", 8, "(10, 30), zero_only=True"),
        ("unix-viper", 8, "(10, 30)"),
        ("c3-viper", 4, ""),
    ],
)
def test_a_platform_adds_with_no_heap_and_carries_on_from_mid_point(target, cells, others):
    script = (targets.SCRIPTS / "corners.py").read_text() + f"calibrate({cells}, {others})\n"
    assert json.loads(targets.run(target, script)) == list(range(20, 20 + cells))


@pytest.mark.parametrize("arguments", [{"inputs": 9}, {"inputs": 2, "cells": "2"}, {"cells": 0}])
def test_a_wrong_count_of_cells_is_refused(arguments):
    with pytest.raises(CalibrationError, match="takes 1 to 8 cells"):
        LoadCell(**arguments)
