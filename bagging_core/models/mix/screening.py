"""The features that are worth encoding."""

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.boosting.binning import bin_table
from bagging_core.models.encoding import SHARE_COLUMNS, fit_encoding, target_columns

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
