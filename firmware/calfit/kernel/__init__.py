"""IEEE-754 double arithmetic that needs no heap, and gives the same bits on every platform.

An algorithm is written once, as a `Program` of vector operations on the cells of a `Memory`
(both in `program.py`). A back end runs a whole program in one call, since on a microcontroller a call costs more than
the arithmetic. `plain.py` defines the operations; `viper` and `rp2040` match it bit for bit.
"""

if False:
    from typing import Any

# Every Memory starts with these cells.
ZERO = 0
ONE = 1
FLAG = 2

# Why a back end stopped a program. A program's own "halt" uses numbers from 64.
WRONG_SIZE = 1
WRONG_TYPE = 2
NOT_FINITE = 3

backend: "Any" = None  # a module, chosen by `program.select`
