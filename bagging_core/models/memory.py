"""The memory that fitting and scoring add at their peak, in bytes.

The factors are fitted, a little high, to the peaks that `python -m benchmarks memory` measures.
"""

from dataclasses import replace

from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.sampling import resolve_size
from bagging_core.models.encoding import text_columns
from bagging_core.models.mix.effort import LINEAR_ROWS, PASSES, Effort
from bagging_core.models.mix.fold import ADDED_INPUTS, SAMPLED_CELLS
from bagging_core.models.mix.inputs import MAX_FLAGS
from bagging_core.models.plan import LARGE_TABLE_LEAF, MAX_BAG
from bagging_core.models.preparation import MAX_ADDED_CELLS, MAX_ONE_HOT
from bagging_core.models.recipe import Recipe

MB = 2**20


def copy_bytes(data: Dataset) -> int:
    """Picking rows or features."""
    return data.X.nbytes + min(data.X.nbytes, 16 * MB) + 50 * data.n_rows


def phrase_bytes(text_size: int) -> int:
    """Splitting so many bytes of text into phrases. The longer it is, the more of them recur."""
    return 8 * text_size + min(30 * text_size, 100 * MB)


def text_sizes(data: Dataset) -> list[int]:
    return [feature.texts.cells.nbytes for feature in data.features if feature.texts]


def text_fit_bytes(data: Dataset) -> int:
    """The scores of one text, and the columns of all."""
    size = max(text_sizes(data), default=0)
    return 4 * size + min(30 * size, 100 * MB) + 30 * data.n_rows * text_columns(data)


def scoring_bytes(data: Dataset) -> int:
    """A copy of the rows, the blocks in which they are predicted, and their outputs."""
    blocks = min(3 * data.X.nbytes, 48 * MB)
    return data.X.nbytes + blocks + 20 * _n_outputs(data) + 200 * data.n_rows


def summary_bytes(data: Dataset) -> int:
    """Copies of the columns that are searched, and which sampled rows meet each condition."""
    conditions = 100 * min(data.n_rows, 10_000) * min(len(data.features), 40)
    return scoring_bytes(data) + 16 * data.n_rows * min(len(data.features), 40) + 2 * conditions


def map_bytes(data: Dataset) -> int:
    """Every class has its own pixels."""
    return MB * len(data.classes or ())


def fit_bytes(recipe: Recipe, data: Dataset, most_rows: int | None = None) -> int:
    """The encoded training rows, of which there are at most `most_rows`, and the members."""
    n_rows = min(data.n_rows, most_rows or data.n_rows)
    n_classes, learner = len(data.classes or ()), recipe.kind
    levels = (len(feature.levels or ()) for feature in data.features)
    n_added = sum(n if n <= MAX_ONE_HOT else max(n_classes, 1) for n in levels if n > 2)
    added = min(n_rows * n_added, max(MAX_ADDED_CELLS, n_rows * n_classes))
    encoded = 8 * max(n_rows * len(data.features), added) * (1 + 2 * learner.needs_scaling)
    bag, leaf = resolve_size(recipe.bag_size, n_rows), recipe.min_leaf
    if isinstance(recipe.bag_size, float) and bag > MAX_BAG:
        bag, leaf = MAX_BAG, LARGE_TABLE_LEAF if leaf == 1 else leaf
    encoded += text_fit_bytes(data)
    if not learner.shows_splits:
        return encoded + recipe.members * 8 * min(bag, learner.max_bag or bag)
    leaves = min(bag / leaf**0.75, 2 ** (recipe.complexity or 64))
    # Two classes soon give pure leaves.
    return encoded + int(recipe.members * leaves * (14 if n_classes == 2 else 46))


def verdict_bytes(recipe: Recipe, data: Dataset, kept_size: int) -> int:
    """The folds' ensembles, and the outputs of them, of one member and of a guess.

    They are held one at a time, unless members × training rows is within `kept_size`.
    """
    if 0.8 * data.n_rows * recipe.members <= kept_size:
        recipe = replace(recipe, members=5 * recipe.members // 2)
    copies = data.X.nbytes + min(10 * data.X.nbytes, 16 * MB)
    return fit_bytes(recipe, data) + scoring_bytes(data) + copies + 24 * _n_outputs(data)


def mix_bytes(data: Dataset, effort: Effort = "normal") -> int:
    """All the folds' inputs are held at once. Of a large table they are samples."""
    n_flags = min(sum(len(feature.levels or ()) for feature in data.features), MAX_FLAGS)
    n_inputs = len(data.features) + text_columns(data) + n_flags + ADDED_INPUTS
    inputs = 50 * min(data.n_rows * n_inputs, SAMPLED_CELLS)
    folds = inputs + 3 * data.X.nbytes + 20 * _n_outputs(data)
    # The texts are scored before the learners start.
    largest = max(7_000 * min(data.n_rows, LINEAR_ROWS), text_fit_bytes(data))
    return 30 * MB + largest + PASSES[effort] * folds


def _n_outputs(data: Dataset) -> int:
    return data.n_rows * max(len(data.classes or ()), 1)
