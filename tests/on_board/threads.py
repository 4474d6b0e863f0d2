"""Threads that share a fit and a model. It prints how many results were wrong, then the sums."""

import _thread
import sys
import time
from array import array

from calfit import CalibrationError, Fit

ROUNDS = 100 if sys.platform == "esp32" else 1500
if hasattr(sys, "setswitchinterval"):
    sys.setswitchinterval(1e-6)

line, weighted = Fit(degree=2), Fit(weighted=True)
line.add_many((0, 1, 2), (3, 6, 11))
model = line.solve()
wrong = [None, None]


def work(me):
    out, solved, mistakes = array("i", (0,)), line.new_model(), 0
    for at in range(ROUNDS):
        x = at % 9 + 10 * me
        y = 3 + 2 * x + x * x
        mistakes += not line.add(x, y) or not weighted.add(at % 2, 100 * me, weight=1 + 3 * me)
        mistakes += round(model.predict(x)) != y or not model.predict_into(x, out) or out[0] != y
        try:
            line.solve_into(solved)
            mistakes += round(solved.predict(x)) != y
            line.solve_into(model)
        except CalibrationError as error:
            mistakes += "being solved already" not in str(error)
    wrong[me] = mistakes


try:
    Fit().solve()
except CalibrationError as error:
    str(error)  # imports its words, which two threads may not do at once
str(line.basis)
_thread.start_new_thread(work, (1,))
work(0)
while wrong[1] is None:
    time.sleep(0.01)
print(wrong, line.samples - 2 * ROUNDS, round(weighted.solve().predict(0), 4))
