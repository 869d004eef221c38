"""A table and its notes without what could single out one row, for a report that is passed on."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.predictor.privacy import identifying_labels
from bagging_core.wording import quoted

# The fewest rows behind a mark in a chart, and about how many bins a column of numbers gets.
FEWEST_ROWS, BINS = 10, 40
# Such as "kg", "$" and "N/A".
_UNIT_OR_MARK = r'(?<= )"[^"\d]{1,3}"(?=[ ,.)])'
_ROW_OR_NUMBER = re.compile(r", the first in row [\d,]+|(?<=numbers) such as \S+")


def binned(data: Dataset) -> Dataset:
    """Numbers are rounded up to a bin's end, and labels that may name somebody are missing."""
    X = data.X.copy()
    for place, feature in enumerate(data.features):
        if feature.is_number:
            X[:, place] = _bin_ends(X[:, place])
        elif feature.levels:
            hidden = np.flatnonzero(identifying_labels(feature.column, len(feature.levels), data))
            X[np.isin(X[:, place], hidden), place] = np.nan
    return replace(data, X=X)


def without_cells(notes: Iterable[str], names: Iterable[str]) -> list[str]:
    """Of what the notes quote, only `names` and units stay. Row numbers go."""
    longest_first = sorted(map(quoted, names), key=len, reverse=True)
    allowed = re.compile("|".join([*map(re.escape, longest_first), _UNIT_OR_MARK]))

    def cleared(note: str) -> str:
        others = allowed.sub(lambda found: " " * len(found[0]), note)
        # From the first quotation mark to the last, since a cell may hold such marks itself.
        if cells := re.search('".*"', others):
            note = f'{note[: cells.start()]}"…"{note[cells.end() :]}'
        return _ROW_OR_NUMBER.sub("", note)

    return list(map(cleared, notes))


def _bin_ends(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known):
        return values
    low, high = np.quantile(known / BINS, (0.02, 0.98))
    width = high - low or np.abs(known).max() / BINS or 1
    power = 10 ** np.floor(np.log10(width))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= width)
    return np.ceil(np.round(values / step, 6)) * step
