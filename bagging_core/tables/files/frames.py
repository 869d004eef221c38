"""Parquet files and data frames as a grid. Numbers stay numbers; all else becomes text."""

import hashlib
from contextlib import suppress

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables.table import Cells, Grid, check_shape
from bagging_core.wording import listed


def read_frame(frame: pd.DataFrame) -> Grid:
    check_shape(*frame.shape)
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in frame.columns]
    return Grid(names, [_series_cells(series) for _, series in frame.items()])


def frame_digest(grid: Grid) -> "hashlib._Hash":
    digest = hashlib.sha256(repr(grid.names).encode())
    for cells in grid.columns:
        whole = pa.concat_arrays(cells.chunks) if cells.chunks else pa.array([], cells.type)
        digest.update(f"{whole.type} {len(whole)}".encode())
        digest.update(pa.record_batch([whole], names=[""]).serialize())
    return digest


def read_parquet(raw: bytes) -> Grid:
    try:
        table = _load_parquet(raw)
        # A frame's unnamed index is its row numbers, which its CSV would not hold either.
        columns = [
            (name, _arrow_cells(cells))
            for name, cells in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_") or pa.types.is_temporal(cells.type)
        ]
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError("The Parquet file is truncated or damaged.") from error
    usable = [(name, cells) for name, cells in columns if cells is not None]
    grid = Grid([name for name, _ in usable], [cells for _, cells in usable])
    if skipped := [name for name, cells in columns if cells is None]:
        grid.notes.append(f"Skipped {listed(skipped)}: lists and binary data cannot be used.")
    return grid


def _load_parquet(raw: bytes) -> pa.Table:
    metadata = pq.read_metadata(pa.BufferReader(raw))
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(max(metadata.num_rows, sum(x.num_rows for x in groups)), metadata.num_columns)
    limits.UNPACKED_MB.check(sum(x.total_byte_size for x in groups) / 2**20, "The file")
    schema = metadata.schema.to_arrow_schema()
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    # Repeated texts stay packed until it is known how large they are unpacked.
    packed = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(pa.BufferReader(raw), metadata=metadata, read_dictionary=packed)
    table = file.read(None if len(flat) == len(schema) else flat, use_threads=False)
    table.validate(full=True)
    limits.UNPACKED_MB.check(sum(map(_unpacked_bytes, table.columns)) / 2**20, "The file")
    for field in schema:
        if pa.types.is_nested(field.type):
            table = table.append_column(field.name, pa.nulls(len(table), pa.list_(pa.null())))
    return table


def _unpacked_bytes(cells: Cells) -> int:
    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return int(cells.nbytes)
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(size).as_py() or 0 for size in sizes)


def _series_cells(series: pd.Series) -> Cells:
    cells = None
    if series.dtype != object and not isinstance(series.dtype, pd.PeriodDtype):
        with suppress(pa.ArrowException, TypeError):
            cells = _arrow_cells(pa.chunked_array([pa.array(series, from_pandas=True)]))
    if cells is None:
        texts = series.astype(object).map(str).where(series.notna(), None)
        cells = pa.chunked_array([pa.array(texts, pa.string(), from_pandas=True)])
    return cells


def _arrow_cells(cells: Cells) -> Cells | None:
    """None for what has no text."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(cells.type.value_type)
    if pa.types.is_integer(cells.type):
        return cells
    if pa.types.is_floating(cells.type):
        # 0.1 in single precision is written as 0.1, and not as the 0.10000000149 that it is.
        cells = cells if cells.type == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
        is_nan = pc.is_nan(cells)
        return pc.if_else(is_nan, None, cells) if pc.any(is_nan).as_py() else cells
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_duration(cells.type):
        return pc.divide(cells.cast(pa.duration("us"), safe=False).cast(pa.int64()), 1e6)
    try:
        texts = cells.cast(pa.string())
    except pa.ArrowException:
        return None
    if pa.types.is_timestamp(cells.type) or pa.types.is_time(cells.type):
        texts = pc.replace_substring_regex(texts, r"\.0+($|[-+Z])", r"\1")
        if pc.all(pc.ends_with(texts, " 00:00:00")).as_py():
            texts = pc.utf8_slice_codeunits(texts, 0, -len(" 00:00:00"))
    return texts
