"""A calibration as source code that needs no library.

`prediction.py` describes the arithmetic once, `languages.py` spells it, and `sources.py` sets it
in the template of each format.
"""
