"""Finding the odd rows of a table: ones that were planted in it, or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.errors import InputError
from bagging_core.lessons.beyond_labels.detectors import (
    DetectorSettings,
    coordinates_of,
    fit_detectors,
    robust_scaling,
)
from bagging_core.lessons.readings import ensemble_text
from bagging_core.models.maps import SMALL
from bagging_core.models.plane import plane_of
from bagging_core.tables import Table, TableSetup
from bagging_core.tables.columns.choices import Choices
from bagging_core.tables.columns.roles import reason_to_leave_out
from bagging_core.tables.schema import Input
from bagging_core.tables.table import with_free_names
from bagging_core.wording import counted, quoted

# In a data set of this module, the "class" only says whether a row was planted.
KINDS = ("Row", "Planted anomaly")
# In standard deviations: how far a clump's rows lie from each other, and at least from other rows.
CLUMP_SPREAD, CLEARANCE = 0.07, 0.85
CANDIDATES = 400
REFERENCE_ROWS = 1_000
DECIMALS = 4

MIN_ROWS = 5
# A label is rare in a single row, or in up to this share of them.
RARE_SHARE = 0.001


@dataclass(frozen=True, eq=False)
class ScoreMap:
    scores: Floats
    # Over the plane, where that has all the features.
    map: Floats | None


class Hits(NamedTuple):
    """How many anomalies were planted, and how many of them are among as many oddest rows."""

    planted: int
    single: int
    bagged: int


def unlabelled(name: str, X: Floats, features: tuple[Feature, ...]) -> Dataset:
    return Dataset(name, X, np.zeros(len(X), np.intp), features, "kind", KINDS)


def without_labels(data: Dataset) -> Dataset:
    """Classes are dropped. A number target becomes the last feature."""
    if data.classes is not None:
        return unlabelled(data.name, data.X, data.features)
    features = (*data.features, Feature(data.target, data.target))
    return unlabelled(data.name, np.column_stack([data.X, data.y]), features)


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
    data: Dataset,
    pictured: tuple[int, ...],
    detection: DetectorSettings,
    progress: Progress = silent,
) -> Floats:
    """For data with two features, which are `pictured` in either order."""
    detectors = fit_detectors(data, detection, part(progress, 0, 0.3))
    grid = plane_of(data.select(pictured)).grid_rows(SMALL)[:, np.argsort(pictured)]
    return detectors.scores(grid, False, part(progress, 0.3, 1)).reshape(SMALL, -1)


def oddest(scores: Floats, count: int | None = None) -> Ints:
    return np.argsort(-scores, kind="stable")[:count]


def oddest_features(data: Dataset, rows: Sequence[int]) -> list[str]:
    """For each row, the feature in which it differs most from the ordinary rows most like it."""
    scaling = robust_scaling(data)
    others = np.setdiff1d(np.arange(data.n_rows), rows[: data.n_rows // 2])
    known = coordinates_of(data.X[others[:: -(-len(others) // REFERENCE_ROWS)]], scaling)
    names = []
    for point in coordinates_of(data.X[list(rows)], scaling):
        gaps = np.abs(known - point)
        typical = np.median(gaps[np.argsort(gaps.sum(axis=1))[:10]], axis=0)
        names.append(data.features[np.bincount(scaling.encoding.sources, typical**2).argmax()].name)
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


def features_to_picture(data: Dataset, rows: Sequence[int]) -> tuple[int, ...]:
    """The two in which the first of these rows are oddest."""
    names = [feature.name for feature in data.features]
    places = [*map(names.index, oddest_features(data, rows)), *range(len(names))]
    return tuple(dict.fromkeys(places))[:2]


def count_hits(data: Dataset, single: Floats, bagged: Floats) -> Hits:
    planted = int(data.y.sum())
    return Hits(planted, *(int(data.y[oddest(x, planted)].sum()) for x in (single, bagged)))


def reading(hits: Hits, members: int) -> str:
    planted = counted(hits.planted, "planted anomaly", "planted anomalies")
    return (
        f"Asked for the oddest {counted(hits.planted, 'row')}, one detector finds {hits.single} "
        f"of the {planted}, and {ensemble_text(members, 'detector')} finds {hits.bagged}."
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


@dataclass(frozen=True, eq=False)
class File:
    table: Table
    setup: TableSetup

    @property
    def key(self) -> tuple[str, TableSetup]:
        return self.table.digest, self.setup


@dataclass(frozen=True, eq=False)
class FileRows:
    table: Table
    data: Dataset
    # For each column that has any, the rows whose cell is neither missing nor of its kind.
    unreadable: dict[str, Ints]


def read_rows(file: File, progress: Progress = silent) -> FileRows:
    table, choices = file.table, Choices(file.table, file.setup)
    if table.n_rows < MIN_ROWS:
        raise InputError(f"At least {MIN_ROWS} rows are needed to tell which of them are odd.")
    features, values, unreadable = [], [], dict[str, Ints]()
    for position, column in enumerate(choices.read_columns(progress)):
        name = column.name
        is_unwanted = name in choices.ignored or column.kind == "text"
        if is_unwanted or (name not in choices.used and reason_to_leave_out(column)):
            continue
        if column.doubt:
            raise column.doubt
        entry = Input.of(column, (), False)
        features += entry.features()
        values += entry.expand(column.values)
        if column.stray_share:
            cells = choices.reader(position)
            is_stray = np.isnan(column.values) & (
                cells.distinct.spread(cells.is_missing.astype(float)) == 0
            )
            # As a feature of its own, a slip makes its row the odder, the rarer such cells are.
            features.append(Feature(f"{name} (unreadable)", name))
            values.append(1.0 * is_stray)
            unreadable[name] = np.flatnonzero(is_stray)
        # Likewise, since any two labels are equally far apart.
        if column.levels and (is_rare := _is_rare(column.values)).any():
            features.append(Feature(f"{name} (rare label)", name))
            values.append(is_rare.astype(np.float64))
    if not features:
        raise InputError("No column can be scored: all are identifiers, free text or constant.")
    return FileRows(
        table, unlabelled(table.name, np.column_stack(values), tuple(features)), unreadable
    )


def _is_rare(codes: Floats) -> Bools:
    _, labels, counts = np.unique(codes, return_inverse=True, return_counts=True)
    return (counts[labels] <= max(1, RARE_SHARE * len(codes))) & ~np.isnan(codes)


def unreadable_warning(rows: FileRows) -> str:
    """Empty where every cell could be read."""
    if not rows.unreadable:
        return ""
    name, (first, *_) = next(iter(rows.unreadable.items()))
    cell = str(rows.table.take(np.array([first])).cells()[name].iloc[0])
    others = sum(map(len, rows.unreadable.values())) - 1
    rest = f", nor can {counted(others, 'other cell')}" if others else ""
    return f"{quoted(cell)} in row {first + 1:,} of {quoted(name)} cannot be read{rest}."
