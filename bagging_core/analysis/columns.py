"""A look at one column: its distribution, its gaps, and how the target varies with it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.sampling import at_most
from bagging_core.models.preparation import commonest_levels
from bagging_core.tables.columns.display import value_text

MAX_BINS, MAX_ROWS = 12, 200_000
# A bin with fewer rows shows no mean of the target, nor does one too small to expect two rows of
# the class.
MIN_BIN_ROWS = 5


@dataclass(frozen=True, eq=False)
class ColumnLook:
    feature: Feature
    blank: float
    # For each bin: its name, its rows, and their mean target or share of one class.
    names: list[str]
    counts: Ints
    means: Floats


def look_at(data: Dataset, column: str, position: int) -> ColumnLook:
    """`column` may be the target, and `position` is the class whose share is shown."""
    rows = at_most(np.arange(data.n_rows), MAX_ROWS)
    y = data.y[rows]
    if column == data.target:
        feature, cells = Feature(column, column, data.classes), 1.0 * y
    else:
        place = data.positions[column][0]
        feature, cells = data.features[place], data.X[rows, place]
        cells = feature.texts.lengths(cells) if feature.texts else cells
    is_blank = np.isnan(cells)
    names, bins = _binned(feature, cells[~is_blank])
    bin_of = np.full(len(cells), len(names))
    bin_of[~is_blank] = bins
    names += ["(blank)"] * bool(is_blank.any())
    counts = np.bincount(bin_of, minlength=len(names))
    sums = np.bincount(bin_of, y if data.classes is None else y == position, len(names))
    least = (
        MIN_BIN_ROWS
        if data.classes is None
        else max(MIN_BIN_ROWS, 2 / max(np.mean(y == position), 1e-9))
    )
    means = np.where(counts >= least, sums / counts.clip(1), np.nan)
    return ColumnLook(feature, float(is_blank.mean()), names, counts, means)


def _binned(feature: Feature, known: Floats) -> tuple[list[str], Ints]:
    values, places = np.unique(known, return_inverse=True)
    if len(values) <= MAX_BINS:
        return [value_text(feature, value) for value in values], places
    if feature.levels is not None:
        common = commonest_levels(known, MAX_BINS - 1)
        names = [*(value_text(feature, level) for level in common), "(others)"]
        return names, pd.Index(common).get_indexer(known) % MAX_BINS
    # Round steps over the bulk of the values. The first and the last bin take in the tails.
    low, high = np.quantile(known, (0.01, 0.99), method="nearest") / 2
    low, high = (low, high) if low < high else values[[0, -1]] / 2
    least = (high - low) / (MAX_BINS - 1) * 2
    size = 10 ** np.floor(np.log10(least))
    step = next(size * round_step for round_step in (1, 2, 5, 10) if size * round_step >= least)
    step = max(step, 1) if (values == values.round()).all() else step
    starts = step * np.arange(np.floor(low / step * 2), np.floor(high / step * 2) + 1)
    names = [f"{value_text(feature, start, step)}–" for start in starts]
    if known.min() < starts[0] and len(starts) > 1:
        names[0] = f"< {value_text(feature, starts[1], step)}"
    return names, np.searchsorted(starts[1:], known, side="right")
