"""A workbook of one sheet, in which text is always text.

The libraries for this hold every cell in memory or spool it to disk, where no upload may go.
"""

import datetime
import html
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal as Digits
from functools import partial
from itertools import product
from string import ascii_uppercase
from typing import IO, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.errors import InputError
from bagging_core.tables.number_formats import LOCAL_DATES, meaning_of
from bagging_core.tables.options import Decimal
from bagging_core.tables.table import EXACT_WHOLE_NUMBERS, Cells, Original, as_text

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767
_EPOCH, _DAY = datetime.datetime(1899, 12, 30), datetime.timedelta(days=1)
# Before this day, spreadsheets disagree about what a serial number means.
_FIRST_DATE = datetime.datetime(1900, 3, 1)
# The general format shows longer codes as 4.00638E+12.
_LONG_CODE = 1e11
# Excel keeps 15 digits of a number.
_TOO_MANY_DIGITS = 1e15
# More values than this with the same decimals, such as 12.50, are amounts and not codes.
_FEW_CODES = 20
_TIME_FORMATS = {
    datetime.date: "yyyy-mm-dd",
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}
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
    decimal: Decimal | None,
) -> None:
    """`name` is the sheet that the cells are from. Those of a text file have a `decimal` mark."""
    width = len(header[0])
    if len(original.contents[0]) + len(header) > _MOST_ROWS or width > _MOST_COLUMNS:
        raise InputError("The table is larger than a workbook can be. Write it as CSV.")
    sheet = _Sheet([original.formats.get(column, "") for column in range(width)])
    typings = {
        place: _typing(cells, decimal, place in original.numeric)
        for place, cells in enumerate(original.contents if name is None else ())
    }
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        is_large = _may_be_large(original, width)
        with archive.open("xl/worksheets/sheet1.xml", "w", force_zip64=is_large) as part:
            part.write(f"<worksheet {_MAIN}><sheetData>".encode() + sheet.rows(header))
            for rows, columns in batches:
                values = [
                    original.values[place][rows.start : rows.stop]
                    if place in original.values
                    else typings.get(place, _as_stored)(cells)
                    for place, cells in enumerate(columns)
                ]
                part.write(sheet.rows(zip(*values, strict=True)))
            part.write(b"</sheetData></worksheet>")
        for path, content in _other_parts(name or "Sheet1", list(sheet.styles)).items():
            archive.writestr(path, content)


def _may_be_large(original: Original, width: int) -> bool:
    """Zip64 must be asked for beforehand. Older programs lack it, so small sheets go without."""
    n_rows, n_added = len(original.contents[0]), width - len(original.contents)
    # Escaping makes at most seven bytes of one, and an added cell may hold a sentence.
    own = sum(7 * cells.nbytes + 100 * n_rows for cells in original.contents)
    return own + 600 * n_added * n_rows > zipfile.ZIP64_LIMIT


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
        if kind is Digits:
            value, code = float(value), f"0.{'0' * -value.as_tuple().exponent}"
        elif kind in _TIME_FORMATS and (days := _days(value)) is not None:
            value, code = days, code if _suits(code, value) else _TIME_FORMATS[kind]
        elif kind is str or kind in _TIME_FORMATS or (kind is float and not math.isfinite(value)):
            return f't="inlineStr"><is><t xml:space="preserve">{_escaped(str(value))}</t></is>'
        elif kind not in (int, float):
            # What is left of a workbook's cells is an error, such as #DIV/0!.
            return f't="e"><v>{_escaped(value.value)}</v>'
        elif meaning_of(code) not in ("number", "percent"):
            code = "0" if abs(value) >= _LONG_CODE and value % 1 == 0 else ""
        return f's="{self.styles.setdefault(code, len(self.styles))}"><v>{value!r}</v>'


def _suits(code: str, value: Any) -> bool:
    """Whether a number format is meant for such a date, time of day or duration."""
    if isinstance(value, datetime.date):
        return meaning_of(code) == "date"
    return meaning_of(code) in ("time of day", "duration")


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
    text = _NOT_IN_XML.sub(lambda x: f"_x{ord(x[0]):04X}_", text)
    return html.escape(text).replace("\r", "&#13;")


def _typing(
    cells: Cells, decimal: Decimal | None, is_numeric: bool
) -> Callable[[Cells], list[Any]]:
    """How a column's cells become values: as numbers, unless a code would lose a digit so."""
    if cells.type != pa.string():
        numbers = pc.abs(cells.cast(pa.float64(), safe=False))
        largest = pc.max(numbers).as_py() or 0
        is_whole = pa.types.is_integer(cells.type) or (
            largest < EXACT_WHOLE_NUMBERS and pc.all(pc.equal(pc.floor(numbers), numbers)).as_py()
        )
        is_code = is_whole and largest >= _TOO_MANY_DIGITS
        return (lambda cells: as_text(cells).to_pylist()) if is_code else _as_stored
    if decimal is None or _are_codes(cells.unique(), decimal, is_numeric):
        return _as_stored
    return partial(_with_numbers, re.compile(_number_pattern(decimal)))


def _as_stored(cells: Cells) -> list[Any]:
    return cells.to_pylist()


def _number_pattern(decimal: Decimal) -> str:
    return rf"-?(?:0|[1-9][0-9]{{0,14}})([{decimal}][0-9]{{1,30}})?"


def _are_codes(texts: pa.StringArray, decimal: Decimal, is_numeric: bool) -> bool:
    """Such as 007, a card's number, or the diagnosis 250.10, which is not 250.1."""

    def matching(pattern: str) -> pa.StringArray:
        return texts.filter(pc.match_substring_regex(texts, f"^(?:{pattern})$"))

    if not is_numeric and len(matching("0[0-9]+(?:[.,][0-9]+)?|[0-9]{16,}")):
        return True
    if not len(matching(f"-?[0-9]+[{decimal}][0-9]*0")):
        return False
    numbers = pc.replace_substring(matching(_number_pattern(decimal)), ",", ".")
    if len(numbers.cast(pa.float64()).unique()) < len(numbers):
        return True
    # Amounts all have the same decimals, or as few as they need but one at least.
    decimals = pc.binary_length(pc.replace_substring_regex(numbers, "^[^.]*", ""))
    is_regular = len(decimals.unique()) == 1 or not len(matching(f"-?[0-9]+[{decimal}][0-9]+0"))
    return not (is_numeric or (is_regular and len(numbers) > _FEW_CODES))


def _with_numbers(number: re.Pattern[str], cells: Cells) -> list[Any]:
    """A number that ends in a spare zero is shown with it."""

    def value(text: str | None) -> Any:
        if text is None or not (found := number.fullmatch(text)):
            return text
        return (Digits if found[1] and text[-1] == "0" else float)(text.replace(",", "."))

    return list(map(value, cells.to_pylist()))


def _other_parts(name: str, codes: list[str]) -> dict[str, str]:
    types = "".join(
        f'<Override PartName="/xl/{part}.xml" ContentType="application/'
        f'vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for part, kind in _PARTS.items()
    )
    # A workbook's own formats are numbered from 164.
    numbers = [0, *(LOCAL_DATES.get(code, x) for x, code in enumerate(codes[1:], 164))]
    formats = "".join(
        f'<numFmt numFmtId="{number}" formatCode="{_escaped(code)}"/>'
        for number, code in zip(numbers[1:], codes[1:], strict=True)
        if code not in LOCAL_DATES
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
        f'<sheet name="{_escaped(name)}" sheetId="1" r:id="worksheet"/></sheets></workbook>',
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
