"""A quick look at every feature by itself, to choose those that are worth a real fit."""

from itertools import combinations

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.boosting.binning import bin_table
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.folds import holdout
from bagging_core.evaluation.losses import mean_error
from bagging_core.models.encoding import SHARE_COLUMNS, fit_encoding, target_columns
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

MIN_ROWS, MAX_ROWS, MAX_CELLS = 200, 20_000, 4_000_000
_SCREENING = Recipe(members=12, min_leaf=3)
_SCREENED_ROWS, _SCREENED_FEATURES, _FINALISTS = 400, 40, 5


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


def telling_features(data: Dataset) -> tuple[int, ...]:
    """Two features that predict the target well together, judged on training rows alone."""
    if len(data.features) <= 2:
        return tuple(range(len(data.features)))
    sample = data.take(holdout(data)[0]).thinned(_SCREENED_ROWS)

    def error(features: tuple[int, ...]) -> float:
        model = fit_model(_SCREENING, sample.select(features))
        outputs = next(model.training_stages([_SCREENING.members]))
        return mean_error(outputs, sample.y, sample.task)

    # Numbers make a better picture than categories do.
    numbers = [place for place, feature in enumerate(data.features) if feature.levels is None]
    places = numbers if len(numbers) >= 2 else list(range(len(data.features)))
    if len(places) > _SCREENED_FEATURES:
        skill = neighbour_skill(sample, np.arange(sample.n_rows), reach=5)
        places = sorted(places, key=lambda place: -skill[place])[:_SCREENED_FEATURES]
    finalists = sorted(places, key=lambda place: error((place,)))[:_FINALISTS]
    return min(combinations(finalists, 2), key=error)


MAX_FEATURES, SCREENED_CELLS = 500, 8_000_000


def screen_features(training: Dataset, seed: int) -> Ints:
    """Of a wide table, the features whose ranks correlate most with the target."""
    features = np.arange(len(training.features))
    if len(features) <= MAX_FEATURES:
        return features
    sample = training.thinned(training.n_rows, SCREENED_CELLS)
    encoding, encoded = fit_encoding(sample, features, seed)
    ranks = bin_table(encoded).bins.astype(np.float32)
    ranks -= ranks.mean(axis=1, keepdims=True)
    random = np.random.default_rng(seed)
    targets = target_columns(sample, SHARE_COLUMNS, random).astype(np.float32)
    scores = np.zeros(len(features))
    strengths = ((ranks @ targets) ** 2).sum(axis=1) / ((ranks**2).sum(axis=1) + 1e-9)
    np.maximum.at(scores, encoding.sources, strengths)
    return np.sort(np.argsort(-scores, kind="stable")[:MAX_FEATURES])
