"""A quick look at every feature by itself, to choose those that are worth a real fit."""

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.sampling import at_most

MIN_ROWS, MAX_ROWS, MAX_CELLS = 200, 20_000, 4_000_000


def column_features(data: Dataset) -> dict[str, list[int]]:
    """The positions in the matrix that each of the user's columns fills."""
    positions: dict[str, list[int]] = {}
    for position, feature in enumerate(data.features):
        positions.setdefault(feature.column, []).append(position)
    return positions


def screening_rows(data: Dataset, rows: Ints) -> Ints:
    return at_most(rows, int(np.clip(MAX_CELLS // len(data.features), MIN_ROWS, MAX_ROWS)))


def neighbour_skill(data: Dataset, rows: Ints, reach: int = 1) -> Floats:
    """How alike the targets are of rows next to each other in a feature: 1 fully, 0 by chance."""
    # Shuffled, so that the file's order does not decide between equal values.
    rows = np.random.default_rng(0).permutation(screening_rows(data, rows))
    y = data.y[rows]
    ordered = y[np.argsort(data.X[rows].T, axis=1, kind="stable")]
    pairs = [(ordered[:, gap:], ordered[:, :-gap]) for gap in range(1, min(reach + 1, len(y)))]
    if data.classes is None:
        by_chance, unlike = 2 * y.var(), [((a - b) ** 2).mean(axis=1) for a, b in pairs]
    else:
        by_chance = 1 - ((np.bincount(y) / len(y)) ** 2).sum()
        unlike = [(a != b).mean(axis=1) for a, b in pairs]
    if not by_chance:
        return np.zeros(len(data.features))
    return 1 - np.mean(unlike, axis=0) / by_chance
