"""The least that counts as a workbook."""

import io
import zipfile


def xlsx(cells):
    """`cells` maps an address to a text or a number."""
    main = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    package = "http://schemas.openxmlformats.org/package/2006/relationships"
    written = "".join(
        f'<row><c r="{at}" t="inlineStr"><is><t>{value}</t></is></c></row>'
        if isinstance(value, str)
        else f'<row><c r="{at}"><v>{value!r}</v></c></row>'
        for at, value in cells.items()
    )
    link = (
        '<Relationships xmlns="{}"><Relationship Id="r" Type="{}/{}" Target="{}"/></Relationships>'
    )
    parts = {
        "_rels/.rels": link.format(package, office, "officeDocument", "xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": link.format(package, office, "worksheet", "worksheets/a.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{main}" xmlns:r="{office}"><sheets>'
        '<sheet name="Run" sheetId="1" r:id="r"/></sheets></workbook>',
        "xl/worksheets/a.xml": f'<worksheet xmlns="{main}"><sheetData>{written}</sheetData>'
        "</worksheet>",
    }
    return _zipped(parts)


def ods(*sheets):
    """Each sheet is a list of rows. An int stands for so many empty rows or cells."""

    def cell(value):
        if isinstance(value, int):
            return f'<table:table-cell table:number-columns-repeated="{value}"/>'
        kind = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{kind}">{text}</table:table-cell>'

    def row(cells):
        count, cells = (cells, [1]) if isinstance(cells, int) else (1, cells or [1])
        written = "".join(map(cell, cells))
        return f'<table:table-row table:number-rows-repeated="{count}">{written}</table:table-row>'

    tables = "".join(
        f'<table:table table:name="Sheet{number}">{"".join(map(row, rows))}</table:table>'
        for number, rows in enumerate(sheets, 1)
    )
    return _zipped(
        {
            "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
            "META-INF/manifest.xml": "<manifest:manifest/>",
            "content.xml": f"<office:spreadsheet>{tables}</office:spreadsheet>",
        }
    )


def _zipped(parts):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return file.getvalue()
