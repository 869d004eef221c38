"""How the held-out predictions fare class by class, and at each threshold."""

from dataclasses import dataclass

import numpy as np
from sklearn import metrics

from bagging_core.analysis.setup import Threshold
from bagging_core.analysis.validation import Validation
from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.ensemble.committee import decide
from bagging_core.evaluation.intervals import Estimate, estimate

CURVE_POINTS = 400
CALIBRATION_BINS = 10
# How many times as common as the rarest class the commonest is, where balanced bags may help.
LOPSIDED = 3


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[str, ...]
    # Actual × predicted.
    counts: Ints

    @property
    def accuracy(self) -> float:
        return float(self.counts.trace() / self.counts.sum())

    @property
    def recall(self) -> Floats:
        """For each class, the share of its rows that are found; NaN if it has none."""
        return _ratio(self.counts.diagonal(), self.counts.sum(axis=1))

    @property
    def precision(self) -> Floats:
        """For each class, how often that answer is right; NaN if it is never given."""
        return _ratio(self.counts.diagonal(), self.counts.sum(axis=0))

    @property
    def f1(self) -> Floats:
        return _ratio(2 * self.counts.diagonal(), self.counts.sum(axis=0) + self.counts.sum(axis=1))

    @property
    def balanced_accuracy(self) -> float:
        return float(np.nanmean(self.recall))


@dataclass(frozen=True, eq=False)
class ClassCurves:
    """One class against all others."""

    label: str
    share: float
    # Each curve is points × (x, y).
    roc: Floats
    roc_area: float
    precision_recall: Floats
    average_precision: float
    # Bins × (mean probability given, share that had the class, rows).
    calibration: Floats


def rarest_class(data: Dataset) -> int:
    """Of classes that are equally rare, the last: "yes" rather than "no"."""
    sizes = np.bincount(data.y)
    return len(sizes) - 1 - int(sizes[::-1].argmin())


def is_lopsided(data: Dataset) -> bool:
    if data.classes is None:
        return False
    sizes = np.bincount(data.y)
    return bool(sizes.max() >= LOPSIDED * sizes.min())


def choose(outputs: Floats, classes: tuple[str, ...], threshold: Threshold | None) -> Ints:
    """Each row's class position."""
    if threshold is None:
        return decide(outputs, is_classification=True)
    positive = classes.index(threshold.label)
    return np.where(outputs[:, positive] >= threshold.value, positive, 1 - positive)


def confusion(validation: Validation, threshold: Threshold | None = None) -> Confusion:
    held, classes = validation.held_out, validation.data.classes or ()
    cells = validation.data.y[held.rows] * len(classes) + choose(held.outputs, classes, threshold)
    counts = np.bincount(cells, minlength=len(classes) ** 2)
    return Confusion(classes, counts.reshape(len(classes), -1))


def class_curves(validation: Validation, position: int) -> ClassCurves | None:
    """None where the tested rows all have the class, or all lack it."""
    held = validation.held_out
    actual, given = validation.data.y[held.rows] == position, held.outputs[:, position]
    if actual.all() or not actual.any():
        return None
    false_rate, true_rate, _ = metrics.roc_curve(actual, given)
    precision, recall, _ = metrics.precision_recall_curve(actual, given)
    bins = np.minimum(given * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    rows = np.bincount(bins)
    means = [_ratio(np.bincount(bins, values), rows) for values in (given, actual)]
    return ClassCurves(
        (validation.data.classes or ())[position],
        float(actual.mean()),
        _thinned(false_rate, true_rate),
        float(metrics.auc(false_rate, true_rate)),
        _thinned(recall, precision),
        float(-np.diff(recall) @ precision[:-1]),
        np.column_stack([*means, rows])[rows > 0],
    )


def ranking_skill(validation: Validation) -> Estimate | None:
    """For two classes, the area under the ROC curve, fold by fold."""
    data = validation.data
    if len(data.classes or ()) != 2:
        return None
    areas = [
        metrics.roc_auc_score(y, result.outputs[:, 1]) if np.ptp(y := data.y[test]) else np.nan
        for (_, test), result in zip(validation.folds, validation.results, strict=True)
    ]
    return estimate(areas, validation.folds)


def _ratio(top: Floats | Ints, bottom: Ints) -> Floats:
    return np.where(bottom > 0, top / np.maximum(bottom, 1), np.nan)


def _thinned(xs: Floats, ys: Floats) -> Floats:
    kept = np.unique(np.linspace(0, len(xs) - 1, CURVE_POINTS).round().astype(np.intp))
    return np.column_stack([xs[kept], ys[kept]])
