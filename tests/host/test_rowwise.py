"""A program spelt out in Python leaves a fit that pools with the same bits as the kernel does."""

from array import array

import numpy as np
import pytest

from calfit import PointFit
from calfit.kernel import plain
from calfit.recipes.adc import Adc
from calfit.recipes.load_cell import LoadCell
from calfit.recipes.table import Table
from calfit.recipes.thermistor import Thermistor
from calfit_host.analysis import feeding, rowwise
from calfit_host.analysis.cells import row_adder
from calfit_host.analysis.columnwise import Instruction
from calfit_host.logs.samples import Samples

FITS = {
    "line": PointFit,
    "two by two": lambda: PointFit(2, 2, 2, jitter=0.1),
    "weighted": lambda: PointFit(weighted=True, forget=0.99),
    "expressions": lambda: PointFit(terms="log(y) ~ sqrt(x) + 1/x + hinge(x,900)"),
    "thermistor": lambda: Thermistor(unit="kohm"),
    "rails": Adc,
    "table": Table,
    "platform": lambda: LoadCell(5, cells=4),
}


def stepped(fit, each):
    """Twelve references, with noise and spikes."""
    random, basis = np.random.default_rng(1), fit.basis
    x = np.repeat(random.uniform(100, 4000, (12, len(basis.inputs))), each, axis=0)
    x += random.normal(0, 2, x.shape) + 90 * (random.random(x.shape) < 0.02)
    y = np.repeat(random.uniform(1, 90, (12, len(basis.outputs))), each, axis=0)
    return [x, y, *[random.uniform(0.1, 3, (len(x), 1))] * ("weighted" in basis.options)]


@pytest.mark.parametrize("name", FITS)
def test_every_cell_is_the_kernels_after_every_row_good_or_bad(name):
    ours, theirs = FITS[name](), FITS[name]()
    ports, add = stepped(ours, 70), row_adder(ours)
    ports[0][30:430:50, 0] = 0, -0.0, 5e-324, 1e-200, -7, 4095, 1e100, np.nan
    for row in zip(*(port.tolist() for port in ports), strict=True):
        assert add(*row) == theirs.add(*row)
        assert bytes(ours.cells) == bytes(theirs.cells)
    assert ours.rejected == theirs.rejected > 0


@pytest.mark.parametrize("name", ["line", "weighted", "platform"])
def test_a_long_log_needs_no_call_of_the_fits_own_add(name):
    ours, theirs = FITS[name](), FITS[name]()
    x, y, *weights = ports = stepped(ours, 420)
    for row in zip(*(port.tolist() for port in ports), strict=True):
        theirs.add(*row)
    ours.add = pytest.fail
    feeding.feed(ours, Samples(x, y, (), (), np.arange(len(x)), *(w[:, 0] for w in weights)))
    assert ours.to_bytes() == theirs.to_bytes()


@pytest.mark.parametrize("name", plain._ELEMENTWISE)
def test_each_operation_gives_the_kernels_result_or_changes_nothing(name):
    values = [0.0, -0.0, 1.0, -1.0, 0.3, -2.5, 7e150, -1e-160, 992.5, 993.0, -991.0, -992.0, 1e4]
    code = [("load", 3, 0, 1, 0, 0, 0, 0), (name, 1, 0, 0, 1, 0, 2, 0), ("halt", *[0] * 7)]
    ours = array("d", bytes(24))
    run = rowwise.compiled([Instruction(*w) for w in code], ours, lambda at: lambda *_: False)
    for row in ([old, a, b] for old in (0.0, 0.1) for a in values for b in values):
        before, theirs = bytes(ours), array("d", bytes(24))
        status = plain._execute(theirs, code, [row], 0, 1, [])
        expected = (0, bytes(theirs)) if run([row]) else (status, before)
        assert (status, bytes(ours)) == expected, row
