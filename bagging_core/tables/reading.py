"""A file or a frame as a table of text."""

import hashlib
import io
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.tables.options import ReadOptions
from bagging_core.tables.table import Table

Source = bytes | str | Path | pd.DataFrame
AUTOMATIC = ReadOptions()


def read_table(source: Source, name: str = "", options: ReadOptions = AUTOMATIC) -> Table:
    if isinstance(source, pd.DataFrame):
        source = source.to_csv(index=False).encode()
    elif not isinstance(source, bytes):
        name, source = name or Path(source).name, Path(source).read_bytes()
    limits.FILE_MB.check(len(source) / 2**20, "The file")
    try:
        frame = pd.read_csv(
            io.BytesIO(source), sep=None, engine="python", dtype=str, keep_default_na=False
        )
    except ValueError as error:
        raise InputError(f"The file cannot be read as a table: {error}") from error
    digest = hashlib.sha256(source + repr(options).encode()).hexdigest()
    texts = pa.Table.from_pandas(frame).columns
    return Table(name or "Your table", digest, tuple(frame.columns), tuple(texts), options)
