"""Parquet files, data frames and records as a grid. All but numbers becomes text."""

import datetime
import hashlib
import json
import math
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, Protocol, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core import limits
from bagging_core.engine.jobs import chunks, steps
from bagging_core.errors import InputError
from bagging_core.tables.columns.numbers import unmistakable
from bagging_core.tables.files.trimming import trim
from bagging_core.tables.options import Request
from bagging_core.tables.table import (
    EXACT_WHOLE_NUMBERS,
    FEW_ROWS,
    Cells,
    Grid,
    as_text,
    check_shape,
)
from bagging_core.wording import listed

_UUID_BYTES = 16
_PARQUET_STEPS = 10
_MIDNIGHT = " 00:00:00"
_PLAIN_TYPES = {float: pa.float64(), int: pa.int64(), str: pa.string()}
_PLAIN_DTYPES = (np.float64, np.int64, np.bool_, np.datetime64, str)
# Seconds from 1970 to the years 1700 and 2200. Beyond them, a zone's offset stays as it is there.
_ZONE_YEARS = -8_520_336_000, 7_258_118_400

# A value for each column's name, or a list of such.
Records: TypeAlias = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class ArrowTable(Protocol):
    """A table of Arrow, Polars, DuckDB and the like."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def is_frame(source: object) -> bool:
    """Whether it is a table in memory, and not a file."""
    return hasattr(source, "__arrow_c_stream__") or isinstance(source, Mapping | list | tuple)


def as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if isinstance(frame, Mapping | list | tuple):
        return pd.DataFrame(_record_columns(frame))
    return _as_arrow(frame).to_pandas(integer_object_nulls=True)


def read_frame(frame: Any) -> Grid:
    if isinstance(frame, Mapping | list | tuple):
        columns = _record_columns(frame)
        return Grid(list(map(str, columns)), list(map(_value_cells, columns.values())))
    if not isinstance(frame, pd.DataFrame):
        table = _as_arrow(frame)
        check_shape(*table.shape)
        return _arrow_grid(table, keep_all=False)
    check_shape(*frame.shape)
    if any(frame.index.names) or isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex):
        frame = frame.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, x)) if isinstance(x, tuple) else str(x) for x in list(frame)]
    if len(frame) > FEW_ROWS:
        return Grid(names, [_series_cells(series) for _, series in frame.items()])
    pairs = zip(frame.dtypes.tolist(), frame.to_numpy(object).T.tolist(), strict=True)
    cells = [
        _value_cells(values) if _is_plain(dtype) else _series_cells(frame.iloc[:, place])
        for place, (dtype, values) in enumerate(pairs)
    ]
    return Grid(names, cells)


def _is_plain(dtype: Any) -> bool:
    """Whether its values lose nothing as Python's own."""
    stored = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return stored.type in _PLAIN_DTYPES


def _record_columns(records: Records) -> dict[str, list[Any]]:
    """A record that lacks a name has no value there. A mapping of lists is taken as columns."""
    if isinstance(records, Mapping):
        if not all(map(pd.api.types.is_list_like, records.values())):
            return {name: [value] for name, value in records.items()}
        columns = {
            name: list(x.values() if isinstance(x, Mapping) else x) for name, x in records.items()
        }
        if len(set(map(len, columns.values()))) > 1:
            raise InputError("The given columns differ in length.")
        return columns
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError('Each row of a list must be a record, such as {"age": 40}.')
    names = dict.fromkeys(name for record in records for name in record)
    check_shape(len(records), len(names))
    return {name: [record.get(name) for record in records] for name in names}


def _value_cells(values: list[Any]) -> Cells:
    values = [None if x is pd.NA or x is pd.NaT else x for x in values]
    values = [None if type(x) is float and math.isnan(x) else x for x in values]
    values = [str(x) if type(x) in (bool, datetime.date) else x for x in values]
    if all(isinstance(x, datetime.datetime) and str(x)[10:] == _MIDNIGHT for x in values):
        values = [str(x)[:10] for x in values]
    kinds = set(map(type, values)) - {type(None)} or {str}
    if len(kinds) == 1 and (kind := _PLAIN_TYPES.get(kinds.pop())):
        with suppress(OverflowError):
            return pa.chunked_array([pa.array(values, kind, from_pandas=False)], kind)
    return _series_cells(pd.Series(values))


def frame_digest(grid: Grid) -> "hashlib._Hash":
    digest = hashlib.sha256(repr(grid.names).encode())
    if grid.n_rows <= FEW_ROWS:
        digest.update(repr([cells.to_pylist() for cells in grid.columns]).encode())
        return digest
    for cells in grid.columns:
        whole = pa.concat_arrays(cells.chunks) if cells.chunks else pa.array([], cells.type)
        digest.update(f"{whole.type} {len(whole)}".encode())
        digest.update(pa.record_batch([whole], names=[""]).serialize())
    return digest


def read_parquet(raw: bytes, request: Request) -> Grid:
    try:
        grid = _arrow_grid(_load_parquet(raw, request), keep_all=request.first is not None)
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError) as error:
        raise InputError("The Parquet file is truncated or damaged.") from error
    # A frame that was saved has no empty lines or totals to pass over.
    return grid if request.first else trim(grid, request)


def _as_arrow(frame: ArrowTable) -> pa.Table:
    try:
        return pa.table(frame)
    except (pa.ArrowException, TypeError) as error:
        raise InputError(
            f"The given {type(frame).__name__} is no table of named columns."
        ) from error


def _arrow_grid(table: pa.Table, keep_all: bool) -> Grid:
    """With `keep_all`, lists and binary data are written out as text."""
    grid, skipped = Grid([], []), []
    for field, stored in zip(table.schema, table.columns, strict=True):
        periods = _periods(field, stored)
        # A frame's unnamed index is its row numbers, which its CSV would not hold either.
        is_dated = periods is not None or pa.types.is_temporal(stored.type)
        if field.name.startswith("__index_level_") and not is_dated:
            continue
        cells = _arrow_cells(stored) if periods is None else periods
        if cells is None and keep_all:
            cells = _written_out(stored.to_pylist())
        if cells is None:
            skipped.append(field.name)
        else:
            grid.names = [*(grid.names or ()), field.name]
            grid.columns.append(cells)
    if skipped:
        grid.notes.append(f"Skipped {listed(skipped)}: lists and binary data cannot be used.")
    return grid


def _load_parquet(raw: bytes, request: Request) -> pa.Table:
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(pa.BufferReader(raw))
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(max(metadata.num_rows, sum(x.num_rows for x in groups)), metadata.num_columns)
    limits.UNPACKED_MB.check(sum(x.total_byte_size for x in groups) / 2**20, "The file")
    schema = metadata.schema.to_arrow_schema()
    nested = [field.name for field in schema if pa.types.is_nested(field.type)]
    if nested and request.first:
        n_values = sum(x.column(n).num_values for x in groups for n in range(x.num_columns))
        limits.CELLS.check(n_values, "The table")
        nested = []
    # Repeated texts stay packed until it is known how large they are unpacked.
    packed = [column.path for column in metadata.schema if column.physical_type == "BYTE_ARRAY"]
    file = pq.ParquetFile(
        pa.BufferReader(raw),
        metadata=metadata,
        read_dictionary=packed,
        # In nanoseconds, the year 9999 overflows.
        coerce_int96_timestamp_unit="us",
    )
    wanted = [name for name in schema.names if name not in nested] if nested else None
    spans = chunks(range(len(groups)), -(-len(groups) // _PARQUET_STEPS)) or [range(0)]
    table = pa.concat_tables(
        file.read_row_groups(span, wanted, use_threads=False)
        for span, _ in steps(spans, request.progress)
    )
    table.validate(full=True)
    limits.UNPACKED_MB.check(sum(map(_unpacked_bytes, table.columns)) / 2**20, "The file")
    for name in nested:
        table = table.append_column(name, pa.nulls(len(table), pa.list_(pa.null())))
    return table


def _unpacked_bytes(cells: Cells) -> int:
    if pa.types.is_struct(cells.type):
        return sum(map(_unpacked_bytes, cells.flatten()))
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
        return _unpacked_bytes(pc.list_flatten(cells))
    if not pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type.value_type):
        return int(cells.nbytes)
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in cells.chunks)
    return sum(pc.sum(size).as_py() or 0 for size in sizes)


def _periods(field: pa.Field, cells: Cells) -> Cells | None:
    """pandas stores quarters, months and weeks as a count since 1970, with a note of the step."""
    about = field.metadata or {}
    # Arrow knows the type only once pandas has had cause to tell it.
    if getattr(field.type, "extension_name", "") == "pandas.period":
        step = field.type.freq
    elif about.get(b"ARROW:extension:name") == b"pandas.period":
        step = json.loads(about[b"ARROW:extension:metadata"])["freq"]
    else:
        return None
    counts = cells.cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return _series_cells(pd.Series(pd.PeriodIndex.from_ordinals(counts, freq=step)))


def _series_cells(series: pd.Series) -> Cells:
    cells = None
    if series.dtype != object and not isinstance(series.dtype, pd.PeriodDtype):
        with suppress(pa.ArrowException, TypeError):
            cells = _arrow_cells(pa.chunked_array([pa.array(series, from_pandas=True)]))
    if cells is None:
        cells = _written_out(series.astype(object).where(series.notna(), None).tolist())
    return cells


def _written_out(values: list[Any]) -> Cells:
    def text(value: Any) -> str:
        if isinstance(value, bytes):
            return str(uuid.UUID(bytes=value)) if len(value) == _UUID_BYTES else value.hex()
        return unmistakable(str(value)) if isinstance(value, float | Decimal) else str(value)

    texts = [value if value is None or type(value) is str else text(value) for value in values]
    return pa.chunked_array([pa.array(texts, pa.string())])


def _arrow_cells(cells: Cells) -> Cells | None:
    """None for what has no text."""
    if pa.types.is_dictionary(cells.type):
        # Arrow cannot pick from the string views that Polars uses.
        is_view = pa.types.is_string_view(cells.type.value_type)
        kind = pa.string() if is_view else cells.type.value_type
        cells = pa.chunked_array(
            [x.dictionary.cast(kind).take(x.indices) for x in cells.chunks], kind
        )
    if pa.types.is_integer(cells.type):
        return cells
    if cells.type in (pa.uuid(), pa.binary(_UUID_BYTES)):
        return _written_out(cells.to_pylist())
    if pa.types.is_decimal(cells.type):
        numbers = cells.cast(pa.string()).cast(pa.float64())
        # Codes of more digits than a float keeps stay text.
        is_exact = not pc.any(pc.greater_equal(pc.abs(numbers), EXACT_WHOLE_NUMBERS)).as_py()
        return numbers if is_exact else _written_out(cells.to_pylist())
    if pa.types.is_floating(cells.type):
        # 0.1 in single precision is written as 0.1, and not as the 0.10000000149 that it is.
        cells = cells if cells.type == pa.float64() else cells.cast(pa.string()).cast(pa.float64())
        is_nan = pc.is_nan(cells)
        return pc.if_else(is_nan, None, cells) if pc.any(is_nan).as_py() else cells
    if pa.types.is_boolean(cells.type):
        return pc.if_else(cells, "True", "False")
    if pa.types.is_duration(cells.type):
        seconds = pc.divide(
            cells.cast(pa.duration("us"), safe=False)
            .cast(pa.int64())
            .cast(pa.float64(), safe=False),
            1e6,
        )
        texts = pc.replace_substring_regex(as_text(seconds), r"\.\d{3}$", r"\00")
        return pc.binary_join_element_wise(texts, "s", " ")
    try:
        is_zoned = pa.types.is_timestamp(cells.type) and cells.type.tz is not None
        texts = _zoned_times(cells) if is_zoned else cells.cast(pa.string())
    except pa.ArrowException:
        return None
    if pa.types.is_timestamp(cells.type) or pa.types.is_time(cells.type):
        texts = pc.replace_substring_regex(texts, r"\.0+($|[-+Z])", r"\1")
        if pc.all(pc.ends_with(texts, _MIDNIGHT)).as_py():
            texts = pc.utf8_slice_codeunits(texts, 0, -len(_MIDNIGHT))
    return texts


def _zoned_times(cells: Cells) -> Cells:
    """Local times with their offsets. Arrow knows only the zones that the system has installed."""
    utc = cells.cast(pa.timestamp(cells.type.unit))
    seconds = utc.cast(pa.timestamp("s"), safe=False).cast(pa.int64()).fill_null(0).to_numpy()
    index, seconds = pd.factorize(seconds.clip(*_ZONE_YEARS))
    try:
        local = pa.array(seconds, pa.timestamp("s", cells.type.tz)).to_pandas().dt.tz_localize(None)
        minutes = (local.to_numpy("M8[s]").view("int64") - seconds)[index] // 60
    except (LookupError, ValueError):
        # Of a zone that nobody knows, the moments are still right.
        minutes = np.zeros(len(cells), "int64")
    index, offsets = pd.factorize(minutes)
    labels = [f"{'-' if x < 0 else '+'}{abs(x) // 60:02}{abs(x) % 60:02}" for x in offsets]
    endings = pa.array(labels, pa.string()).take(index) if cells.type.tz != "UTC" else "Z"
    clocks = pc.add(utc, pa.array(60 * minutes, pa.duration("s")))
    return pc.binary_join_element_wise(clocks.cast(pa.string()), endings, "")
