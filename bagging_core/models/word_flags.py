"""The common words of a text, as features that a picture, a rule or a simple search can use."""

from dataclasses import replace

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.datasets.texts import Sparse
from bagging_core.models.encoding import TEXT_TARGETS, fit_encoding, target_columns

# A word is shown only if this many different texts have it, and as many groups if there are any.
FEWEST_TEXTS = 5
FLAGGED_WORDS, WORD_LEVELS = 40, ("absent", "present")


def common_words(data: Dataset, place: int, fewest: int = FEWEST_TEXTS) -> tuple[list[str], Sparse]:
    """Of the text feature at `place`: the words, and rows × words with 1 where a row has one."""
    texts, keys = data.features[place].texts, data.X[:, place]
    assert texts
    phrases, is_filled = texts.phrases, ~np.isnan(keys)
    own = np.searchsorted(texts.keys, np.nan_to_num(keys)) * is_filled
    counts = np.isin(range(len(texts.keys)), own[is_filled]) @ phrases.uses.sign()
    common, words = phrases.as_words(np.flatnonzero(counts >= fewest))
    uses = (phrases.uses[:, common][own].sign() * is_filled[:, None]).tocsc()
    uses.eliminate_zeros()
    if data.groups is None:
        return words, uses
    having = np.split(data.groups[uses.indices], uses.indptr[1:-1])[: len(words)]
    kept = np.flatnonzero([len(np.unique(groups)) >= FEWEST_TEXTS for groups in having])
    return [words[k] for k in kept], uses[:, kept]


def most_telling(data: Dataset, uses: Sparse, count: int) -> Ints:
    """The columns of `uses` that go most with the target."""
    targets = target_columns(data, TEXT_TARGETS, np.random.default_rng(0))
    counts, sums = uses.sum(axis=0), uses.T @ (targets - targets.mean(axis=0))
    strengths = np.hypot.reduce(np.abs(sums), axis=1) / np.sqrt(
        counts * (1 - counts / data.n_rows) + 1
    )
    return np.argsort(-strengths, kind="stable")[:count]


def flagged_word(feature: Feature) -> str | None:
    is_flag = feature.levels == WORD_LEVELS and feature.name != feature.column
    return feature.name.removeprefix(f"{feature.column}: ") if is_flag else None


def with_text_scores(data: Dataset) -> Dataset:
    """Each text gives way to one cross-fitted score."""
    places = np.flatnonzero([feature.is_text for feature in data.features])
    if not len(places):
        return data
    (encoding, encoded), X, features = (
        fit_encoding(data, places, 0),
        data.X.copy(),
        [*data.features],
    )
    for place in places:
        X[:, place] = encoded[:, (encoding.sources == place).argmax()]
        features[place] = Feature(
            f"{features[place].column} (score of its words)", features[place].column
        )
    return replace(data, X=X, features=tuple(features))


def with_word_flags(
    data: Dataset, telling_in: Ints | None = None, fewest: int = FEWEST_TEXTS
) -> Dataset:
    """Each text gives way to its length and to whether it has each of its commonest words.

    `telling_in` takes the words that tell most in those rows, and flatters a score on them.
    """
    if not any(feature.texts for feature in data.features):
        return data
    features, columns = list[Feature](), list[Floats]()
    for place, feature in enumerate(data.features):
        if not (texts := feature.texts):
            features.append(feature)
            columns.append(data.X[:, place])
            continue
        name, keys = feature.column, data.X[:, place]
        features.append(Feature(f"{name} (length)", name))
        columns.append(np.nan_to_num(texts.lengths(keys)))
        words, uses = common_words(data, place, fewest)
        chosen: Ints = np.argsort(-uses.sum(axis=0), kind="stable")[:FLAGGED_WORDS]
        if telling_in is not None:
            chosen = most_telling(data.take(telling_in), uses[telling_in], FLAGGED_WORDS)
        features += [Feature(f"{name}: {words[k]}", name, WORD_LEVELS) for k in chosen]
        columns += list(uses[:, chosen].toarray().T)
    return replace(data, X=np.column_stack(columns), features=tuple(features))
