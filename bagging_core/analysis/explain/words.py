"""The words of a text column that push the prediction up, and those that push it down."""

import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.datasets.texts import Texts, keys_of
from bagging_core.engine.sampling import at_most
from bagging_core.models.protocol import Predictive
from bagging_core.models.word_flags import FEWEST_TEXTS, common_words

# For each output and each way, so many words are tried, of at most so many in all.
WORDS_EACH_WAY, MAX_WORDS = 20, 120
# Each is taken out of at most so many rows. Of a larger table, a sample is searched.
WORD_ROWS, SEARCHED_ROWS = 24, 20_000


@dataclass(frozen=True, eq=False)
class WordEffects:
    feature: Feature
    words: list[str]
    # The share of the rows that have each word.
    shares: Floats
    # Words × outputs: how much higher the prediction of those rows is than without the word.
    effects: Floats


def word_effects(
    model: Predictive, data: Dataset, place: int, fewest: int = FEWEST_TEXTS
) -> WordEffects:
    """Of the words that go most with the target, and that at least `fewest` texts have."""
    data, feature = data.thinned(SEARCHED_ROWS), data.features[place]
    assert feature.texts
    words, uses = common_words(data, place, fewest)
    targets = np.eye(len(data.classes))[data.y] if data.classes else data.y[:, None]
    counts = uses.sum(axis=0)
    ranked = np.argsort(uses.T @ (targets - targets.mean(axis=0)) / counts[:, None] ** 0.5, axis=0)
    ends = np.hstack([ranked[:WORDS_EACH_WAY], ranked[::-1][:WORDS_EACH_WAY]])
    tried = list(dict.fromkeys(ends.ravel().tolist()))[:MAX_WORDS]
    if not tried:
        return WordEffects(feature, [], np.empty(0), np.empty((0, targets.shape[1])))
    having: list[Ints] = [at_most(uses[:, [k]].nonzero()[0], WORD_ROWS) for k in tried]
    rows, word_of = np.concatenate(having), np.repeat(tried, list(map(len, having)))
    cells = feature.texts.cells_of(data.X[rows, place]).to_pylist()
    shorter = pa.array([_without(words[k], cell) for k, cell in zip(word_of, cells, strict=True)])
    X = data.X[rows]
    X[:, place] = keys_of(shorter)
    changes = model.outputs(data.X[rows]) - model.reading({place: Texts.of(shorter)}).outputs(X)
    effects = [
        np.average(changes[word_of == k], 0, data.weights_of(own))
        for k, own in zip(tried, having, strict=True)
    ]
    shares = counts[tried] / data.n_rows
    return WordEffects(feature, [words[k] for k in tried], shares, np.array(effects))


def _without(word: str, cell: str) -> str:
    """With spaces in its place, since a model also reads a text's length."""
    cell, letters = unicodedata.normalize("NFKC", cell), re.escape(word)
    shorter, count = re.subn(rf"(?i)(?<![^\W_]){letters}(?![^\W_])", " " * len(word), cell)
    # In a script without spaces, a word stands among other letters.
    return shorter if count else re.sub(f"(?i){letters}", " " * len(word), cell)
