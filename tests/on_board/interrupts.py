"""A hard timer interrupt adds and predicts while the main loop solves, adds and predicts."""

from array import array

import rp2

from calfit import Fit

# Samples lie exactly on y = 3 + 2x + x², so every whole set of them gives the same curve.
fit = Fit(degree=2, weighted=True)
for x in (0, 9, 30):
    fit.add(x, 3 + 2 * x + x * x)
model = fit.solve(scale=1000)

# The other model alternates between two lines that meet at x = 100, and no mixture of them does.
lines = Fit(), Fit()
for x in (0, 1):
    lines[0].add(x, 2 * x)
    lines[1].add(x, 100 + x)
switching = lines[0].solve()

ticks, faults, added = array("i", (0,)), array("i", (0,)), 3
out, seen = array("i", (0,)), array("i", (0,))


def tick(_):
    x = ticks[0] * 7 % 50
    ticks[0] += 1
    good = fit.add(x, 3 + 2 * x + x * x, 4) and model.predict_into(20, out) and out[0] == 443_000
    if not (good and switching.predict_into(100, out) and out[0] == 200):
        faults[0] += 1


# Before MicroPython 1.26 a Timer's callback is only scheduled, so a PIO serves as the timer.
@rp2.asm_pio()
def every_32_cycles():
    irq(rel(0))[31]  # noqa: F821


timer = rp2.StateMachine(0, every_32_cycles, freq=32 * TICKS_PER_SECOND)  # noqa: F821
timer.irq(tick, hard=True)
timer.active(1)
while added < 40 or ticks[0] <= 40:
    fit.solve_into(model)
    lines[added & 1].solve_into(switching)
    added += fit.add(5, 38)
    model.predict_into(10, seen)
    if seen[0] != 123_000 or added * 1_000_003 // 1_000_003 != added:
        faults[0] += 1
timer.active(0)
weight = fit.memory.count(fit.state.record.sums[0])
print(faults[0], fit.samples - added - ticks[0], weight - added - 4 * ticks[0])
