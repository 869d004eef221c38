"""How much memory a piece of work is expected to add at its peak, judged by its arguments.

The factors are fitted, a little high, to the peaks that `python -m benchmarks memory` measures. An
argument says what its settings cannot with `is_mix` or `fits_at_once`.
"""

import contextlib
import io
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import fields, is_dataclass
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.verdict import improve
from bagging_core.audit.preparing import Prepared
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.sampling import resolve_size
from bagging_core.evaluation.holdout import MAX_LIVE_ROWS
from bagging_core.models.mix.effort import PASSES
from bagging_core.models.plan import LARGE_TABLE_LEAF, MAX_BAG
from bagging_core.models.preparation import MAX_ADDED_CELLS, MAX_ONE_HOT
from bagging_core.models.recipe import Recipe
from bagging_core.tables import Table
from bagging_core.ui.server.cache import MB

# What any work may need, and what the blocks of cells that it works through come to at most.
LEAST_BYTES, BLOCK_BYTES = 2 * MB, 128 * MB
# No lesson trains on more rows. Of a larger table, it takes MAX_LIVE_ROWS.
LESSON_ROWS = 50_000
# How far into an argument its tables and settings are looked for.
DEPTH = 3
SAMPLE_BYTES = 2**18


def estimate(function: Callable[..., Any], args: tuple[Any, ...], may_train: bool) -> int:
    found = [part for arg in args for part in _parts(arg, DEPTH)]

    def each(kind: type) -> list[Any]:
        return [part for part in found if isinstance(part, kind)]

    data = max(each(Dataset), key=lambda own: own.X.size, default=None)
    nbytes: float = LEAST_BYTES
    for arg in args:
        if hasattr(arg, "content") and getattr(arg, "table", None) is None:
            reading, n_cells = _reading(arg.content)
            # With a model beside it, the file's rows are also predicted.
            nbytes += reading + 32 * n_cells * (len(args) > 1)
    if data is None:
        return int(nbytes + max(map(_preparing, each(Table)), default=0))
    is_whole = bool(each(Prepared))
    n_rows = data.n_rows if is_whole or data.n_rows <= LESSON_ROWS else MAX_LIVE_ROWS
    nbytes += _scoring(data, n_rows)
    analysis = next(iter(each(Analysis)), None)
    if function is improve:
        return int(nbytes + _mixing(data) * PASSES[args[0].setup.effort or "normal"])
    if any(getattr(arg, "is_mix", False) for arg in args):
        return int(nbytes + _mixing(data))
    if may_train and not (analysis and analysis.kinds):
        at_once = max((getattr(arg, "fits_at_once", 1) for arg in args), default=1)
        nbytes += at_once * max((_training(x, data, n_rows) for x in each(Recipe)), default=0)
    if may_train and is_whole and analysis is None:
        # The verdict copies each fold's rows, and keeps the outputs of several models.
        nbytes += 2 * data.X.nbytes + 2 * _output_bytes(data, n_rows)
    return int(nbytes)


def _parts(value: Any, depth: int) -> Iterator[Any]:
    yield value
    if depth and not isinstance(value, Dataset | Table | Recipe):
        inner = value[:8] if isinstance(value, tuple) else ()
        if is_dataclass(value):
            inner = tuple(getattr(value, field.name) for field in fields(value))
        for part in inner:
            yield from _parts(part, depth - 1)


def _reading(content: bytes) -> tuple[float, float]:
    """The bytes, and about how many cells the file has. A damaged one is refused on sight."""
    libraries = min(24 * MB, 8 * len(content))
    with contextlib.suppress(zipfile.BadZipFile, pa.ArrowException, OSError, ValueError):
        if content.startswith(b"PK"):
            members = zipfile.ZipFile(io.BytesIO(content)).infolist()
            # A binary sheet takes half the room of one in XML.
            size = sum(x.file_size * (1 + x.filename.endswith(".bin")) for x in members)
            return libraries + 3 * size, size / 30
        if content.startswith(b"PAR1"):
            metadata = pq.read_metadata(pa.BufferReader(content))
            groups = map(metadata.row_group, range(metadata.num_row_groups))
            n_cells = metadata.num_rows * metadata.num_columns
            return libraries + 1.5 * sum(x.total_byte_size for x in groups) + 10 * n_cells, n_cells
    if content.startswith(b"\xd0\xcf"):
        return libraries + 15 * len(content), len(content) / 6
    sample = content[len(content) // 2 : len(content) // 2 + SAMPLE_BYTES]
    n_lines = max(sample.count(b"\n"), sample.count(b"\r"), 1)
    n_marks = max(map(sample.count, b",;\t|")) or sample.count(b" ")
    n_cells = (n_marks + n_lines) * len(content) / max(len(sample), 1)
    # Text in another encoding is first decoded and encoded as a whole.
    copies = 1.7 if sample.isascii() and b"\0" not in sample else 4.5
    return libraries + copies * len(content) + 5 * n_cells + 6_000 * n_marks / n_lines, n_cells


def _preparing(table: Table) -> float:
    widest = max(cells.nbytes for cells in table.contents)
    return (18 * table.n_rows + 2_000) * len(table.columns) + 12 * widest


def _scoring(data: Dataset, n_rows: int) -> float:
    """A copy of the table, its outputs, and a map's pixels for each class."""
    blocks = min(10 * data.X.nbytes, BLOCK_BYTES)
    pixels = 0.7 * MB * len(data.classes or ())
    return data.X.nbytes + blocks + 2.3 * _output_bytes(data, n_rows) + 64 * n_rows + pixels


def _training(recipe: Recipe, data: Dataset, n_rows: int) -> float:
    """The encoded table, and the members."""
    n_classes, learner = len(data.classes or ()), recipe.kind
    levels = (len(feature.levels or ()) for feature in data.features)
    n_added = sum(n if n <= MAX_ONE_HOT else max(n_classes, 1) for n in levels if n > 2)
    added = 8 * min(n_rows * n_added, max(MAX_ADDED_CELLS, n_rows * n_classes))
    encoded = (8 * n_rows * len(data.features) + added) * (
        bool(n_added) + 2 * learner.needs_scaling
    )
    bag, leaf = resolve_size(recipe.bag_size, n_rows), recipe.min_leaf
    if isinstance(recipe.bag_size, float) and bag > MAX_BAG:
        bag, leaf = MAX_BAG, LARGE_TABLE_LEAF if leaf == 1 else leaf
    if not learner.shows_splits:
        return encoded + recipe.members * 8 * min(bag, learner.max_bag or bag)
    leaves = min(bag / leaf**0.75, 2 ** (recipe.complexity or 64))
    # Two classes soon give pure leaves.
    return encoded + recipe.members * leaves * (22 if n_classes == 2 else 50)


def _mixing(data: Dataset) -> float:
    """Its learners take samples of a large table."""
    return min(20 * MB + 40 * data.X.nbytes + 4_000 * data.n_rows, 400 * MB)


def _output_bytes(data: Dataset, n_rows: int) -> int:
    return 8 * n_rows * max(len(data.classes or ()), 1)
