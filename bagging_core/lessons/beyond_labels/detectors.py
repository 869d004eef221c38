"""Bagged one-class models. A row's score is how far it lies from what the members know."""

from dataclasses import dataclass

import numpy as np
from sklearn.svm import OneClassSVM

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, chunks, part, run_batches, silent, steps
from bagging_core.engine.sampling import Bags
from bagging_core.models.encoding import Encoding
from bagging_core.models.preparation import MAX_ONE_HOT, Preparation, commonest_levels

DETECTORS = {"neighbour": "Nearest neighbour", "svm": "One-class SVM"}
# The SVM's kernel is exp(-GAMMA × the mean squared gap over its features).
GAMMA = 4.0
NU = 0.5
# Scales are set without this share of the values at each end, which may be the anomalies.
TRIMMED = 0.02
SCALING_ROWS = 20_000
# In standard deviations. Beyond it, squared distances would lose their digits.
FARTHEST = 1e6
BLOCK_CELLS = 2**18


@dataclass(frozen=True)
class DetectorSettings:
    detector: str = "neighbour"
    members: int = 50
    bag: int = 32
    subspace: int = 2

    def single(self, data: Dataset) -> "DetectorSettings":
        return DetectorSettings(self.detector, 1, data.n_rows, len(data.features))


@dataclass(frozen=True, eq=False)
class Detector:
    coordinates: Ints
    n_features: int
    # The rows that it measures from, their coordinates and, for an SVM, their weights.
    rows: Ints
    points: Floats
    weights: Floats | None

    def scores(self, points: Floats, first_row: int | None = None) -> Floats:
        """With `first_row`, these are the table's own rows, and none may vouch for itself."""
        points = points[:, self.coordinates]
        gaps = self.points @ (-2 * points.T)
        gaps += (self.points**2).sum(axis=1)[:, None]
        remaining = np.ones(len(points))
        if first_row is not None:
            own = np.flatnonzero((self.rows >= first_row) & (self.rows < first_row + len(points)))
            places = self.rows[own] - first_row
            gaps[own, places] = np.inf
            remaining[places] -= 0 if self.weights is None else self.weights[own]
        least = gaps.min(axis=0)
        squared = (least + (points**2).sum(axis=1)) / self.n_features
        if self.weights is not None:
            # -log of the SVM's kernel sum. The sum itself would be 0 for all distant rows alike.
            gaps -= least
            gaps *= -GAMMA / self.n_features
            squared -= np.log(self.weights @ np.exp(gaps, out=gaps) / remaining) / GAMMA
        return np.sqrt(squared.clip(0))


@dataclass(frozen=True, eq=False)
class Detectors:
    scaling: Preparation
    members: list[Detector]

    def scores(self, X: Floats, own_rows: bool = False, progress: Progress = silent) -> Floats:
        """The members' mean score. `own_rows` says that X is the table that they were fitted on."""

        def of_block(rows: range) -> Floats:
            points = coordinates_of(X[rows.start : rows.stop], self.scaling)
            first_row = rows.start if own_rows else None
            return np.mean([member.scores(points, first_row) for member in self.members], axis=0)

        width = max(self.scaling.n_columns, *(len(member.rows) for member in self.members))
        blocks = chunks(range(len(X)), BLOCK_CELLS // width)
        return np.concatenate(run_batches(of_block, blocks, -1, progress, shares_memory=True))


def robust_scaling(data: Dataset) -> Preparation:
    """Coordinates in which every feature counts about the same. A missing number is its median."""
    X = data.thinned(SCALING_ROWS).X
    encoding, X = _one_hot(data, X), np.where(np.isnan(X).all(axis=0), 0, X)
    quantile = np.nanquantile if np.isnan(X).any() else np.quantile
    low, centres, high = quantile(X, (TRIMMED, 0.5, 1 - TRIMMED), axis=0, method="nearest")
    scales = np.nanstd(np.where(low < high, X.clip(low, high), X), axis=0)
    # A constant's deviation is rounding error rather than 0.
    scales[np.nanmin(X, axis=0) == np.nanmax(X, axis=0)] = 1
    centres[encoding.categories], scales[encoding.categories] = 0, 1
    centres, scales = centres[encoding.sources], scales[encoding.sources]
    return Preparation(encoding, fills=centres, means=centres, spreads=scales)


def coordinates_of(X: Floats, scaling: Preparation) -> Floats:
    return scaling.apply(X).clip(-FARTHEST, FARTHEST)


def _one_hot(data: Dataset, X: Floats) -> Encoding:
    """A column for each common level, of which missing can be one, and one for all the others."""
    counts, tables = np.array([len(feature.levels or ()) for feature in data.features]), []
    for codes, count in zip(X.T[counts > 0], counts[counts > 0], strict=True):
        common = commonest_levels(np.nan_to_num(codes, nan=-1), MAX_ONE_HOT)
        is_level = np.append(np.arange(count), -1)[:, None] == common
        tables.append(1.0 * np.column_stack([is_level, ~is_level.any(axis=1)]))
    return Encoding(np.flatnonzero(counts == 0), np.flatnonzero(counts), tuple(tables))


def bags_of(data: Dataset, detection: DetectorSettings) -> Bags:
    n_rows, n_features = data.X.shape
    size, subspace = min(detection.bag, n_rows), min(detection.subspace, n_features)
    return Bags(n_rows, n_features, detection.members, size, False, 0, subspace)


def fit_detectors(
    data: Dataset, detection: DetectorSettings, progress: Progress = silent
) -> Detectors:
    """The target plays no part."""
    scaling, bags, members = robust_scaling(data), bags_of(data, detection), []
    for member, _ in steps(range(bags.n_members), progress):
        rows, features = bags.draws(member), bags.features(range(member, member + 1))[0]
        coordinates = np.flatnonzero(np.isin(scaling.encoding.sources, features))
        points, weights = coordinates_of(data.X[rows], scaling)[:, coordinates], None
        if detection.detector == "svm":
            svm = OneClassSVM(gamma=GAMMA / len(features), nu=NU).fit(points)
            weights = np.ones(len(rows))
            # A lone support vector would have nothing to be measured from itself.
            if len(svm.support_) > 1:
                rows, points, weights = rows[svm.support_], svm.support_vectors_, svm.dual_coef_[0]
            weights = weights / weights.sum()
        members.append(Detector(coordinates, len(features), rows, points, weights))
    return Detectors(scaling, members)


def score_rows(data: Dataset, detection: DetectorSettings, progress: Progress = silent) -> Floats:
    detectors = fit_detectors(data, detection, part(progress, 0, 0.2))
    return detectors.scores(data.X, True, part(progress, 0.2, 1))
