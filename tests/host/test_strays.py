import json

import numpy as np
import pytest

from support.commands import calfit


def test_a_thermometers_glitch_is_left_out_of_a_load_cell_log(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        [8000 + 30 * celsius + 420 * grams + rng.normal(0, 5), rng.normal(celsius, 0.3), grams]
        for celsius in (10, 35)
        for grams in (0, 250, 500)
        for _ in range(30)
    ]
    rows[45][1] = rows[179][1] = 85
    np.savetxt(
        tmp_path / "log.csv", rows, delimiter=",", header="counts,celsius,grams", comments=""
    )
    outcome = calfit("fit", tmp_path / "log.csv", "--recipe", "load-cell", "--json")
    result = json.loads(outcome.output)
    assert result["samples"] == 6
    assert "leaving out 2 as spikes" in result["notes"][-1]
    assert result["coefficients"][0][1:3] == pytest.approx([1 / 420, -30 / 420], rel=0.01)
