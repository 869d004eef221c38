"""A workbook of one sheet, in which text is always text.

The libraries for this hold every cell in memory or spool it to disk, where no upload may go.
"""

import datetime
import math
import re
import zipfile
from collections.abc import Iterable, Sequence
from itertools import product
from string import ascii_uppercase
from typing import IO, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr

from python_calamine import CellError

from bagging_core.errors import InputError
from bagging_core.tables.options import Decimal
from bagging_core.tables.table import EXACT_WHOLE_NUMBERS, Cells, Original

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
_EPOCH, _DAY = datetime.datetime(1899, 12, 30), datetime.timedelta(days=1)
# Before this day, spreadsheets disagree about what a serial number means.
_FIRST_DATE = datetime.datetime(1900, 3, 1)
# The general format shows longer codes as 4.00638E+12.
_LONG_CODE = 1e11
_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
_SHOWS_TIME = re.compile(r"(?:\[[^\]]*\]|\"[^\"]*\"|[^0#])*?[dmyh]", re.IGNORECASE)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_STANDARD = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_STANDARD}/spreadsheetml/2006/main"'
_RELATIONS = f"{_STANDARD}/officeDocument/2006/relationships"
_PARTS = {"workbook": "sheet.main", "styles": "styles", "worksheets/sheet1": "worksheet"}


class Batch(NamedTuple):
    # Positions among the file's rows.
    rows: range
    columns: list[Cells]


def write_xlsx(
    stream: IO[bytes],
    header: list[list[str]],
    batches: Iterable[Batch],
    original: Original,
    name: str | None,
    decimal: Decimal,
) -> None:
    """Without a sheet's `name` the cells are from a text file, whose numbers have `decimal`."""
    width = len(header[0])
    if len(original.contents[0]) + len(header) > _MOST_ROWS or width > _MOST_COLUMNS:
        raise InputError("The table is larger than a workbook can be. Write it as CSV.")
    sheet = _Sheet([original.formats.get(column, "") for column in range(width)])
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        with archive.open("xl/worksheets/sheet1.xml", "w") as part:
            part.write(f"<worksheet {_MAIN}><sheetData>".encode() + sheet.rows(header))
            for rows, columns in batches:
                values = [
                    original.values[place][rows.start : rows.stop]
                    if place in original.values
                    else cells.to_pylist()
                    for place, cells in enumerate(columns)
                ]
                if name is None:
                    values = [_with_numbers(column, decimal) for column in values]
                part.write(sheet.rows(zip(*values, strict=True)))
            part.write(b"</sheetData></worksheet>")
        for path, content in _other_parts(name or "Sheet1", list(sheet.styles)).items():
            archive.writestr(path, content)


class _Sheet:
    def __init__(self, formats: list[str]) -> None:
        letters = ("".join(x) for size in (1, 2, 3) for x in product(ascii_uppercase, repeat=size))
        self.columns = list(zip(letters, formats, strict=False))
        self.styles = {"": 0}
        self.n_rows = 0

    def rows(self, rows: Iterable[Sequence[Any]]) -> bytes:
        lines = []
        for row in rows:
            number = self.n_rows = self.n_rows + 1
            cells = [
                f'<c r="{letters}{number}" {self._cell(value, code)}</c>'
                for (letters, code), value in zip(self.columns, row, strict=True)
                if value is not None and value != ""
            ]
            lines.append(f'<row r="{number}">{"".join(cells)}</row>')
        return "".join(lines).encode()

    def _cell(self, value: Any, code: str) -> str:
        """What follows the cell's address. `code` is its column's number format."""
        kind = type(value)
        if kind is bool:
            return f't="b"><v>{value:d}</v>'
        if kind is CellError:
            return f't="e"><v>{escape(value.value)}</v>'
        if kind in _TIME_FORMATS and (days := _days(value)) is not None:
            value, code = days, code if _suits(code, value) else _TIME_FORMATS[kind]
        elif kind is str or kind in _TIME_FORMATS or not _fits_a_cell(value):
            return f't="inlineStr"><is><t xml:space="preserve">{_escaped(str(value))}</t></is>'
        elif code.lower() in ("", "general") or _SHOWS_TIME.match(code):
            code = "0" if abs(value) >= _LONG_CODE and value % 1 == 0 else ""
        return f's="{self.styles.setdefault(code, len(self.styles))}"><v>{value!r}</v>'


def _suits(code: str, value: Any) -> bool:
    """Whether a number format is meant for such a date, time of day or duration."""
    has_day = re.search("[dy]", code, re.IGNORECASE) is not None
    return (
        _SHOWS_TIME.match(code) is not None
        and has_day == isinstance(value, datetime.date)
        and ("[h" in code.lower()) == isinstance(value, datetime.timedelta)
    )


def _fits_a_cell(number: float) -> bool:
    return abs(number) < EXACT_WHOLE_NUMBERS if isinstance(number, int) else math.isfinite(number)


def _days(value: Any) -> float | None:
    if isinstance(value, datetime.timedelta):
        return value / _DAY
    if isinstance(value, datetime.time):
        return (datetime.datetime.combine(_EPOCH, value) - _EPOCH) / _DAY
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime.combine(value, datetime.time())
    return (value - _EPOCH) / _DAY if value >= _FIRST_DATE else None


def _escaped(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise InputError("A cell's text is longer than a workbook can hold. Write it as CSV.")
    return escape(_NOT_IN_XML.sub(lambda x: f"_x{ord(x[0]):04X}_", text), {"\r": "&#13;"})


def _with_numbers(values: Iterable[Any], decimal: Decimal) -> list[Any]:
    """Text that loses no zero or digit as a number becomes one."""
    number = re.compile(rf"-?(?:0|[1-9][0-9]{{0,14}})(?:[{decimal}][0-9]+)?")
    return [
        float(x.replace(",", ".")) if type(x) is str and number.fullmatch(x) else x for x in values
    ]


def _other_parts(name: str, codes: list[str]) -> dict[str, str]:
    types = "".join(
        f'<Override PartName="/xl/{part}.xml" ContentType="application/'
        f'vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in _PARTS.items()
    )
    # A workbook's own formats are numbered from 164.
    numbers = [0, *range(164, 163 + len(codes))]
    formats = "".join(
        f'<numFmt numFmtId="{number}" formatCode={quoteattr(code)}/>'
        for number, code in zip(numbers[1:], codes[1:], strict=True)
    )
    styles = "".join(f'<xf numFmtId="{x}" xfId="0" applyNumberFormat="1"/>' for x in numbers)
    name = re.sub(r"[\x00-\x1f\[\]:*?/\\']", " ", name)[:31]
    return {
        "[Content_Types].xml": f'<Types xmlns="{_STANDARD}/package/2006/content-types">'
        '<Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _relations(
            worksheet="worksheets/sheet1.xml", styles="styles.xml"
        ),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATIONS}"><sheets>'
        f'<sheet name={quoteattr(name)} sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f"<styleSheet {_MAIN}>{formats and f'<numFmts>{formats}</numFmts>'}"
        '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts>'
        '<fills><fill><patternFill patternType="none"/></fill>'
        '<fill><patternFill patternType="gray125"/></fill></fills><borders><border/></borders>'
        f'<cellStyleXfs><xf numFmtId="0"/></cellStyleXfs><cellXfs>{styles}</cellXfs>'
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
    }


def _relations(**targets: str) -> str:
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return (
        f'<Relationships xmlns="{_STANDARD}/package/2006/relationships">{entries}</Relationships>'
    )
