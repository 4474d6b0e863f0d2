"""The worksheets of an xlsx, xlsb, xls or ods workbook, as rows of text."""

import io
import re
import struct
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import cache, partial

from python_calamine import CalamineError, CalamineWorkbook

from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_BYTES, MAX_VALUES, require_within
from calfit_host.logs.numbers import is_reading, unmistakable
from calfit_host.logs.source import Source
from calfit_host.logs.table import HEAD_LINES, Table

_XLSX_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,9})["']""")
_XLSB_EXTENT = re.compile(rb"(?s)\x94\x01\x10(.{16})")  # the record BrtWsDim
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(\s[^<>]*)?/?>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,12})""")


def worksheets(source: Source, wanted: str | None) -> Iterator[Table]:
    """Those that hold a number, or only the `wanted` one."""
    found = False
    try:
        if source.data.startswith(b"PK"):  # xls has too few rows and columns to need it
            _require_modest_size(source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for name in workbook.sheet_names:
            if wanted is None or wanted.casefold() == name.casefold():
                rows = _rows_of(workbook, name)
                if any(is_reading(cell) for row in rows[:HEAD_LINES] for cell in row):
                    found = True
                    yield Table.of(partial(enumerate, rows, 1), name)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"{source.name} is not a readable xlsx, xlsb, xls or ods workbook ({error}); "
            "save it as xlsx or CSV"
        ) from error
    if not found:
        raise UserError(
            f"{source.name} has no sheet{f' {wanted!r}' if wanted else ''} with numbers in it; "
            f"its sheets are {', '.join(workbook.sheet_names)}"
        )


def _rows_of(workbook: CalamineWorkbook, name: str) -> list[list[str]]:
    with warnings.catch_warnings():
        # Either default will do, and not every release that calfit accepts takes the keyword.
        warnings.filterwarnings("ignore", ".*load_merged_cells", DeprecationWarning)
        cells = workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
    return [
        [unmistakable(str(c)) if isinstance(c, float) else str(c) for c in row] for row in cells
    ]


def _require_modest_size(source: Source) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        require_within(size, MAX_BYTES, "bytes", f"{source.name}, unpacked,")
        for member in archive.infolist():
            cells_in = _xlsb_cells if member.filename.endswith(".bin") else _xlsx_cells
            cells_in = _ods_cells if member.filename == "content.xml" else cells_in
            cells = cells_in(archive.read(member))
            require_within(cells, MAX_VALUES, "cells", f"a sheet of {source.name}")


def _xlsx_cells(part: bytes) -> int:
    width = height = 0
    for address in _XLSX_ADDRESS.finditer(part):
        width = max(width, _column_number(address[1]))
        height = max(height, int(address[2]))
    return width * height


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def _xlsb_cells(part: bytes) -> int:
    extent = part.startswith(b"\x81\x01") and _XLSB_EXTENT.search(part)  # a sheet begins so
    _, last_row, _, last_column = struct.unpack("<4I", extent[1]) if extent else (0,) * 4
    return int((last_row + 1) * (last_column + 1))


def _ods_cells(part: bytes) -> int:
    """Of all its sheets, which are loaded at once."""
    total = width = height = rows = columns = 0
    for kind, attributes in (tag.groups(b"") for tag in _ODS_TAG.finditer(part)):
        count = int(repeats[1]) if (repeats := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            total, width, height, rows = total + width * height, 0, 0, 0
        elif kind == b"table-row":
            rows, columns = rows + count, 0
        else:
            columns += count
            if b"office:value-type" in attributes:
                width, height = max(width, columns), rows
    return total + width * height
