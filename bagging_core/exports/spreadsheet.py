"""A user's rows with columns of ours, saved as their file was."""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import PurePath
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.engine.jobs import Progress, chunks, silent, steps
from bagging_core.errors import InputError
from bagging_core.exports.xlsx import Batch, write_xlsx
from bagging_core.tables.columns.numbers import without_float_noise
from bagging_core.tables.options import Decimal
from bagging_core.tables.table import Cells, Dialect, Original, Table, as_text

BATCH_CELLS = 400_000
_TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt")
_OTHER_SUFFIXES = (".xls", ".xlsb", ".xlsm", ".ods", ".parquet")

# A spreadsheet splits by its own locale's separator, and then overlooks the file's quotes too.
_BREAKS = r",;\t|\r\n"
_SIGNS = "=+\\-@\uff1d\uff0b\uff0d\uff20"
# A signed number as people write it, or a lone dash for "missing". Neither runs as a formula.
_HARMLESS = (
    r" {0,40}(?:-+|[+\-] ?[$€£¥]? ?[.,]?\d[\d.,' ]{0,60}(?:[eE][+\-]?\d+)? ?"
    r"(?:[%$€£¥]|°?[A-Za-z]{1,3})?) {0,40}"
)
# Nor does a list of numbers, such as a latitude and a longitude.
_LIST = r"(?: ?[+\-]?[\d.]{1,30}+[,;]){1,30}+ ?[+\-]?[\d.]++"
_SUSPECT = rf"^[\t\r]|(?:^|[{_BREAKS}])[\s\"]*[{_SIGNS}]"
_FORMULA = re.compile(
    rf"^(?=[\t\r])|(?:^|(?<=[{_BREAKS}]))(?=[ \"\f\v]*+[{_SIGNS}])(?!(?:{_HARMLESS}|{_LIST})\Z)"
)


def check_table_name(name: str | PurePath) -> None:
    if (suffix := PurePath(name).suffix.lower()) in _OTHER_SUFFIXES:
        raise InputError(f"{name} cannot be written as {suffix}. End its name in .csv or .xlsx.")


def suffix_for(table: Table, name: str | PurePath = "") -> str:
    """That of xlsx or CSV: as the output's name says, and else as the table was saved."""
    suffix = PurePath(name).suffix.lower()
    is_workbook = table.sheet is not None and suffix not in _TEXT_SUFFIXES
    return ".xlsx" if is_workbook or suffix == ".xlsx" else ".csv"


def write_rows(
    stream: IO[bytes],
    table: Table,
    added: Iterable[pd.DataFrame],
    name: str | PurePath = "",
    progress: Progress = silent,
) -> None:
    """Every row of the table's file, with more columns. `name` is the output's.

    `added` gives these for the table's rows of data, in order and in one or more batches of any
    size. Each is written before the next is asked for, so the names and the first batch
    decide whether the file's encoding will do.
    """
    original = table.original or Original(table.contents, np.arange(table.n_rows))
    first = next(added := map(_with_plain_minus, added))
    upper, *lower = table.header or [table.columns]
    header = [[*upper, *first.columns], *([*row, *[""] * first.shape[1]] for row in lower)]
    batches = _batches(original, chain([first], added), progress)
    if suffix_for(table, name) == ".xlsx":
        decimal = _decimal_in_text(table) if table.dialect else None
        write_xlsx(stream, header, batches, original, table.sheet, decimal)
    else:
        texts = (batch.columns for batch in batches)
        dialect = _dialect(table.dialect, header, [*original.contents, *_columns(first)])
        _write_delimited(stream, header, texts, dialect, _decimal_in_text(table))


def rows_as_bytes(table: Table, added: pd.DataFrame, progress: Progress = silent) -> bytes:
    write_rows(stream := io.BytesIO(), table, [added], progress=progress)
    return stream.getvalue()


def writing_bytes(table: Table, added: pd.DataFrame, is_sorted: bool = False) -> int:
    """The memory that `rows_as_bytes` needs: a batch, the file, and any sorted copy of the rows."""
    n_cells = table.n_rows * (len(table.columns) + added.shape[1])
    held = sum(cells.nbytes for cells in table.contents) + 2 * added.memory_usage().sum()
    return int(100 * min(n_cells, BATCH_CELLS) + (1.5 + is_sorted) * held)


def to_csv(frame: pd.DataFrame, like: Table | None = None, progress: Progress = silent) -> bytes:
    """The frame without its index, in the dialect of the file that its cells come from."""
    header, columns = [list(map(str, frame.columns))], _columns(frame)
    spans = chunks(range(len(frame)), BATCH_CELLS // len(columns))
    batches = (
        [cells[span.start : span.stop] for cells in columns]
        for span, _ in steps(list(spans), progress)
    )
    dialect = _dialect(like.dialect if like else None, header, columns)
    decimal = _decimal_in_text(like) if like else "."
    _write_delimited(stream := io.BytesIO(), header, batches, dialect, decimal)
    return stream.getvalue()


def _with_plain_minus(added: pd.DataFrame) -> pd.DataFrame:
    """Our sentences write −3, which few encodings hold. A class with that sign keeps its name."""
    if "−" in "".join(added.columns):
        return added
    texts = {name: x for name, x in added.items() if isinstance(x.dtype, pd.StringDtype)}
    return added.assign(
        **{k: x.str.replace(r" −(\d)", r" -\1", regex=True) for k, x in texts.items()}
    )


def _batches(
    original: Original, added: Iterable[pd.DataFrame], progress: Progress
) -> Iterator[Batch]:
    n_rows, n_done, start = len(original.contents[0]), 0, 0
    for frame in added:
        size = BATCH_CELLS // (len(original.contents) + frame.shape[1])
        for span in chunks(range(len(frame)), size):
            places = original.rows[n_done : (n_done := n_done + len(span))]
            stop = original.rows[n_done] if n_done < len(original.rows) else n_rows
            # Rows without data get nothing added.
            picks = np.full(stop - start, -1)
            picks[places - start] = np.arange(len(span))
            ours = _columns(frame.iloc[span.start : span.stop])
            own = [cells[start:stop] for cells in original.contents]
            yield Batch(
                range(start, stop), own + [x.take(pa.array(picks, mask=picks < 0)) for x in ours]
            )
            progress((start := stop) / n_rows)


def _columns(frame: pd.DataFrame) -> list[Cells]:
    columns = []
    for _, series in frame.items():
        if pd.api.types.is_float_dtype(series):
            values = pa.array(without_float_noise(series.to_numpy(float)), from_pandas=True)
        else:
            is_whole = pd.api.types.is_integer_dtype(series)
            values = (
                pa.array(series) if is_whole else pa.array(series.astype("str")).cast(pa.string())
            )
        columns.append(
            pa.chunked_array(values if isinstance(values, pa.ChunkedArray) else [values])
        )
    return columns


def _decimal_in_text(table: Table) -> Decimal:
    """Where no number shows it, semicolons suggest that the comma is taken."""
    if table.dialect is None:
        return "."
    return table.decimal or table.dialect.likely_decimal or ("," if table.delimiter == ";" else ".")


def _dialect(saved: Dialect | None, header: list[list[str]], columns: Iterable[Cells]) -> Dialect:
    """As the file was saved, if its encoding can hold all the text."""
    dialect = saved or Dialect()
    if dialect.encoding.startswith("utf") and dialect.has_mark is not None:
        return dialect
    names = pa.chunked_array(header, pa.string())
    texts = [cells for cells in (names, *columns) if cells.type == pa.string()]
    if dialect.has_mark is None:
        # Excel needs the mark to read anything but ASCII as UTF-8.
        is_plain = all(pc.all(pc.string_is_ascii(x), min_count=0).as_py() for x in texts)
        return replace(dialect, has_mark=not is_plain)
    for cells in texts:
        text = "".join(cells.filter(pc.invert(pc.string_is_ascii(cells))).unique().to_pylist())
        if text.encode(dialect.encoding, "ignore").decode(dialect.encoding) != text:
            return replace(dialect, encoding="utf-8", has_mark=True)
    return dialect


def _write_delimited(
    stream: IO[bytes],
    header: list[list[str]],
    batches: Iterable[list[Cells]],
    dialect: Dialect,
    decimal: Decimal,
) -> None:
    """No cell runs as a formula, whatever a spreadsheet splits by. `decimal` is for numbers."""
    delimiter = dialect.delimiter or ("," if decimal == "." else ";")
    start = "\ufeff" if dialect.has_mark else ""
    start += f"sep={delimiter}{dialect.line_end}" if dialect.is_declared else ""
    stream.write(start.encode(dialect.encoding))
    names = [pa.chunked_array([cells], pa.string()) for cells in zip(*header, strict=True)]
    for columns in chain([names], batches):
        texts = [_quoted(_text(cells, decimal), delimiter) for cells in columns]
        lines = pc.binary_join_element_wise(*texts, delimiter).to_pylist()
        stream.write(
            dialect.line_end.join([*lines, ""]).encode(dialect.encoding, "backslashreplace")
        )


def _text(cells: Cells, decimal: Decimal) -> Cells:
    if cells.type != pa.string():
        return pc.replace_substring(as_text(cells), ".", decimal).fill_null("")
    texts = cells.fill_null("").combine_chunks()
    is_suspect = pc.and_not(
        pc.match_substring_regex(texts, _SUSPECT), pc.match_substring_regex(texts, f"^{_HARMLESS}$")
    )
    guarded = [_FORMULA.sub("'", text) for text in texts.filter(is_suspect).to_pylist()]
    return pc.replace_with_mask(texts, is_suspect, pa.array(guarded, pa.string()))


def _quoted(texts: Cells, delimiter: str) -> Cells:
    # In another locale, -1 and the next cell's 2+CALL(...) would join to one formula.
    pattern = rf'[\x{ord(delimiter):02x}"\r\n|(]' + ("|^$" if delimiter == " " else "")
    needs_quotes = pc.match_substring_regex(texts, pattern)
    if not pc.any(needs_quotes).as_py():
        return texts
    inside = pc.replace_substring(texts, '"', '""')
    return pc.if_else(needs_quotes, pc.binary_join_element_wise('"', inside, '"', ""), texts)
