"""How unstable each learner is, what its fits look like, and what bagging gains it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset, bag_units
from bagging_core.engine.jobs import Progress, run_batches, silent, steps
from bagging_core.engine.learners.catalogue import learners_for
from bagging_core.evaluation.intervals import Estimate, around
from bagging_core.evaluation.losses import loss
from bagging_core.lessons.rows import experiment_rows, training_set
from bagging_core.models.model import Model
from bagging_core.models.plan import make_plan
from bagging_core.models.plane import Plane, plane_of
from bagging_core.models.preparation import commonest_levels
from bagging_core.models.recipe import Recipe

# The test rows are left out in this many blocks, to see how much a result owes to them.
BLOCKS = 20
# The models of this many training sets are kept, to be drawn.
KEPT_ROUNDS = 10
MIN_ROUNDS = 3

CURVE_POINTS, PIXELS = 120, 160
# A map is asked for on a grid with this many points a side, or fewer on a wide table.
GRID, MAX_GRID_CELLS = 54, 1_000_000


class NamedRecipe(NamedTuple):
    # In a chart, and in a sentence.
    name: str
    noun: str
    recipe: Recipe


@dataclass(frozen=True, eq=False)
class Gain:
    name: str
    noun: str
    # Between models from two training sets: the share of rows on which they disagree, or the root
    # mean square gap between their answers, as a share of the target's standard deviation.
    instability: Estimate
    # The share of one model's error that the ensemble does without.
    gain: Estimate
    single_error: float
    bagged_error: float
    singles: Sequence[Model]
    ensembles: Sequence[Model]


@dataclass(frozen=True, eq=False)
class Gains:
    training: Dataset
    n_test_rows: int
    rounds: int
    members: int
    learners: list[Gain]

    @property
    def key(self) -> tuple[str, int, int]:
        """What stands for these results in a cache."""
        return self.training.key, self.rounds, self.members


def named_recipes(data: Dataset) -> list[NamedRecipe]:
    """Every learner that can do the task, at its default setting, and the stump."""
    tree, *others = (
        NamedRecipe(learner.short_label, learner.noun, Recipe(key))
        for key, learner in learners_for(data.task).items()
    )
    return [tree, NamedRecipe("Stump", "stump", Recipe(complexity=1)), *others]


def measure_gains(data: Dataset, rounds: int, members: int, progress: Progress = silent) -> Gains:
    """Every learner meets the same training sets. `rounds` is at least MIN_ROUNDS."""
    training, test = experiment_rows(data)
    learners = [
        _measure(named, members, training, test, rounds, step)
        for named, step in steps(named_recipes(data), progress)
    ]
    return Gains(training, test.n_rows, rounds, members, learners)


def _measure(
    named: NamedRecipe,
    members: int,
    training: Dataset,
    test: Dataset,
    rounds: int,
    progress: Progress,
) -> Gain:
    n_bagged = bagged_rounds(rounds)

    def fit_round(turn: int) -> tuple[list[Array], list[Model]]:
        rows = training_set(training, turn)
        recipe = replace(named.recipe, members=members, seed=turn)
        plan = make_plan(recipe, rows, subspaces=False)
        models = [fit(rows) for fit in (plan.fit_single, plan.fit)[: 1 + (turn < n_bagged)]]
        kept = [model.without_rows() for model in models if turn < min(KEPT_ROUNDS, n_bagged)]
        return [model.predict(test.X) for model in models], kept

    fitted = run_batches(fit_round, range(rounds), progress=progress, shares_memory=True)
    every_single = np.transpose([answers[0] for answers, _ in fitted])
    alone, bagged = np.transpose([answers for answers, _ in fitted[:n_bagged]], (1, 2, 0))
    singles, ensembles = zip(*(models for _, models in fitted if models), strict=True)
    before, after = (loss(x, test.y[:, None], test.task).mean() for x in (alone, bagged))
    measures = instability(every_single, test), gain(alone, bagged, test)
    return Gain(named.name, named.noun, *measures, before, after, singles, ensembles)


def bagged_rounds(rounds: int) -> int:
    """A gain is a paired difference, so it needs fewer of the costly sets than instability does."""
    return max(MIN_ROUNDS, rounds // 2)


def instability(answers: Array, test: Dataset) -> Estimate:
    """`answers` are test rows × rounds."""
    blocks, spread = _blocks(test), test.y.var() or 1.0
    gaps = np.stack([blocks @ loss(answers, one[:, None], test.task) for one in answers.T], axis=1)

    def measure(kept: Floats, rounds: Floats) -> float:
        n_pairs = rounds.sum() * (rounds.sum() - 1)
        gap = rounds @ np.tensordot(kept, gaps, 1) @ rounds / n_pairs / (kept @ blocks).sum()
        return float(gap if test.classes else np.sqrt(gap / spread))

    found = _jackknife(measure, *gaps.shape[:2])
    return replace(found, low=max(found.low, 0.0))


def gain(alone: Array, bagged: Array, test: Dataset) -> Estimate:
    blocks = _blocks(test)
    before, after = (blocks @ loss(x, test.y[:, None], test.task) for x in (alone, bagged))

    def measure(kept: Floats, rounds: Floats) -> float:
        error, left = kept @ before @ rounds, kept @ after @ rounds
        # As a share of the larger error, a loss is bounded as a gain is, even from no error at all.
        return float((error - left) / max(error, left)) if error or left else 0.0

    found = _jackknife(measure, *before.shape)
    return Estimate(found.mean, max(found.low, -1.0), min(found.high, 1.0))


def reading(gains: Sequence[Gain]) -> str:
    gainers = [found for found in gains if found.gain.low > 0]
    if not gainers:
        return "On this data, no learner gains from bagging by more than chance could explain."
    best = max(gainers, key=lambda found: found.gain.mean)
    most_stable, *_, least_stable = sorted(gains, key=lambda found: found.instability.mean)
    role = ", the least stable learner here," if best is least_stable else ""
    first = f"The {best.noun}{role} gains most: bagging cuts its error by {best.gain.mean:.0%}."
    if most_stable is best:
        return first
    if not most_stable.gain.beyond_chance:
        outcome = "shows no clear gain"
    else:
        verb = "gains" if most_stable.gain.mean > 0 else "loses"
        outcome = f"{verb} {abs(most_stable.gain.mean):.1%}"
    return f"{first} The {most_stable.noun}, the most stable, {outcome}."


def _blocks(test: Dataset) -> Floats:
    """Blocks × rows of 0 and 1. Groups, stretches of time and copies are kept whole."""
    unit_of = bag_units(test)
    return np.eye(min(BLOCKS, unit_of.max() + 1))[:, unit_of % BLOCKS]


def _jackknife(measure: Callable[[Floats, Floats], float], n_blocks: int, rounds: int) -> Estimate:
    """Leaves out each training set and each block of test rows in turn, and adds the variances."""
    all_blocks, all_rounds = np.ones(n_blocks), np.ones(rounds)
    variance = (rounds - 1) * np.var([measure(all_blocks, rest) for rest in 1 - np.eye(rounds)])
    if n_blocks > 1:
        rests = 1 - np.eye(n_blocks)
        variance += (n_blocks - 1) * np.var([measure(rest, all_rounds) for rest in rests])
    freedom = min(rounds, max(2, n_blocks)) - 1
    return around(measure(all_blocks, all_rounds), float(variance), freedom)


@dataclass(frozen=True, eq=False)
class Refits:
    plane: Plane
    # From the least stable learner on, its fit on each training set: a curve, or a map of classes.
    fits: dict[str, Array]


def refits(
    gains: Gains, features: tuple[int, ...], bagged: bool, progress: Progress = silent
) -> Refits:
    """The other features are held at typical values. A number's fits take only one feature."""
    training = gains.training
    plane = plane_of(training.select(features))
    side = int(np.clip(np.sqrt(MAX_GRID_CELLS / len(training.features)), 8, GRID))
    points = plane.grid_rows(CURVE_POINTS if plane.is_curve else side)
    X = np.tile(typical_row(training), (len(points), 1))
    X[:, features] = points

    def fit_of(model: Model) -> Array:
        outputs = model.outputs(X)
        return outputs[:, 0] if plane.is_curve else _class_map(outputs.reshape(side, side, -1))

    learners = sorted(gains.learners, key=lambda gain: -gain.instability.mean)
    groups = {gain.name: gain.ensembles if bagged else gain.singles for gain in learners}
    models = [model for group in groups.values() for model in group]
    fits = np.array(run_batches(fit_of, models, progress=progress, shares_memory=True))
    return Refits(plane, dict(zip(groups, np.split(fits, len(groups)), strict=True)))


def typical_row(data: Dataset) -> Floats:
    """The median of each number, and the commonest level of each category."""
    row = np.ma.median(np.ma.masked_invalid(data.X), axis=0).filled(np.nan)
    for place, feature in enumerate(data.features):
        if feature.levels is not None and not np.isnan(row[place]):
            row[place] = commonest_levels(data.X[:, place], 1)[0]
    return row


def _class_map(outputs: Floats) -> Array:
    """The winning class in each pixel. Blending the grid's outputs first smooths the edges."""
    side = len(outputs)
    places = ((np.arange(PIXELS) + 0.5) * side / PIXELS - 0.5).clip(0, side - 1)
    blend = (1 - np.abs(places[:, None] - np.arange(side))).clip(0)
    winners = np.unique(outputs.argmax(axis=2))
    blended = blend @ outputs.transpose(2, 0, 1)[winners] @ blend.T
    # Rounding keeps an even vote from breaking into speckles.
    return winners.astype(np.int16)[blended.round(9).argmax(axis=0)]
