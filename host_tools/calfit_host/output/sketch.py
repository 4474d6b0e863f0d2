"""A small plot of residuals in plain characters."""

import numpy as np

from calfit_host.arrays import Floats

_COLUMNS, _ROWS = 56, 9


def sketch(x: Floats, residuals: Floats, x_label: str) -> list[str]:
    reach = float(np.abs(residuals).max())
    across = np.rint((x - x.min()) / (np.ptp(x) or 1) * (_COLUMNS - 1)).astype(int)
    down = np.rint((1 - residuals / (reach or 1)) / 2 * (_ROWS - 1)).astype(int)
    grid = np.full((_ROWS, _COLUMNS), " ")
    grid[_ROWS // 2] = "-"
    grid[down, across] = "*"
    labels = {0: f"{reach:+.3g}", _ROWS // 2: "0", _ROWS - 1: f"{-reach:+.3g}"}
    lines = [f"{labels.get(n, ''):>10} |{''.join(row)}".rstrip() for n, row in enumerate(grid)]
    low, high = f"{x.min():.6g}", f"{x.max():.6g}"
    return [*lines, f"{'':12}{low}{x_label:^{_COLUMNS - len(low) - len(high)}}{high}"]
