"""An OpenDocument workbook's size, number formats and merged cells."""

import re
import zipfile
from dataclasses import dataclass, field
from xml.parsers import expat

from bagging_core.engine.jobs import Progress
from bagging_core.tables.files.workbooks.scan import (
    FORMAT_ROWS,
    LOCAL_CURRENCY,
    Details,
    Scan,
    Size,
    small_part,
)

_BLOCK_BYTES = 2**20
_CELLS = ("table:table-cell", "table:covered-table-cell")
_VALUES = frozenset(
    f"office:{x}"
    for x in ("value-type", "value", "string-value", "date-value", "time-value", "boolean-value")
)
# The types of value that have a number format, and the one that they have if no style names any.
_FORMATS = {"percentage": "0.0#%", "float": "", "currency": "", "date": "", "time": ""}
_MOST_COLUMNS, _MOST_DIGITS, _LONGEST_CODE = 1024, 30, 255
# Excel's short and long code for each part of a date or a time.
_TIME_CODES = {
    "year": ("yy", "yyyy"),
    "month": ("m", "mm"),
    "day": ("d", "dd"),
    "day-of-week": ("ddd", "dddd"),
    "hours": ("h", "hh"),
    "minutes": ("m", "mm"),
    "seconds": ("s", "ss"),
    "am-pm": ("AM/PM", "AM/PM"),
    "text-content": ("@", "@"),
}


def scan_ods(archive: zipfile.ZipFile, progress: Progress) -> Scan:
    part = archive.getinfo("content.xml")
    walk = _Walk(Size(sum(x.file_size for x in archive.infolist())))
    walk.size.check()
    _parser(walk.styles).Parse(small_part(archive, "styles.xml"))
    parser = _parser(walk)
    with archive.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            parser.Parse(block)
            walk.size.check()
            progress(min(stream.tell() / part.file_size, 1))
    walk.size.end_sheet(stays_in_memory=True)
    return lambda sheet: walk.sheets.get(sheet, Details())


def _parser(handler: "_Styles | _Walk") -> expat.XMLParserType:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.CharacterDataHandler = handler.start, handler.text
    return parser


@dataclass
class _Styles:
    """Turns the elements of each number style into Excel's code for the same format."""

    # By the name of a number style, or of a cell style that uses it.
    codes: dict[str, str] = field(default_factory=dict)
    name: str = ""
    # The element within the number style whose text comes next.
    part: str = ""
    counts_on: bool = False
    n_sections: int = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        kind, _, self.part = tag.partition(":")
        own = {name.partition(":")[2]: value for name, value in attributes.items()}
        if tag == "style:style":
            used = own.get("data-style-name") or own.get("parent-style-name", "")
            self.codes[own.get("name", "")], self.name = self.codes.get(used, ""), ""
        elif kind == "number" and tag.endswith("-style"):
            self.name, self.n_sections = own.get("name", ""), 0
            self.codes[self.name] = ""
            self.counts_on = own.get("truncate-on-overflow") == "false"
        elif self.name and tag == "style:map" and self.n_sections < 3:
            # The formats of positive numbers, negative ones and zero stand before the style's own.
            sections = self.codes[self.name].split(";")
            other = self.codes.get(own.get("apply-style-name", ""), "")
            sections.insert(self.n_sections, other[:_LONGEST_CODE])
            self.codes[self.name], self.n_sections = ";".join(sections), self.n_sections + 1
        elif self.part in _TIME_CODES:
            code = "mm" * (own.get("textual") == "true")
            code += _TIME_CODES[self.part][own.get("style") == "long"]
            self._add(f"[{code}]" if self.counts_on else code)
            self.counts_on = False
        elif self.part == "currency-symbol":
            self._add(LOCAL_CURRENCY)
        elif self.part in ("number", "scientific-number", "fraction"):
            self._add(_digits_code(self.part, own))

    def text(self, text: str) -> None:
        if self.part == "currency-symbol" and self.name:
            self.codes[self.name] = self.codes[self.name].removesuffix(LOCAL_CURRENCY)
        if self.part in ("text", "currency-symbol"):
            self._add(_literal(text))
        elif self.part == "fill-character":
            self._add(f"*{text[0]}")
        self.part = ""

    def _add(self, code: str) -> None:
        if self.name and len(self.codes[self.name]) + len(code) <= _LONGEST_CODE:
            self.codes[self.name] += code


def _literal(text: str) -> str:
    plain = re.sub('[";]', "", text)
    return plain if re.fullmatch("[-/:,. ()%]*", plain) else f'"{plain}"'


def _digits_code(part: str, own: dict[str, str]) -> str:
    def zeros(name: str) -> str:
        return "0" * min(int(own.get(name, 0)), _MOST_DIGITS)

    if part == "fraction":
        return "# ??/??"
    whole, decimals = zeros("min-integer-digits") or "#", zeros("decimal-places")
    if own.get("grouping") == "true":
        whole = f"#,{whole:#>3}"
    elif whole == "0" and "decimal-places" not in own:
        return "General"
    exponent = f"E+{zeros('min-exponent-digits') or 0}" if part == "scientific-number" else ""
    return f"{whole}{decimals and '.'}{decimals}{exponent}"


@dataclass
class _Walk:
    """Follows the cells in their order. One element may stand for many equal rows or cells."""

    size: Size
    sheets: dict[str, Details] = field(default_factory=dict)
    details: Details = field(default_factory=Details)
    styles: _Styles = field(default_factory=_Styles)
    # The style of each column's cells that name none.
    column_styles: list[str] = field(default_factory=list)
    # Whether the next text is an amount in the currency that no style spells out.
    shows_currency: bool = False
    row: int = 0
    n_rows: int = 0
    column: int = 0
    n_columns: int = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self.column += self.n_columns
            self.n_columns = _count(attributes, "columns-repeated")
            self.shows_currency = False
            self._cell(attributes)
        elif tag == "table:table-row":
            self.row += self.n_rows
            self.n_rows = _count(attributes, "rows-repeated")
            self.column = self.n_columns = 0
        elif tag == "table:table":
            self.size.end_sheet(stays_in_memory=True)
            self.details = self.sheets[attributes.get("table:name", "")] = Details()
            self.row = self.n_rows = 0
            self.column_styles = []
        elif tag == "table:table-column" and len(self.column_styles) < _MOST_COLUMNS:
            count = min(_count(attributes, "columns-repeated"), _MOST_COLUMNS)
            self.column_styles += [attributes.get("table:default-cell-style-name", "")] * count
        elif not self.sheets:
            self.styles.start(tag, attributes)
        elif tag == "text:s":
            self.size.n_bytes += (
                abs(int(attributes.get("text:c", 1))) * self.n_rows * self.n_columns
            )

    def text(self, text: str) -> None:
        if not self.sheets:
            self.styles.text(text)
        elif self.shows_currency and (sign := re.search(r"[^\d\s().,'-]{1,4}", text)):
            self.details.currency, self.shows_currency = _literal(sign[0]), False
        self.size.n_bytes += len(text) * (self.n_rows * self.n_columns)

    def _cell(self, attributes: dict[str, str]) -> None:
        row, column, details = self.row, self.column, self.details
        has_value = not _VALUES.isdisjoint(attributes)
        if not has_value and "table:formula" not in attributes:
            return
        self.size.add(row + self.n_rows, column + self.n_columns, self.n_rows * self.n_columns)
        self.text(attributes.get("office:string-value", ""))
        if not has_value:
            details.uncalculated.setdefault(column, set()).add(row)
        code = _FORMATS.get(attributes.get("office:value-type", ""))
        if code is not None and row < FORMAT_ROWS:
            for place in range(column, column + min(self.n_columns, _MOST_COLUMNS)):
                inherited = "".join(self.column_styles[place : place + 1])
                style = attributes.get("table:style-name", inherited)
                own = self.styles.codes.get(style) or code
                details.format_uses[place][own] += 1
                self.shows_currency = LOCAL_CURRENCY in own
        height, width = (_count(attributes, f"{x}-spanned") for x in ("rows", "columns"))
        if height * width > 1:
            details.merged.append(((row, column), (row + height - 1, column + width - 1)))


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(f"table:number-{name}", 1)), 1)
