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
SCREENED_CELLS = 8_000_000
# Among thousands of features, a U is more often chance than a line is.
BEND_SHARE = 0.5
_SCREENING = Recipe(members=12, min_leaf=3)
_SCREENED_ROWS, _SCREENED_FEATURES, _FINALISTS = 400, 40, 5


def screening_rows(data: Dataset, rows: Ints) -> Ints:
    return at_most(rows, int(np.clip(MAX_CELLS // len(data.features), MIN_ROWS, MAX_ROWS)))


def feature_strengths(data: Dataset, seed: int = 0) -> Floats:
    """How much of the target follows each feature's rank, in a line or in a U."""
    sample = data.thinned(data.n_rows, SCREENED_CELLS)
    encoding, encoded = fit_encoding(sample, np.arange(len(data.features)), seed)
    targets = target_columns(sample, SHARE_COLUMNS, np.random.default_rng(seed)).astype(np.float32)
    shapes, strengths = bin_table(encoded).bins.astype(np.float32), np.zeros(len(data.features))
    for share in (1, BEND_SHARE):
        shapes -= shapes.mean(axis=1, keepdims=True)
        explained = ((shapes @ targets) ** 2).sum(axis=1)
        shapes **= 2
        np.maximum.at(strengths, encoding.sources, share * explained / (shapes.sum(axis=1) + 1e-9))
    return strengths


def strongest_features(data: Dataset, count: int, seed: int = 0) -> Ints:
    """Their positions, ascending."""
    if len(data.features) <= count:
        return np.arange(len(data.features))
    return np.sort(np.argsort(-feature_strengths(data, seed), kind="stable")[:count])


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
        skill = feature_strengths(sample)
        places = sorted(places, key=lambda place: -skill[place])[:_SCREENED_FEATURES]
    finalists = sorted(places, key=lambda place: error((place,)))[:_FINALISTS]
    return min(combinations(finalists, 2), key=error)
