"""Drivers: sets of columns that stand in for each other, and that the model cannot do without.

A set is shuffled as a whole in held-out rows, so that no twin covers for it. What is shown of a
driver is counted in the table itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from scipy.stats import rankdata

from bagging_core.analysis.explain.importance import sample_of_test
from bagging_core.analysis.summary.conditions import (
    MAX_LABELS,
    Outcome,
    bins_of,
    in_words,
    is_crowd,
    readable,
)
from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Statistic
from bagging_core.evaluation.losses import permuted_errors, row_losses
from bagging_core.models.plan import Plan
from bagging_core.models.preparation import commonest_levels
from bagging_core.models.protocol import Predictive
from bagging_core.models.screening import strongest_features
from bagging_core.models.word_flags import WORD_LEVELS, flagged_word
from bagging_core.tables.columns.display import feature_name
from bagging_core.wording import listed, quoted

# A rough round of shuffles picks the finalists.
MAX_DRIVERS, FINALISTS, TRIED_FEATURES = 5, 8, 50
# Unless shuffling all columns together matters, at the level of so many tests, nothing does.
GATE_TESTS = 5
# In standard errors, a clear gap between two bins.
CLEAR_T = 2.5
# Columns stand in for each other from this mean correlation up.
ALIKE, COMPARED_ROWS = 0.7, 2_000
# A driver's rise in the loss is at least this share of the strongest one's.
LEAST_STRENGTH = 0.005
MAX_SHUFFLES, FEWEST_SHUFFLED, SHUFFLED_CELLS = 2, 50, 10_000_000
# A fold's model that was too large to keep is fitted again on a sample.
REFITTED_ROWS, REFITTED_CELLS = 4_000, 400_000
DESCRIBED_ROWS, SHOWN_BARS = 50_000, 7
# The outcome rises or falls with a number if its ends span this share of the whole range.
STEADY = 0.7


class Bar(NamedTuple):
    name: str
    rows: int
    mean: float


@dataclass(frozen=True, eq=False)
class Driver:
    # The first is the one that is shown.
    columns: tuple[str, ...]
    feature: Feature
    outcome: Outcome
    bars: tuple[Bar, ...]
    # Its direction and size, to follow "The rate" or "The mean".
    effect: str

    @property
    def name(self) -> str:
        return feature_name(self.feature)

    @property
    def text(self) -> str:
        others = f", with {listed(self.columns[1:])}" if self.columns[1:] else ""
        return f"{quoted(self.name)}{others}: {self.outcome.name} {self.effect}"


class _Shuffled(NamedTuple):
    """What shuffling one set of columns does, over all folds."""

    rise: Statistic
    # For each shuffled row: the row whose values it took, and the change in its outputs.
    donors: Ints
    changes: Floats


def find_drivers(
    validation: CrossValidation, plan: Plan, outcome: Outcome, progress: Progress
) -> tuple[Driver, ...]:
    """The strongest first. Of more than two classes, each shows the one that it moves most."""
    data, position = outcome.data, outcome.position
    folds = steps(range(validation.n_folds), part(progress, 0, 0.3))
    models = [_fold_model(validation, plan, fold, step) for fold, step in folds]
    tried = {data.features[k].column for k in strongest_features(data, TRIED_FEATURES)}
    sets = alike_columns(data, [name for name in data.columns if name in tried])
    places = [[place for name in own for place in data.positions[name]] for own in sets]
    alone = [_spreads(_sample(data, own)).sum(axis=1).max() for own in places]

    def strengths(among: Sequence[int], effort: float, progress: Progress) -> dict[int, _Shuffled]:
        """Strongest first, by what a set adds to the others plus what it explains alone."""
        found = _shuffle(validation, models, [places[k] for k in among], effort, progress)
        pairs = zip(among, found, strict=True)
        return dict(sorted(pairs, key=lambda pair: -pair[1].rise.mean / 2 - alone[pair[0]]))

    (whole,) = _shuffle(validation, models, [list(range(len(data.features)))], 0.3, silent)
    # The folds share their training rows, which can double the variance where there is no signal.
    if whole.rise.mean <= np.sqrt(2) * whole.rise.margin(GATE_TESTS):
        return ()
    finalists = list(range(len(sets)))
    if len(sets) > FINALISTS:
        finalists = list(strengths(finalists, 0.5, part(progress, 0.3, 0.5)))[:FINALISTS]
    found = strengths(finalists, 1.5, part(progress, 0.5, 1))
    n_tests = len(sets) + len(data.columns) - len(tried)
    least = max(LEAST_STRENGTH * max(x.rise.mean for x in found.values()), 0)
    clear = [k for k, x in found.items() if x.rise.mean > max(least, x.rise.margin(n_tests))]
    return tuple(_describe(data, places[k], position, found[k]) for k in clear[:MAX_DRIVERS])


def alike_columns(data: Dataset, columns: Sequence[str]) -> list[list[str]]:
    """Sets of them, by Spearman's correlation, the correlation ratio or Cramér's V."""
    if len(columns) == 1:
        return [list(columns)]
    sample = data.select([data.positions[name][0] for name in columns]).thinned(COMPARED_ROWS)
    bases = [_basis(x, cells) for x, cells in zip(sample.features, sample.X.T, strict=True)]
    sizes = np.array([basis.shape[1] for basis in bases])
    owners, joined = np.repeat(np.eye(len(bases)), sizes, axis=1), np.hstack(bases)
    shared = owners @ (joined.T @ joined) ** 2 @ owners.T
    # What unrelated columns share by chance, which is much for many labels in few rows.
    most = np.minimum.outer(sizes, sizes).clip(1)
    shared = (shared - np.outer(sizes, sizes) / sample.n_rows) / most
    distances = squareform(1 - np.sqrt(shared.clip(0, 1)), checks=False)
    labels = fcluster(linkage(distances, "average"), 1 - ALIKE, "distance")
    return [[x for x, own in zip(columns, labels, strict=True) if own == k] for k in set(labels)]


def _basis(feature: Feature, cells: Floats) -> Floats:
    """Orthonormal columns that span a number's ranks, or a category's commonest labels."""
    known = cells[~np.isnan(cells)]
    if feature.levels is None or not len(known):
        ranks = rankdata(cells, nan_policy="omit") - (len(known) + 1) / 2
        spanned = np.nan_to_num(ranks)[:, None]
    else:
        spanned = 1.0 * (cells[:, None] == commonest_levels(known, MAX_LABELS))
    vectors, sizes, _ = np.linalg.svd(spanned - spanned.mean(axis=0), full_matrices=False)
    return vectors[:, sizes > 1e-6]


def _fold_model(
    validation: CrossValidation, plan: Plan, fold: int, progress: Progress
) -> Predictive:
    if isinstance(kept := validation.results[fold].inspected, Predictive):
        return kept
    training = validation.data.take(at_most(validation.folds[fold][0], REFITTED_ROWS))
    return plan.fit(training.thinned(REFITTED_ROWS, REFITTED_CELLS), progress).without_rows()


def _shuffle(
    validation: CrossValidation,
    models: Sequence[Predictive],
    places: Sequence[list[int]],
    effort: float,
    progress: Progress,
) -> list[_Shuffled]:
    """For each set of features. `effort` is a multiple of the rows that a model can afford."""
    data = validation.data
    affordable = min(effort * models[0].affordable_rows, SHUFFLED_CELLS / len(data.features))
    size = max(FEWEST_SHUFFLED, int(affordable / len(places) / len(models)))
    rows, donors, changes = [], [], []
    for (fold, model), step in steps(list(enumerate(models)), progress):
        test, random = validation.folds[fold][1], np.random.default_rng(fold)
        own, answers = sample_of_test(data, test, size), partial(_answers, model, data)
        count = int(np.clip(size // len(own), 1, MAX_SHUFFLES))
        rows.append(np.tile(own, count))
        donors.append(np.concatenate([random.permutation(test)[: len(own)] for _ in range(count)]))
        shuffled = permuted_errors(answers, data.X, rows[-1], donors[-1], places, step)
        intact = np.tile(answers(data.X[own], own), (count, 1))
        changes.append(shuffled.reshape(len(places), *intact.shape) - intact)
    return [
        _Shuffled(
            validation.ratio(rows, [x[:, -1] for x in own]), np.concatenate(donors), np.vstack(own)
        )
        for own in zip(*changes, strict=True)
    ]


def _answers(model: Predictive, data: Dataset, X: Floats, rows: Ints) -> Floats:
    """The outputs, and then the squared or Brier loss."""
    outputs = model.outputs(X)
    return np.column_stack([outputs, row_losses(outputs, data.y[rows], "brier")])


def _sample(data: Dataset, places: list[int]) -> Dataset:
    return readable(data.select(places).thinned(COMPARED_ROWS))


def _spreads(data: Dataset) -> Floats:
    """Features × outputs: the variance that lies between a feature's bins, beyond chance."""
    targets = np.eye(len(data.classes))[data.y] if data.classes else data.y[:, None]
    weights = data.weights_of() / data.weights_of().sum()
    targets = targets - weights @ targets
    spreads = np.zeros((len(data.features), targets.shape[1]))
    for place, spread in enumerate(spreads):
        for rows in bins_of(data, place).values():
            own, values = weights[rows], targets[rows]
            spread += ((own @ values) ** 2 - own**2 @ values**2) / own.sum()
    return spreads


def _describe(whole: Dataset, places: list[int], position: int, shuffled: _Shuffled) -> Driver:
    """By the feature, and of many classes the class, whose bins differ most."""
    data = readable(whole.select(places))
    spreads = _spreads(data.thinned(DESCRIBED_ROWS))
    order = np.argsort(-spreads.sum(axis=1), kind="stable")
    columns = tuple(dict.fromkeys(data.features[k].column for k in order))
    position = int(spreads[order[0]].argmax()) if len(data.classes or ()) > 2 else position
    feature, outcome = data.features[order[0]], Outcome(whole, position)
    bins = bins_of(data, order[0])
    if feature.levels is WORD_LEVELS:
        bins = _word_bins(data, order, feature.column)
        feature = Feature(feature.column, feature.column, tuple(bins), is_text=True)
    bins = {name: rows for name, rows in bins.items() if is_crowd(data, rows)}
    bars = [Bar(name, int(rows.sum()), outcome.mean(rows)) for name, rows in bins.items()]
    if len(bars) < 2:
        effect = "depends on it, but each of its values has too few rows or subjects to be shown."
        return Driver(columns, feature, outcome, (), effect)
    first, second, effect = _contrast(feature, bars, outcome)
    ends = [bins[bar.name] for bar in (first, second)]
    # The model's answers when any row is given the values of one bin or of the other.
    moved = [shuffled.changes[rows[shuffled.donors], position] for rows in ends]
    if abs(_t_value(*(outcome.values[rows] for rows in ends))) < CLEAR_T:
        effect = "shows no clear pattern by it alone. It matters together with other columns."
    elif _t_value(*moved) * np.sign(first.mean - second.mean) < -CLEAR_T:
        effect += " Among rows that are otherwise alike, it is the other way round."
    return Driver(columns, feature, outcome, _fewer(feature, bars), effect)


def _word_bins(data: Dataset, order: Ints, column: str) -> dict[str, Bools]:
    """The rows that have each of a text's most telling words."""
    flags = (k for k in order if data.features[k].levels is WORD_LEVELS)
    own = (k for k in flags if data.features[k].column == column)
    bins = {
        str(flagged_word(data.features[k])): data.X[:, k] == 1 for k in islice(own, SHOWN_BARS - 1)
    }
    return bins | {"(none of these)": ~np.logical_or.reduce(list(bins.values()))}


def _contrast(feature: Feature, bars: Sequence[Bar], outcome: Outcome) -> tuple[Bar, Bar, str]:
    """The two bins that tell the story, and the sentence that compares them."""
    low, high = min(bars, key=lambda bar: bar.mean), max(bars, key=lambda bar: bar.mean)
    filled = [bar for bar in bars if bar.name != "(blank)"]
    first, last = filled[0], filled[-1]

    def at(bar: Bar, form: str = "{} {}") -> str:
        where = f"{'with' if feature.is_text else 'for'} {quoted(bar.name)}"
        where = in_words(bar.name) if feature.levels is None else where
        return form.format(outcome.text(bar.mean), where if bar in filled else "where it is blank")

    if feature.levels is None and abs(last.mean - first.mean) >= STEADY * (high.mean - low.mean):
        verb = "rises" if last.mean > first.mean else "falls"
        return first, last, f"{verb} from {at(first, '{} ({})')} to {at(last, '{} ({})')}."
    return high, low, f"is {at(high)}, against {at(low)}."


def _t_value(first: Floats, second: Floats) -> float:
    if min(len(first), len(second)) < 2:
        return 0.0
    error = np.sqrt(first.var(ddof=1) / len(first) + second.var(ddof=1) / len(second))
    gap = first.mean() - second.mean()
    return float(gap / (error + 1e-9 * abs(gap))) if gap else 0.0


def _fewer(feature: Feature, bars: Sequence[Bar]) -> tuple[Bar, ...]:
    """Labels go from the highest to the lowest. Of many, those in the middle are left out."""
    if feature.levels is None or (feature.name != feature.column and len(bars) <= SHOWN_BARS):
        return tuple(bars)
    ranked = sorted(bars, key=lambda bar: -bar.mean)
    return tuple(ranked if len(ranked) <= SHOWN_BARS else ranked[:3] + ranked[-2:])
