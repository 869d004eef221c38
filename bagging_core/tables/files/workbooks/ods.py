"""An OpenDocument workbook's size, percentages and merged cells."""

import zipfile
from dataclasses import dataclass, field
from xml.parsers import expat

from bagging_core.engine.jobs import Progress
from bagging_core.tables.files.workbooks.survey import FORMAT_ROWS, Details, Size, Survey

_BLOCK_BYTES = 2**20
_CELLS = ("table:table-cell", "table:covered-table-cell")
_VALUES = frozenset(
    f"office:{x}"
    for x in ("value-type", "value", "string-value", "date-value", "time-value", "boolean-value")
)
_FORMATS = {"percentage": "0.0#%", "float": "", "currency": ""}


def survey_ods(archive: zipfile.ZipFile, progress: Progress) -> Survey:
    part = archive.getinfo("content.xml")
    walk = _Walk(Size(sum(x.file_size for x in archive.infolist())))
    walk.size.check()
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = walk.start, walk.text
    with archive.open(part) as stream:
        while block := stream.read(_BLOCK_BYTES):
            parser.Parse(block)
            walk.size.check()
            progress(min(stream.tell() / part.file_size, 1))
    walk.size.end_sheet(stays_in_memory=True)
    return lambda sheet: walk.sheets.get(sheet, Details())


@dataclass
class _Walk:
    """Follows the cells in their order. One element may stand for many equal rows or cells."""

    size: Size
    sheets: dict[str, Details] = field(default_factory=dict)
    details: Details = field(default_factory=Details)
    row: int = 0
    n_rows: int = 0
    column: int = 0
    n_columns: int = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag in _CELLS:
            self.column += self.n_columns
            self.n_columns = _count(attributes, "columns-repeated")
            self._cell(attributes)
        elif tag == "table:table-row":
            self.row += self.n_rows
            self.n_rows = _count(attributes, "rows-repeated")
            self.column = self.n_columns = 0
        elif tag == "table:table":
            self.size.end_sheet(stays_in_memory=True)
            self.details = self.sheets[attributes.get("table:name", "")] = Details()
            self.row = self.n_rows = 0
        elif tag == "text:s":
            self.size.n_bytes += (
                abs(int(attributes.get("text:c", 1))) * self.n_rows * self.n_columns
            )

    def text(self, text: str) -> None:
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
            for place in range(column, column + min(self.n_columns, 1024)):
                details.format_uses[place][code] += 1
        height, width = (_count(attributes, f"{x}-spanned") for x in ("rows", "columns"))
        if height * width > 1:
            details.merged.append(((row, column), (row + height - 1, column + width - 1)))


def _count(attributes: dict[str, str], name: str) -> int:
    return max(int(attributes.get(f"table:number-{name}", 1)), 1)
