"""The rows of one worksheet of an xlsx workbook, as text."""

import io
import re
import zipfile
import zlib
from functools import cache

from python_calamine import CalamineError, CalamineWorkbook

from calfit_host.errors import UserError
from calfit_host.logs.limits import MAX_BYTES, MAX_VALUES, require_within
from calfit_host.logs.numbers import is_number
from calfit_host.logs.rows import Row
from calfit_host.logs.source import Source

_CELL_ADDRESS = re.compile(rb"""\br=["']([A-Z]{1,3})(\d{1,9})["']""")


def read_sheet(source: Source, sheet: str | None) -> tuple[str, list[Row]]:
    """The named worksheet, or else the first that holds a number, with its name."""
    try:
        _require_modest_size(source)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        for name in workbook.sheet_names:
            if sheet is None or sheet.casefold() == name.casefold():
                rows = _rows_of(workbook, name)
                if any(is_number(cell) for _, cells in rows for cell in cells):
                    return name, rows
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(
            f"{source.name} is not a readable xlsx workbook ({error}); save it as xlsx or CSV"
        ) from error
    raise UserError(
        f"{source.name} has no sheet{f' {sheet!r}' if sheet else ''} with numbers in it; "
        f"its sheets are {', '.join(workbook.sheet_names)}"
    )


def _rows_of(workbook: CalamineWorkbook, name: str) -> list[Row]:
    sheet = workbook.get_sheet_by_name(name)
    rows = sheet.to_python(skip_empty_area=False)
    return [(number, [str(cell) for cell in row]) for number, row in enumerate(rows, 1)]


def _require_modest_size(source: Source) -> None:
    """A sheet is loaded as a full rectangle, however few of its cells are filled."""
    with zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile("it is another kind of zip archive")
        size = sum(member.file_size for member in archive.infolist())
        require_within(size, MAX_BYTES, "bytes", f"{source.name}, unpacked,")
        for member in archive.infolist():
            width = height = 0
            for address in _CELL_ADDRESS.finditer(archive.read(member)):
                width = max(width, _column_number(address[1]))
                height = max(height, int(address[2]))
            require_within(width * height, MAX_VALUES, "cells", f"a sheet of {source.name}")


@cache
def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
