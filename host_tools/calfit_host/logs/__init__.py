"""Reads logs as people save them.

`source` gives text, and `forms` turns that or a workbook into a `table` of cells. `tables` and
`beside` tell apart those that share a file, `layout` finds one's header, and `log` describes its
columns. `values` parses the chosen ones and `selection` makes `Samples` of them; `matching` chooses
them for an existing calibration. `session_log` reads the other kind of log. Only the options are
imported here, since `--help` must not wait for numpy.
"""

from calfit_host.logs.options import add_arguments, given_options, options_note, samples_from

__all__ = ["add_arguments", "given_options", "options_note", "samples_from"]
