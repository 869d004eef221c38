"""The memory that reading a table adds at its peak, in bytes, judged before it is read.

The factors are fitted, a little high, to the peaks that `python -m benchmarks memory` measures.
"""

import contextlib
import io
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

from bagging_core.tables.table import Table

SAMPLE_BYTES, LIBRARY_BYTES = 2**18, 24 * 2**20


def reading_bytes(content: bytes, cell_bytes: float = 0) -> int:
    """`cell_bytes` is what the caller goes on to need for each cell."""
    nbytes, n_cells = _reader_and_cells(content)
    return int(min(LIBRARY_BYTES, 8 * len(content)) + nbytes + cell_bytes * n_cells)


def typing_bytes(table: Table) -> int:
    """The columns as numbers, and the work on the one with the most text."""
    widest = max(cells.nbytes for cells in table.contents)
    return (19 * table.n_rows + 2_000) * len(table.columns) + 13 * widest


def _reader_and_cells(content: bytes) -> tuple[float, float]:
    """The bytes, and about how many cells there are. A damaged file is refused on sight."""
    with contextlib.suppress(zipfile.BadZipFile, pa.ArrowException, OSError, ValueError):
        if content.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            # A binary sheet takes half the room of one in XML.
            size = sum(x.file_size * (1 + x.filename.endswith(".bin")) for x in members)
            return 3 * size, size / 30
        if content.startswith(b"PAR1"):
            metadata = pq.read_metadata(pa.BufferReader(content))
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            n_cells = metadata.num_rows * metadata.num_columns
            return 1.5 * sum(x.total_byte_size for x in groups) + 11 * n_cells, n_cells
    if content.startswith(b"\xd0\xcf"):
        return 15 * len(content), len(content) / 6
    sample = content[len(content) // 2 : len(content) // 2 + SAMPLE_BYTES]
    n_lines = max(sample.count(b"\n"), sample.count(b"\r"), 1)
    n_marks = max(map(sample.count, b",;\t|")) or sample.count(b" ")
    n_cells = (n_marks + n_lines) * len(content) / max(len(sample), 1)
    # Text in another encoding is first decoded and encoded as a whole.
    copies = 1.7 if sample.isascii() and b"\0" not in sample else 4.5
    return copies * len(content) + 5 * n_cells + 6_000 * n_marks / n_lines, n_cells
