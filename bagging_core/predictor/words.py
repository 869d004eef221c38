"""The words of one text that push its prediction up or down."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from bagging_core.datasets.texts import Texts, keys_of, word_spans
from bagging_core.models.text import N_SCORES, TextScorer

# A word is marked if it does this share of what the strongest does, and is among the strongest.
MARKED_SHARE, MAX_MARKED = 0.2, 12


@dataclass(frozen=True)
class MarkedText:
    column: str
    # The cell in pieces. Each has its push, from -1 to 1, or 0 if it is not marked.
    pieces: tuple[tuple[str, float], ...]


def mark_words(
    scorers: Sequence[TextScorer], column: str, cell: str, n_classes: int, position: int
) -> MarkedText:
    """By each word's weight in the linear scores, for the class at `position` or for a number.

    Taking a word out would show nothing where the others already make the answer sure.
    """
    spans, n_targets = word_spans(cell), n_classes if n_classes > 2 else 1
    # The scores of very many classes are of blends, and say nothing about one of them.
    if not (spans and scorers) or len(scorers[0].offsets) != N_SCORES * n_targets:
        return MarkedText(column, ((cell, 0.0),))
    words = [cell[start:end] for start, end in spans]
    # A pair's weight is shared between its two words.
    pairs = [cell[first[0] : second[1]] for first, second in pairwise(spans)]
    cells = pa.array(words + pairs)
    texts = Texts.of(cells)
    sums = np.mean([scorer.sums(texts.phrases)[:, position % n_targets] for scorer in scorers], 0)
    alone, together = np.split(sums[np.searchsorted(texts.keys, keys_of(cells))], [len(words)])
    shared = (together - alone[:-1] - alone[1:]) / 2
    pushes = alone + np.append(shared, 0) + np.append(0, shared)
    pushes *= (-1 if n_classes == 2 and position == 0 else 1) / (np.abs(pushes).max() or 1)
    pieces, done = [], 0
    for place in np.sort(np.argsort(-np.abs(pushes), kind="stable")[:MAX_MARKED]):
        if abs(pushes[place]) >= MARKED_SHARE:
            pieces += [(cell[done : spans[place][0]], 0.0), (words[place], float(pushes[place]))]
            done = spans[place][1]
    return MarkedText(column, (*pieces, (cell[done:], 0.0)))
