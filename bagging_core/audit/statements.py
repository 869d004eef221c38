"""What a text states outright, as a feature for the search for leaks.

That is a few words that settle the class, or the target's own figure.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.datasets.texts import Texts

# So many phrases, or one for each class. Each has one class in this share of its rows,
FEW_PHRASES, PURE = 6, 0.98
# settles this share of that class, and has these odds against doing so by luck.
LEAST_SHARE, ODDS = 0.1, 1_000
# Unless together they leave at most this share of guessing's errors, only the first counts.
LEFT_OPEN = 0.08
# A number with no more values than this, such as a rating, can be stated in words.
FEW_VALUES = 12
# Of a text's figures, the first and the last so many are tried.
FIGURES = 3
_FIGURE = r"\d+(?:[.,]\d+)*"


def with_statement(data: Dataset, place: int, cases: Ints) -> Dataset:
    """With the class or number that it states for the text at `place`. A case counts once."""
    X, features, feature = data.X.copy(), list(data.features), data.features[place]
    assert feature.texts
    values, classes = np.unique(data.y, return_inverse=True)
    rows, levels = np.flatnonzero(~np.isnan(X[:, place])), None
    keys, stated = X[rows, place], np.full(len(rows), -1)
    if len(rows) and (data.classes or len(values) <= FEW_VALUES):
        stated = _stated_classes(feature.texts, keys, classes[rows], cases[rows])
    if data.classes:
        X[rows, place], levels = stated + 1, ("", *map(str, values))
    elif (stated >= 0).any():
        X[rows, place] = np.where(stated < 0, np.nan, values[stated])
    else:
        X[rows, place] = _likeliest_figures(feature.texts, keys, data.y[rows])
    features[place] = Feature(feature.name, feature.column, levels)
    return replace(data, X=X, features=tuple(features))


def _stated_classes(texts: Texts, keys: Floats, y: Ints, cases: Ints) -> Ints:
    """By a short decision list of words and pairs; -1 where none of it applies."""
    uses = texts.phrases.uses[np.searchsorted(texts.keys, keys)].sign()
    is_counted = np.isin(range(len(y)), np.unique([cases, y], return_index=True, axis=1)[1])
    sizes, stated = np.bincount(y[is_counted]), np.full(len(y), -1)
    uses = uses[:, np.flatnonzero(is_counted @ uses >= np.log(ODDS))].tocsc()
    if not uses.shape[1]:
        return stated
    surprise, first = -np.log(sizes.clip(1) / sizes.sum()), stated
    for turn in range(max(FEW_PHRASES, len(sizes))):
        is_open = is_counted & (stated < 0)
        counts = uses.T @ (is_open[:, None] & (y[:, None] == np.arange(len(sizes))))
        is_pure = counts >= np.maximum(PURE * counts.sum(axis=1)[:, None], LEAST_SHARE * sizes)
        evidence = counts * surprise * is_pure
        phrase, label = np.unravel_index(evidence.argmax(), evidence.shape)
        if evidence[phrase, label] < np.log(ODDS * len(counts)):
            break
        stated = np.where((stated < 0) & (uses[:, [phrase]].toarray()[:, 0] > 0), label, stated)
        first = first if turn else stated
    left_open = np.bincount(y[is_counted & (stated < 0)], minlength=1)
    is_settled = left_open.sum() - left_open.max() <= LEFT_OPEN * (sizes.sum() - sizes.max())
    return stated if is_settled else first


def _likeliest_figures(texts: Texts, keys: Floats, y: Floats) -> Floats:
    """Those at the place in the texts, and in the spelling, that agree most with the target."""
    figures = pd.Series(texts.cells_of(keys).to_pylist(), dtype=object).str.findall(_FIGURE)
    best, most = np.full(len(y), np.nan), 0.0
    for place in range(-FIGURES, FIGURES) if figures.any() else ():
        own = figures.str.get(place).astype(object).fillna("").astype(str)
        for plain in (own.str.replace(",", ""), own.str.replace(".", "").str.replace(",", ".")):
            values = pd.to_numeric(plain, errors="coerce").to_numpy(float)
            is_known = np.isfinite(values)
            ours, theirs = (rankdata(x[is_known]) - (is_known.sum() + 1) / 2 for x in (values, y))
            if (agreement := abs(ours @ theirs)) > most:
                best, most = np.where(is_known, values, np.nan), agreement
    return best
