"""Finding the odd rows of a table: ones that were planted in it, or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.jobs import Progress, part, silent
from bagging_core.lessons.beyond_labels.detectors import DetectorSettings, fit_detectors, space_of
from bagging_core.modelling.maps import SMALL
from bagging_core.modelling.plane import Plane
from bagging_core.tables import Prepared, Table
from bagging_core.tables.table import with_free_names
from bagging_core.wording import counted

# In a data set of this module, the "class" only says whether a row was planted.
KINDS = ("Row", "Planted anomaly")
# One detector on all rows takes time that grows with their square.
PICTURED_ROWS = 5_000
# In standard deviations: how far a clump's rows lie from each other, and at least from other rows.
CLUMP_SPREAD, CLEARANCE = 0.07, 0.85
CANDIDATES = 400
REFERENCE_ROWS = 1_000
DECIMALS = 4


@dataclass(frozen=True, eq=False)
class ScoreMap:
    """One set of detectors on two features."""

    scores: Floats
    map: Floats


@dataclass(frozen=True, eq=False)
class ScoredFile:
    prepared: Prepared
    table: Table

    @property
    def key(self) -> tuple[str, str]:
        return self.prepared.dataset.key, self.table.digest


def with_target(data: Dataset) -> Dataset:
    """The rows without a label, with the target as their last feature."""
    features = (*data.features, Feature(data.target, data.target, data.classes))
    return _unlabelled(data.name, np.column_stack([data.X, data.y]), features)


def every_row(file: ScoredFile) -> Dataset:
    """`with_target` for a file, including its rows that have no target."""
    prepared, table = file.prepared, file.table
    data = with_target(prepared.dataset)
    if data.n_rows == table.n_rows:
        return data
    target = np.full(table.n_rows, np.nan)
    target[prepared.rows] = prepared.dataset.y
    X = np.column_stack([prepared.schema.encode(table)[0], target])
    return _unlabelled(data.name, X, data.features)


def plant(
    data: Dataset, count: int, largest_clump: int, features: tuple[int, ...], seed: int = 0
) -> Dataset:
    """With `count` more rows, at empty places in these two features, and anywhere in the rest.

    They come alone or in small clumps, as the rows of one faulty sensor or one fraud do.
    """
    generator, places = np.random.default_rng(seed), list(features)
    known = data.X[:, places][~np.isnan(data.X[:, places]).any(axis=1)]
    scales = np.where(known.std(axis=0) > 0, known.std(axis=0), 1)
    sizes = np.resize(np.arange(largest_clump, 0, -1), count)
    clumps = np.repeat(np.arange(count), sizes)[:count]
    spots = _clear_spots(known / scales, clumps[-1] + 1, generator)
    low, high = np.nanmin(data.X, axis=0), np.nanmax(data.X, axis=0)
    shape = (count, len(data.features))
    planted = generator.uniform(low, high, shape)[clumps]
    scatter = generator.normal(0, CLUMP_SPREAD, (count, len(places)))
    planted[:, places] = (spots[clumps] + scatter) * scales
    is_category = [feature.levels is not None for feature in data.features]
    planted = np.where(is_category, planted.round().clip(low, high), planted)
    is_planted = np.repeat([0, 1], [data.n_rows, count])
    return replace(data, X=np.vstack([data.X, planted]), y=is_planted)


def score_map(
    data: Dataset, plane: Plane, detection: DetectorSettings, progress: Progress = silent
) -> ScoreMap:
    detectors = fit_detectors(data, detection, part(progress, 0, 0.3))
    grid = plane.grid_rows(SMALL)
    scores = detectors.scores(data.X, own_rows=True)
    on_grid = detectors.scores(grid, False, part(progress, 0.4, 1))
    return ScoreMap(scores, on_grid.reshape(SMALL, -1))


def oddest(scores: Floats, count: int | None = None) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]


def oddest_features(data: Dataset, rows: Sequence[int]) -> list[str]:
    """For each row, the feature in which it differs most from the ordinary rows most like it."""
    space = space_of(data)
    others = np.setdiff1d(np.arange(data.n_rows), rows[: data.n_rows // 2])
    known = space.place(data.X[others[:: -(-len(others) // REFERENCE_ROWS)]])
    names = []
    for point in space.place(data.X[list(rows)]):
        gaps = np.abs(known - point)
        typical = np.median(gaps[np.argsort(gaps.sum(axis=1))[:10]], axis=0)
        names.append(data.features[np.bincount(space.owners, typical**2).argmax()].name)
    return names


def ranking(cells: pd.DataFrame, scores: Floats, rows: Ints, **more: list[str]) -> pd.DataFrame:
    """These rows' own `cells`, in the same order, after their rank, score and row number."""
    ours = {
        "rank": np.arange(1, len(rows) + 1),
        "anomaly_score": scores[rows].round(DECIMALS),
        "row": rows + 1,
    }
    added = with_free_names(ours | more, cells.columns)
    return pd.concat([pd.DataFrame(added), cells.reset_index(drop=True)], axis=1)


def reading(data: Dataset, single: Floats, bagged: Floats, count: int, members: int) -> str:
    """How two sets of scores compare on their `count` oddest rows."""
    picks = [oddest(scores, count) for scores in (single, bagged)]
    ensemble, rows = f"the ensemble of {members:,}", counted(len(picks[0]), "row")
    if not data.y.any():
        shared = len(np.intersect1d(picks[0], picks[1]))
        return f"Asked for the oddest {rows}, one detector and {ensemble} agree on {shared:,}."
    alone, together = (int(data.y[picked].sum()) for picked in picks)
    planted = counted(int(data.y.sum()), "planted anomaly", "planted anomalies")
    return (
        f"Asked for the oddest {rows}, one detector finds {alone} of the {planted}, and "
        f"{ensemble} finds {together}."
    )


def ranking_reading(data: Dataset, scores: Floats) -> str:
    top, typical = int(scores.argmax()), np.median(scores)
    where = f"Over {counted(data.n_rows, 'row')} and {counted(len(data.features), 'feature')}"
    if scores[top] - scores.min() < 10.0**-DECIMALS:
        return f"{where}, no row is odder than another."
    return (
        f"{where}, the oddest is row {top + 1:,}, with a score of {scores[top]:.2f} where a "
        f"typical row has {typical:.2f}."
    )


def _clear_spots(points: Floats, count: int, generator: np.random.Generator) -> Floats:
    """Places just clear of the points and of each other, or else as clear as there is room for."""
    candidates = generator.uniform(points.min(axis=0) - 1, points.max(axis=0) + 1, (CANDIDATES, 2))
    from_points = cdist(candidates, points).min(axis=1)
    misfit, spots = np.abs(from_points - CLEARANCE), []
    for _ in range(count):
        spots.append(candidates[misfit.argmin()])
        misfit = np.maximum(misfit, CLEARANCE - cdist(candidates, spots[-1:])[:, 0])
    return np.array(spots)


def _unlabelled(name: str, X: Floats, features: tuple[Feature, ...]) -> Dataset:
    return Dataset(name, X, np.zeros(len(X), np.intp), features, "kind", KINDS)
