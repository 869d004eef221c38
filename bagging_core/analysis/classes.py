"""How the held-out predictions fare class by class, and at each threshold."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import count_repeats
from bagging_core.evaluation.losses import RARE, class_shares
from bagging_core.evaluation.measures import Valued, average_precision, ranking_curve, roc_area
from bagging_core.predictor.threshold import Threshold, choose_classes, even_threshold

MAX_CURVE_POINTS = 400
CALIBRATION_BINS = 10
# How many times as common as the rarest class the commonest is, where balanced bags may help.
LOPSIDED = 3


@dataclass(frozen=True, eq=False)
class Confusion:
    classes: tuple[str, ...]
    # Actual × predicted.
    weighed: Floats
    # For each class; NaN where it has no rows, or is never the answer.
    precision: Floats
    recall: Floats
    f1: Floats
    # How many times each row was tested.
    passes: int

    @property
    def counts(self) -> Ints:
        """In whole rows."""
        return self.weighed.round().astype(np.int64)

    @property
    def accuracy(self) -> float:
        return float(self.weighed.trace() / self.weighed.sum())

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


def is_lopsided(data: Dataset) -> bool:
    if data.classes is None:
        return False
    sizes = class_shares(data)
    return bool(sizes.max() >= LOPSIDED * sizes.min())


def confusion(validation: CrossValidation, threshold: Threshold | None = None) -> Confusion:
    """Of every pass over the rows, so that its accuracy is the headline's."""
    held, classes = validation.pooled, validation.data.classes or ()
    outputs = held.outputs if threshold else validation.voted
    threshold = threshold or even_threshold(validation.data)
    actual, answers = validation.data.y[held.rows], choose_classes(outputs, classes, threshold)
    counts = np.zeros((len(classes), len(classes)))
    np.add.at(counts, (actual, answers), validation.data.weights_of(held.rows))
    right, answered, present = counts.diagonal(), counts.sum(axis=0), counts.sum(axis=1)
    with np.errstate(invalid="ignore"):
        scores = right / answered, right / present, 2 * right / (answered + present)
    return Confusion(classes, counts, *scores, count_repeats(validation.folds))


def class_curves(validation: CrossValidation, position: int) -> ClassCurves | None:
    """None where the tested rows all have the class, or all lack it."""
    held = validation.pooled
    actual, given = validation.data.y[held.rows] == position, held.outputs[:, position]
    if actual.all() or not actual.any():
        return None
    weights = validation.data.weights_of(held.rows)
    picked, hits, _ = ranking_curve(actual, given, weights)
    precision = np.append(1, hits[1:] / picked[1:])
    bins = np.minimum(given * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)
    rows, sizes = np.bincount(bins), np.bincount(bins, weights).clip(np.finfo(float).tiny)
    means = [np.bincount(bins, weights * values) / sizes for values in (given, actual)]

    def measured(metric: Callable[[Bools, Floats, Floats], Valued]) -> float:
        """Fold by fold as the verdict's own figure is, where folds have both answers."""
        every = (held.fold == fold for fold in np.unique(held.fold))
        folds = [own for own in every if np.ptp(1 * actual[own])] or [held.fold >= 0]
        values = [metric(actual[own], given[own], weights[own])[0] for own in folds]
        return float(np.average(values, weights=[weights[own].sum() for own in folds]))

    return ClassCurves(
        (validation.data.classes or ())[position],
        float(hits[-1] / picked[-1]),
        _thinned((picked - hits) / (picked - hits)[-1], hits / hits[-1]),
        measured(roc_area),
        _thinned(hits[::-1] / hits[-1], precision[::-1]),
        measured(average_precision),
        np.column_stack([*means, rows])[rows > 0],
    )


def _thinned(xs: Floats, ys: Floats) -> Floats:
    kept = np.unique(np.linspace(0, len(xs) - 1, MAX_CURVE_POINTS).round().astype(np.intp))
    return np.column_stack([xs[kept], ys[kept]])


def has_rare_class(data: Dataset, share: float = RARE) -> bool:
    return len(data.classes or ()) == 2 and class_shares(data).min() < share
