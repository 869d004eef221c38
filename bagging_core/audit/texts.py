"""Which columns are learnt from word by word: sentences, lists, and short texts whose words tell.

A title and a person's name look alike, so a measurement tells them apart. A code has no words.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.texts import count_words
from bagging_core.engine.sampling import at_most
from bagging_core.models.encoding import target_columns
from bagging_core.models.text import N_SCORES, fit_text
from bagging_core.tables.columns.choices import SENTENCE_WORDS, Choices
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.distinct import SAMPLE

# A column of no more labels than this stays a category, as does one whose labels are all common.
FEW_LABELS, RARE_ROWS, RARE_SHARE = 20, 10, 0.1
# In standard errors: how clearly the words of texts that were held out must predict the target.
TELLING = 3.0
MEASURED_TEXTS, MEASURED_CLASSES = 3_000, 3
_SEPARATOR = re.compile(r"\s*[,;|\u3001\uff0c\uff1b]\s*")


def find_texts(columns: Sequence[Column], rows: Ints, target: Column, choices: Choices) -> set[str]:
    """The names of the text features. `columns` hold these `rows` of the table."""
    labels = [
        k for k, x in enumerate(columns) if x.kind in ("category", "text") and x is not target
    ]
    return {
        columns[position].name
        for position in labels
        if columns[position].name not in choices.ignored
        and _is_text(columns[position], position, rows, target, choices)
    }


def _is_text(column: Column, position: int, rows: Ints, target: Column, choices: Choices) -> bool:
    if position in choices.kinds:
        return choices.kinds[position] == "text" and len(column.known) > 0
    if column.mixed_units or (column.levels is not None and len(column.levels) <= FEW_LABELS):
        return False
    cells = choices.reader(position)
    levels = column.levels
    sample = levels[:: len(levels) // SAMPLE + 1] if levels else cells.distinct.sample
    if _are_lists(sample):
        return True
    n_words = np.array([count_words(cell) for cell in sample] or [0])
    if n_words.mean() >= SENTENCE_WORDS and column.kind == "text":
        return True
    sizes = np.bincount(column.known.astype(np.intp))
    if np.median(n_words) < 2 or sizes[sizes < RARE_ROWS].sum() < RARE_SHARE * sizes.sum():
        return False
    return _words_tell(cells.text_column().take(rows), target)


def _are_lists(cells: Sequence[str]) -> bool:
    """Of few or many items, which recur. "Austin, TX" and "Smith, Ann" always have two."""
    lists = [_SEPARATOR.split(cell) for cell in cells]
    sizes, items = (
        np.array([len(own) for own in lists] or [0]),
        {item for own in lists for item in own},
    )
    is_varied = np.median(sizes) > 1 and np.bincount(sizes).max() < 0.8 * len(sizes)
    return bool(is_varied and len(items) < sizes.sum() / 2)


def _words_tell(column: Column, target: Column) -> bool:
    """With one row of each text, so that knowing a label is no help."""
    assert column.texts
    keys, firsts = np.unique(column.values, return_index=True)
    rows = at_most(firsts[~np.isnan(keys)], MEASURED_TEXTS)
    if len(rows) <= FEW_LABELS:
        return False
    keys, y = column.values[rows], target.values[rows]
    texts = column.texts.only(keys)
    y = y.astype(np.intp) if target.levels else pd.Series(y).rank().to_numpy()
    sample = Dataset("", keys[:, None], y, (), "", target.levels)
    targets = target_columns(sample, MEASURED_CLASSES, np.random.default_rng(0))
    scores = fit_text(texts, keys, targets, np.ones(len(y)), np.arange(len(y)))[1]
    return _agreement(scores[:, : N_SCORES * targets.shape[1] : N_SCORES], targets) > TELLING


def _agreement(scores: Floats, targets: Floats) -> float:
    """Their covariance, in its standard errors."""
    products = ((scores - scores.mean(axis=0)) * (targets - targets.mean(axis=0))).sum(axis=1)
    return float(products.sum() / (np.linalg.norm(products) or 1))
