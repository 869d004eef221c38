"""An xls workbook's size, number formats and merged cells."""

import io

import numpy as np
import xlrd
import xlrd.compdoc

from bagging_core.engine.jobs import Progress, steps
from bagging_core.errors import InputError
from bagging_core.tables.files.workbooks.scan import (
    BUILT_IN_FORMATS,
    FORMAT_ROWS,
    Details,
    Scan,
    Size,
)
from bagging_core.tables.number_formats import LOCAL_DATES


def scan_xls(raw: bytes, progress: Progress) -> Scan:
    try:
        container = xlrd.compdoc.CompDoc(raw, io.StringIO(), ignore_workbook_corruption=True)
        if _runs_in_a_circle(container.SAT) or _runs_in_a_circle(container.SSAT):
            raise ValueError("A reader would follow the file's sectors for ever.")
        book = xlrd.open_workbook(
            file_contents=raw,
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
        )
        size = Size()
        found = {
            name: _details(book, name, size) for name, _ in steps(book.sheet_names(), progress)
        }
    except (InputError, MemoryError):
        raise
    except Exception as error:
        # xlrd meets damage with whatever exception the next line happens to raise.
        raise ValueError(error) from error
    return lambda sheet: found.get(sheet, Details())


def _runs_in_a_circle(following: list[int]) -> bool:
    """Each sector names the next one, or a negative number at a chain's end."""
    end = len(following)
    places = np.array([*following, end], dtype=np.int64)
    places[(places < 0) | (places > end)] = end
    for _ in range(end.bit_length()):
        places = places[places]
    return bool((places != end).any())


def _details(book: xlrd.Book, name: str, size: Size) -> Details:
    sheet, details = book.sheet_by_name(name), Details()
    for row in range(sheet.nrows):
        values = sheet.row_values(row)
        if filled := [column for column, value in enumerate(values) if value != ""]:
            n_bytes = sum(len(value) for value in values if isinstance(value, str))
            size.add(row + 1, filled[-1] + 1, len(filled), n_bytes)
        for column in filled if row < FORMAT_ROWS else ():
            if sheet.cell_type(row, column) in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                key = book.xf_list[sheet.cell_xf_index(row, column)].format_key
                is_local = key in LOCAL_DATES.values()
                code = BUILT_IN_FORMATS[key] if is_local else book.format_map[key].format_str
                details.format_uses[column][code or ""] += 1
    details.merged = [
        ((top, left), (end - 1, right - 1)) for top, end, left, right in sheet.merged_cells
    ]
    size.end_sheet(stays_in_memory=True)
    book.unload_sheet(name)
    return details
