"""An xlsx workbook's size, number formats, merged cells and formulas without values."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from bagging_core.engine.jobs import Progress, steps
from bagging_core.tables.files.workbooks.scan import (
    BUILT_IN_FORMATS,
    FORMAT_ROWS,
    Details,
    Scan,
    Size,
    elements,
    related_parts,
    small_part,
)

_BLOCK_BYTES = 2**22
_TAG = rb"<(?:\w{1,20}:)?"
_FILLED_CELL = re.compile(
    _TAG + rb"""c(?:\s(?:[^<>]*?\s)??r\s*=\s*["']([A-Za-z]+)(\d+)["'])?(?:["'\s][^<>]*+)?(?<!/)>"""
)
_ROW = re.compile(_TAG + rb"""row\b(?:[^<>]*?\sr\s*=\s*["'](\d+))?""")
_SHARED_TEXT = re.compile(_TAG + rb"si\b")
_SHARED_USE = re.compile(rb"""t=["']s["'][^<>]*>\s*""" + _TAG + rb"v>(\d{1,9})<")
# A filled cell's column, row, and all its attributes.
_CELL = _TAG + rb"""c\s(?=[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9}))([^<>]*+)(?<!/)>\s*"""
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,9}):([A-Z]{1,3})(\d{1,9})""")
_STYLE = re.compile(rb"""\bs=["'](\d{1,9})""")
_NO_NUMBER = re.compile(rb"""\bt=["'](?!n["'])""")
_FORMULA = re.compile(
    _CELL + _TAG + rb"f\b[^<>]*+(?:(?<=/)>|>[^<]*+<[^<>]*>)\s*(?:" + _TAG + rb"v>([^<]*+))?"
)


def scan_xlsx(archive: zipfile.ZipFile, progress: Progress) -> Scan:
    parts = archive.infolist()
    size = Size(sum(part.file_size for part in parts))
    size.check()
    shared = [part for part in parts if part.filename.lower().endswith("sharedstrings.xml")]
    sizes = np.array(
        [len(x) for part in shared for x in _SHARED_TEXT.split(archive.read(part))[1:]]
    )
    merged: dict[str, list[tuple[bytes, ...]]] = defaultdict(list)
    has_formulas: set[str] = set()
    # Reading each part to its end also proves the size that it claims.
    for part, step in steps(parts, progress):
        for count, block in enumerate(_blocks(archive, part), 1):
            _measure(block, size)
            merged[part.filename] += _MERGED.findall(block) if b"mergeCell" in block else ()
            if b"f>" in block or b"<f " in block:
                has_formulas.add(part.filename)
            if len(sizes) and sizes.max() > 200:
                uses = np.array(_SHARED_USE.findall(block), dtype=np.intp)
                size.n_bytes += sizes[uses[uses < len(sizes)]].sum()
            size.check()
            step(min(count * _BLOCK_BYTES / (part.file_size + 1), 1))
        size.end_sheet(stays_in_memory=False)
    return partial(_details, archive, merged, has_formulas)


def _blocks(archive: zipfile.ZipFile, part: str | zipfile.ZipInfo) -> Iterator[bytes]:
    """The part in pieces that end with a row, where it has rows."""
    with archive.open(part) as stream:
        rest = b""
        while block := stream.read(_BLOCK_BYTES):
            block = rest + block
            end = block.rfind(b"row>") + 4 if b"row>" in block else block.rfind(b">") + 1
            end = end if len(block) - end < 4 * _BLOCK_BYTES else len(block)
            yield block[:end]
            rest = block[end:]
        yield rest


def _measure(block: bytes, size: Size) -> None:
    cells = _FILLED_CELL.findall(block)
    if not cells:
        return
    letters, rows = map(set, zip(*cells, strict=True))
    size.add(max(int(row[:12] or 0) for row in rows), max(map(_column_number, letters)), len(cells))
    if b"" in rows:
        # Cells without an address follow each other.
        pieces = _ROW.split(block)
        for number in pieces[1::2]:
            size.n_rows = max(size.n_rows, int(number[:12])) if number else size.n_rows + 1
        size.add(0, max(len(_FILLED_CELL.findall(x)) for x in pieces[::2]), 0)


def _details(
    archive: zipfile.ZipFile,
    merged: dict[str, list[tuple[bytes, ...]]],
    has_formulas: set[str],
    sheet: str,
) -> Details:
    details, workbook = Details(), small_part(archive, "xl/workbook.xml")
    parts = related_parts(archive, "workbook.xml")
    entries = (x for x in elements(workbook, "sheets/sheet") if x.get("name") == sheet)
    found = (parts.get(value) for x in entries for key, value in x.items() if key.endswith("}id"))
    if (part := next(found, None)) not in archive.NameToInfo or part is None:
        return details

    details.merged = [
        ((int(top) - 1, _column_number(left) - 1), (int(bottom) - 1, _column_number(right) - 1))
        for left, top, right, bottom in merged[part]
    ]
    formats = _formats(small_part(archive, "xl/styles.xml"))
    for cell in re.finditer(_CELL, next(_blocks(archive, part))):
        letters, row, attributes = cell.groups()
        if int(row) > FORMAT_ROWS:
            break
        if not _NO_NUMBER.search(attributes):
            style = _STYLE.search(attributes)
            code = formats.get(int(style[1]) if style else 0, "")
            details.format_uses[_column_number(letters) - 1][code] += 1

    # Some programs write 0 for every formula, and ask the spreadsheet to work them out.
    asks = any(x.get("fullCalcOnLoad") in ("1", "true") for x in elements(workbook, "calcPr"))
    details.uncalculated = _uncalculated(archive, part, asks) if part in has_formulas else {}
    return details


def _formats(styles: bytes) -> dict[int, str]:
    """The number format of each style."""
    own = elements(styles, "numFmts/numFmt")
    codes = BUILT_IN_FORMATS | {int(x.get("numFmtId", 0)): x.get("formatCode", "") for x in own}
    used = (int(x.get("numFmtId", 0)) for x in elements(styles, "cellXfs/xf"))
    return {style: codes.get(number, "") for style, number in enumerate(used)}


def _uncalculated(archive: zipfile.ZipFile, part: str, may_be_zeros: bool) -> dict[int, set[int]]:
    rows: dict[bytes | None, dict[int, set[int]]] = {x: defaultdict(set) for x in (None, b"0")}
    column_of = cache(_column_number)
    for block in _blocks(archive, part):
        for formula in _FORMULA.finditer(block):
            letters, row, attributes, value = formula.groups()
            # A formula's empty text is a value.
            if not value and not re.search(rb"""\bt=["']str""", attributes):
                rows[None][column_of(letters) - 1].add(int(row) - 1)
            elif may_be_zeros := may_be_zeros and value == b"0":
                rows[b"0"][column_of(letters) - 1].add(int(row) - 1)
    return dict(rows[b"0"] if may_be_zeros and not rows[None] else rows[None])


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters[:8].upper():
        number = number * 26 + letter - ord("A") + 1
    return number
