"""The stems of a column of identifiers, each as a column of labels."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from bagging_core.arrays import Ints
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.distinct import Distinct
from bagging_core.tables.columns.labels import read_labels
from bagging_core.tables.setup import Stem, Unit, parts_of
from bagging_core.tables.table import Cells, as_text

# A stem starts and ends within this many parts of either end.
_REACH = 5
_LONGEST = 300
_PREVIEWED_ROWS = 40
_MOST_ROWS_AN_IDENTIFIER = 20


def could_have_stems(column: Column) -> bool:
    if column.kind == "text":
        return not column.wordy
    return len(column.levels or ()) * _MOST_ROWS_AN_IDENTIFIER >= len(column.values)


def distinct_stems(cells: Cells) -> Iterator[tuple[Stem, Ints]]:
    """Each way in which a stem groups these cells, once, with a label for each cell."""
    texts = [text[-_LONGEST:] for text in as_text(cells).fill_null("").to_pylist()]
    seen = {_labels(texts).tobytes()}
    units: tuple[Unit, ...] = ("words", "runs")
    for unit in units:
        rows = [parts_of(text, unit) for text in texts]
        # In a random code such as 3f9a1c, letters and digits meet by chance.
        if unit == "runs" and np.bincount(list(map(len, rows))).max() < 0.7 * len(rows):
            return
        for stem in _slices(unit, rows[:: len(rows) // _PREVIEWED_ROWS + 1]):
            labels = _labels(list(map(stem.of_parts, rows)))
            if (key := labels.tobytes()) not in seen:
                seen.add(key)
                yield stem, labels


def stem_column(name: str, cells: Cells, stem: Stem) -> Column:
    distinct = Distinct.of(cells)
    index, stems = pd.factorize(np.array(list(map(stem.of, distinct.texts.to_pylist())), object))
    found = read_labels(stems.tolist(), np.bincount(index).tolist(), (), verbatim=False)
    return Column(name, "category", distinct.spread(found.codes[index]), levels=found.levels)


def _slices(unit: Unit, rows: list[list[str]]) -> list[Stem]:
    """Those that cut these rows differently, the shortest first: it fits most later identifiers."""
    # Counting from the end comes first, since the folders before a name are what may change.
    starts = (0, *range(-_REACH, 0), *range(1, _REACH + 1))
    stops = (None, *range(-_REACH, 0), *range(1, _REACH + 1))
    found: dict[tuple[str, ...], Stem] = {}
    for start, stop in product(starts, stops):
        stem = Stem(unit, start, stop)
        cut = tuple(map(stem.of_parts, rows))
        if cut.count("") <= len(cut) / 4 and len(set(cut)) > 1:
            found.setdefault(cut, stem)
    return [found[cut] for cut in sorted(found, key=lambda cut: sum(map(len, cut)))]


def _labels(texts: list[str]) -> Ints:
    """-1 for an empty text."""
    return pd.factorize(np.array([text or None for text in texts], object))[0]
