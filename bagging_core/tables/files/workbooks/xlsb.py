"""An xlsb workbook's size, number formats and merged cells, from its binary records."""

import struct
import zipfile
from collections.abc import Iterator

from bagging_core.engine.jobs import Progress, steps
from bagging_core.tables.files.workbooks.scan import (
    BUILT_IN_FORMATS,
    FORMAT_ROWS,
    Details,
    Scan,
    Size,
    related_parts,
    small_part,
)

# The kinds of record, as Microsoft's [MS-XLSB] numbers them.
_ROW, _SHARED_USE, _SHARED_TEXT, _FORMAT, _STYLE, _SHEET, _CELL_STYLES = 0, 7, 19, 44, 47, 156, 617
_MERGED, _CELLS, _NUMBERS = 176, range(2, 12), (2, 5, 9)
_REPORT_ROWS = 5000


def scan_xlsb(archive: zipfile.ZipFile, progress: Progress) -> Scan:
    size = Size(sum(part.file_size for part in archive.infolist()))
    size.check()
    formats = _formats(small_part(archive, "xl/styles.bin"))
    sizes = [
        len(record)
        for part in archive.infolist()
        if part.filename.lower().endswith("sharedstrings.bin")
        for kind, record in _records(archive.read(part))
        if kind == _SHARED_TEXT
    ]
    parts, sheets = related_parts(archive, "workbook.bin"), {}
    for kind, record in _records(archive.read("xl/workbook.bin")):
        if kind == _SHEET:
            relation, end = _text(record, 8)
            sheets[_text(record, end)[0]] = parts[relation]
    found = {}
    for part, step in steps(sorted(set(sheets.values())), progress):
        found[part] = _details(archive.read(part), formats, sizes, size, step)
        size.end_sheet(stays_in_memory=False)
    return lambda sheet: found[sheets[sheet]]


def _details(
    sheet: bytes, formats: dict[int, str], sizes: list[int], size: Size, progress: Progress
) -> Details:
    """`sizes` are those of the shared texts."""
    details, row = Details(), 0
    for kind, record in _records(sheet):
        if kind == _ROW:
            (row,) = struct.unpack_from("<I", record)
            if row % _REPORT_ROWS == 0:
                progress(0.0)
        elif kind == _MERGED:
            top, bottom, left, right = struct.unpack_from("<4I", record)
            details.merged.append(((top, left), (bottom, right)))
        elif kind in _CELLS:
            column, style = struct.unpack_from("<II", record)
            text = sizes[struct.unpack_from("<I", record, 8)[0]] if kind == _SHARED_USE else 0
            size.add(row + 1, column + 1, 1, text)
            if kind in _NUMBERS and row < FORMAT_ROWS:
                details.format_uses[column][formats.get(style & 0xFFFFFF, "")] += 1
    return details


def _formats(styles: bytes) -> dict[int, str]:
    """The number format of each style."""
    codes, used = dict(BUILT_IN_FORMATS), list[int]()
    for kind, record in _records(styles):
        if kind == _FORMAT:
            codes[struct.unpack_from("<H", record)[0]] = _text(record, 2)[0]
        elif kind == _CELL_STYLES:
            used.clear()
        elif kind == _STYLE:
            used.append(struct.unpack_from("<H", record, 2)[0])
    return {style: codes.get(number, "") for style, number in enumerate(used)}


def _records(content: bytes) -> Iterator[tuple[int, bytes]]:
    place = 0
    while place < len(content):
        kind, place = _packed_number(content, place)
        length, place = _packed_number(content, place)
        yield kind, content[place : place + length]
        place += length


def _packed_number(content: bytes, start: int) -> tuple[int, int]:
    """Seven bits a byte, while the eighth is set. Also where the number ends."""
    number = 0
    for count, byte in enumerate(content[start : start + 4]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, start + count + 1
    raise ValueError("A record is cut off.")


def _text(record: bytes, start: int) -> tuple[str, int]:
    end = start + 4 + 2 * struct.unpack_from("<I", record, start)[0]
    return record[start + 4 : end].decode("utf-16-le"), end
