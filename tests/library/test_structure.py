"""What goes wrong around the arithmetic: imports, subclasses, signals, and a full heap."""

import pickle
import signal
import sys
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import calfit
from calfit import CalibrationError, Fit, Model, kernel
from calfit.kernel import plain, program
from calfit.recipes.ellipsoid import Ellipsoid
from calfit.recipes.load_cell import LoadCell
from support import targets
from support.fitting import fed


def test_a_recipe_names_its_inputs_by_position_whatever_they_are_called():
    terms = LoadCell(("x2", "x1"), degree=2).new_model().terms()
    assert terms == ["1", "x2", "x2^2", "x1", "x2*x1"]
    assert Ellipsoid(("x0", "x1", "x2")).basis.terms == Ellipsoid().basis.terms


@pytest.mark.parametrize("misread", [tuple, list, memoryview, bool])
def test_a_kernel_that_misreads_a_kind_of_object_is_never_used(monkeypatch, misread):
    def load(cells, first, count, port, *rest, rightly=plain._load):
        status = rightly(cells, first, count, port, *rest)
        cells[first] += isinstance(port, misread) or isinstance(port[0], misread)
        return status

    monkeypatch.setattr(plain, "_load", load)
    monkeypatch.setattr(kernel, "backend", None)
    for _ in range(2):
        with pytest.raises(RuntimeError, match="wrong answers"):
            program.Program(program.Memory())
        assert kernel.backend is None


def failing_on_each_line(call, error, functions):
    """Makes the call again and again, raising the error one line later each time."""
    left = lines = 0

    def trace(frame, event, _):
        nonlocal left
        if event == "line" and frame.f_code.co_name in functions:
            left -= 1
            if not left:
                raise error
        return trace

    while not left:
        left = lines = lines + 1
        usual = sys.gettrace()
        with suppress(error):
            sys.settrace(trace)
            call()
        sys.settrace(usual)
        yield
    assert lines > 20


def test_a_loaded_model_is_whole_wherever_the_heap_runs_out():
    saved, models = fed(Fit(), [1, 2, 3], [3, 5, 7]).solve().to_bytes(), []

    def use():
        models[-1].coefficients()

    models.append(Model.from_bytes(saved))
    for _ in failing_on_each_line(use, MemoryError, ("basis", "snapshot", "__init__")):
        assert (models[-1].to_bytes(), models[-1].coefficients()) == (saved, [[1, 2]])
        models.append(Model.from_bytes(saved))


def test_a_refusal_keeps_its_text_and_can_be_pickled():
    fit = fed(Fit(degree=2), [1], [1])
    with pytest.raises(CalibrationError) as caught:
        fit.solve()
    fit.add("bad", 1)
    fed(fit, [2, 3], [4, 9]).solve()
    text = "too few samples: 1, where 1, x, x^2 need 3. Add samples, or use fewer terms"
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(caught.value), str(copy), isinstance(copy, CalibrationError)) == (text, text, True)


@pytest.mark.parametrize("target", ["cpython-plain", "unix-viper"])
def test_a_subclass_can_override_add(target):
    script = """
from calfit import Fit
class Kilos(Fit):
    def add(self, x, grams):
        return super().add(x, grams / 1000)
fit = Kilos()
fit.add(0, 0)
fit = Kilos.from_bytes(fit.to_bytes())
fit.add(1, 2000)
print(fit.solve().predict(3))
"""
    assert targets.run(target, script) == "6.0\n"


def test_a_missing_module_is_an_import_error(monkeypatch):
    monkeypatch.setitem(sys.modules, "calfit.model", None)
    with pytest.raises(ImportError, match=r"calfit\.model"):
        calfit.Model  # noqa: B018
    assert not hasattr(calfit, "Modle")


@pytest.mark.parametrize("target", targets.slow_on(targets.EVERY, "pico-viper", *targets.ESP32))
def test_every_back_end_accepts_and_refuses_the_same_calls(target):
    script = """
from calfit import Fit
for fit in (Fit(), Fit(weighted=True)):
    for call in (
        lambda: fit.add(1, 2), lambda: fit.add(1, 2, weight=3), lambda: fit.add(1, 2, 3),
        lambda: fit.add_many([1], [2], weight=3), lambda: fit.add(1), lambda: fit.add(1, 2, w=3),
    ):
        try:
            print(int(call()), end="")
        except TypeError:
            print("-", end="")
    print("", fit.samples)
"""
    assert targets.run(target, script) == "1----- 1\n1111-- 4\n"


def test_a_signal_handler_can_add_and_predict():
    fit, handled = fed(Fit(degree=2), [0, 1, 2], [3, 6, 11]), []
    model = fit.solve()

    def handler(*_):
        handled.append((fit.add(5, 38), round(model.predict(20))))

    usual = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    added = 3
    try:
        while len(handled) < 200:
            added += fit.add(added % 9, 3 + 2 * (added % 9) + (added % 9) ** 2)
            fit.solve_into(model)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, usual)
    assert set(handled) == {(True, 443)}
    assert fit.samples == added + len(handled)
    np.testing.assert_allclose(fit.solve().coefficients(), [[3, 2, 1]], rtol=1e-9)


def test_ctrl_c_on_any_line_of_a_solve_leaves_the_fit_usable():
    fit = fed(Fit(), [0, 1], [1, 3])
    solve = partial(fit.solve_into, fit.new_model())
    for _ in failing_on_each_line(solve, KeyboardInterrupt, ("solve_into", "_finish")):
        assert fit.solve().predict(10) == 21


@pytest.mark.parametrize(
    ("arguments", "engages"), [("1", 2), ("7, 2, ranges=[(0, 9)] * 7", 2), ("1, degree=2", 0)]
)
def test_the_short_cut_for_counts_engages_for_add_and_add_many(arguments, engages):
    script = f"""
from calfit import Fit
from calfit.kernel.viper import counts
plans, plan = [], counts.plan
counts.plan = lambda *parts: plans.append(plan(*parts)) or plans[-1]
Fit({arguments})
print(len([found for found in plans if found]))
"""
    assert targets.run("unix-viper", script) == f"{engages}\n"


def test_solving_again_imports_nothing():
    script = """
import builtins
from calfit import Fit
fit = Fit(terms="log(x)")
fit.add_many((1, 2), (3, 4))
builtins.__import__ = None
print(fit.solve(scale=10).predict(2))
"""
    assert float(targets.run("unix-viper", script)) == pytest.approx(40)
