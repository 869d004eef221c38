"""Bagging against AdaBoost and gradient boosting: round by round, and under label noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.engine.learners.trees.family import WeightedTrees, answers_of
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.evaluation.holdout import CURVE_POINTS, HoldoutScore, growing_sizes, score_stages
from bagging_core.evaluation.intervals import mean_of
from bagging_core.evaluation.losses import mean_error
from bagging_core.lessons.boosting.adaboost import AdaBoost, boost
from bagging_core.lessons.readings import no_r2_text, winner_text
from bagging_core.lessons.rows import Projection
from bagging_core.models.maps import MEDIUM, SMALL, map_of
from bagging_core.models.memory import scoring_bytes
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.plane import Plane
from bagging_core.models.recipe import Recipe
from bagging_core.wording import METRIC_NAMES, amount, counted, error_text, score_text

# The animation shows every one of the first rounds, and then a few of the later ones.
FIRST_ROUNDS, LATER_ROUNDS = 6, 6
NOISE_LEVELS = (0.0, 0.1, 0.3)
REPEATS = 6
NOISE_ROWS = 1_000
# A spoiled number is off by a normal error of this many of the target's standard deviations.
NOISE_SCALE = 3


@dataclass(frozen=True, eq=False)
class BaggedAndBoosted:
    bagged: Fit
    boosted: AdaBoost

    @property
    def key(self) -> tuple[Recipe, str]:
        return self.bagged.key

    def stages(self, X: Floats, sizes: Sequence[int]) -> tuple[Iterator[Floats], Iterator[Floats]]:
        return self.bagged.stages(X, sizes), self.boosted.stages(self.bagged.prepare(X), sizes)


@dataclass(frozen=True, eq=False)
class Curves:
    """The lists hold bagging's result, AdaBoost's and, where it ran, gradient boosting's."""

    sizes: list[int]
    training: list[HoldoutScore]
    unseen: list[HoldoutScore]
    # "fresh" or "test".
    unseen_name: str
    boosting_rounds: int


@dataclass(frozen=True, eq=False)
class Round:
    """One side's part in one round. The maps are as `maps.map_of` gives them."""

    # Each training row's draws or weight, with a mean of 1.
    row_weights: Floats
    # The rows whose weights grow after this round.
    growing: Bools
    member: Floats
    ensemble: Floats


@dataclass(frozen=True, eq=False)
class NoiseStudy:
    """Arrays are 2 (bagging, boosting) × NOISE_LEVELS × REPEATS."""

    errors: Floats
    # The share of all draws, or of all rounds' weight, that went to spoiled rows.
    attention: Floats
    task: Task


def pair_bytes(training: Dataset) -> int:
    """The memory to train or score a pair."""
    return 600 * training.n_rows + scoring_bytes(training)


def train_pair(
    training: Dataset, rounds: int, depth: int, seed: int = 0, progress: Progress = silent
) -> BaggedAndBoosted:
    recipe = Recipe(complexity=depth, members=rounds, seed=seed)
    bagged = fit_model(recipe, training, part(progress, 0, 0.1))
    n_classes, rest = len(training.classes or ()), part(progress, 0.1, 1)
    return BaggedAndBoosted(
        bagged, boost(bagged.prepared, training.y, n_classes, rounds, depth, seed, rest)
    )


def score_pair(
    pair: BaggedAndBoosted, projection: Projection, progress: Progress = silent
) -> Curves:
    sizes = growing_sizes(pair.bagged.recipe.members, CURVE_POINTS)
    training, unseen = (
        [score_stages(stages, rows) for stages in pair.stages(rows.X, sizes)]
        for rows, _ in steps([projection.training, projection.fresh or projection.test], progress)
    )
    return Curves(
        sizes, training, unseen, "fresh" if projection.fresh else "test", len(pair.boosted.trees)
    )


def animated_rounds(rounds: int) -> list[int]:
    later = np.geomspace(min(rounds, FIRST_ROUNDS), rounds, LATER_ROUNDS + 1).round().astype(int)
    return sorted({*range(1, min(rounds, FIRST_ROUNDS) + 1), *later.tolist()})


def rounds_shown(
    pair: BaggedAndBoosted, plane: Plane, numbers: list[int]
) -> Iterator[tuple[Round, Round]]:
    """Bagging's and boosting's part in these rounds. Once boosting has ended, it stands still."""
    model, boosted = pair.bagged, pair.boosted
    size = SMALL if plane.classes is None and not plane.is_curve else MEDIUM
    shape = map_of(model, plane, size, range(1)).shape
    grid = model.prepare(plane.grid_rows(shape[0]))
    last = [min(number, len(boosted.trees)) - 1 for number in numbers]
    boosting = zip(last, boosted.answers(grid, last), boosted.stages(grid, numbers), strict=True)
    for number, (place, answers, outputs) in zip(numbers, boosting, strict=True):
        member = range(number - 1, number)
        draws = model.ensemble.bags_.counts(member)[0]
        maps = (map_of(model, plane, size, members) for members in (member, range(number)))
        weights, losses = boosted.weights[place], boosted.losses[place]
        factors = np.exp(boosted.tree_weights[place] * losses)
        answers = np.eye(boosted.n_classes)[answers] if boosted.n_classes else answers
        is_growing = factors > weights @ factors * (1 + 1e-9)
        yield (
            Round(draws.astype(np.float64), np.zeros(len(draws), np.bool_), *maps),
            Round(
                weights * len(weights), is_growing, *(x.reshape(shape) for x in (answers, outputs))
            ),
        )


def spoil(data: Dataset, share: float, seed: int) -> tuple[Dataset, Bools]:
    """The rows with a share of wrong targets. For one seed, a larger share spoils more of them."""
    generator = np.random.default_rng(seed)
    is_spoiled = generator.permutation(data.n_rows) < round(share * data.n_rows)
    if data.classes is None:
        wrong: Array = data.y + generator.normal(0, NOISE_SCALE * data.y.std(), data.n_rows)
    else:
        wrong = (data.y + generator.integers(1, len(data.classes), data.n_rows)) % len(data.classes)
    return replace(data, y=np.where(is_spoiled, wrong, data.y)), is_spoiled


def noise_study(
    projection: Projection, rounds: int, depth: int, progress: Progress = silent
) -> NoiseStudy:
    """Spoil training targets only, and test on rows that are left as they were."""
    training, unseen = projection.training.thinned(NOISE_ROWS), projection.fresh or projection.test
    errors, attention = np.empty((2, 2, len(NOISE_LEVELS), REPEATS))
    for (level, repeat), step in steps(list(np.ndindex(errors.shape[1:])), progress):
        spoiled, is_spoiled = spoil(training, NOISE_LEVELS[level], repeat)
        pair = train_pair(spoiled, rounds, depth, repeat, step)
        given = pair.bagged.ensemble.bags_.counts(range(rounds)), pair.boosted.weights
        for side, stages in enumerate(pair.stages(unseen.X, [rounds])):
            errors[side, level, repeat] = mean_error(next(stages), unseen.y, unseen.task)
            attention[side, level, repeat] = given[side][:, is_spoiled].sum() / given[side].sum()
    return NoiseStudy(errors, attention, training.task)


def reading(curves: Curves) -> str:
    bagged, boosted = curves.unseen
    task, rows = bagged.rows.task, counted(bagged.rows.n_rows, f"{curves.unseen_name} row")
    if np.isnan(boosted.score - bagged.score):
        return no_r2_text(rows)
    verdict = winner_text("boosting", boosted, bagged)
    ended = f", which ended with round {curves.boosting_rounds}"
    return (
        f"After {counted(curves.sizes[-1], 'round')}, the {METRIC_NAMES[task]} on {rows} is "
        f"{score_text(bagged.score, task)} for bagging and {score_text(boosted.score, task)} for "
        f"boosting{ended * (curves.boosting_rounds < curves.sizes[-1])}: {verdict}."
    )


def ending_reading(boosted: AdaBoost, rounds: int) -> str:
    """Empty unless boosting ended early."""
    if boosted.ending is None or len(boosted.trees) == rounds:
        return ""
    if boosted.ending == "perfect":
        cause = "its tree made no mistake on the training rows, which leaves nothing to correct"
    elif boosted.n_classes:
        cause = "the next tree could do no better than guessing on the weighted rows"
    else:
        cause = "the next tree's weighted mean miss would be at least half of its largest"
    return f"Boosting ended with round {len(boosted.trees)}: {cause}."


def fit_reading(curves: Curves) -> str:
    bagged, boosted, bagged_new, boosted_new = (
        error_text(one.curve[-1], one.rows.task) for one in (*curves.training, *curves.unseen)
    )
    return (
        f"Boosting's error is {boosted} on the rows that it learned from, and {boosted_new} on "
        f"{curves.unseen_name} rows. Bagging's is {bagged} and {bagged_new}."
    )


def noise_reading(noisy: NoiseStudy) -> str:
    show = partial(error_text, task=noisy.task)
    bagged, boosted = (f"from {show(e[0])} to {show(e[-1])}" for e in noisy.errors.mean(axis=2))
    rises = noisy.errors[:, -1] - noisy.errors[:, 0]
    extra = mean_of(rises[1] - rises[0])
    if extra.beyond_chance:
        verdict = f"{'boosting' if extra.mean > 0 else 'bagging'} suffers more"
    else:
        verdict = "the repeats do not show clearly which suffers more"
    return (
        f"With {NOISE_LEVELS[-1]:.0%} of the training rows given a wrong answer, boosting's error "
        f"goes {boosted} and bagging's {bagged}: {verdict}."
    )


@dataclass(frozen=True, eq=False)
class GradientBoosted:
    # Beside these, on the same rows and with the same trees.
    pair: BaggedAndBoosted
    start: float
    rate: float
    trees: list[Forest]

    @property
    def key(self) -> object:
        return self.pair.key, self.rate

    def sums(self, X: Floats) -> Floats:
        """(Rounds + 1) × rows: the mean target, and then the sum after each round."""
        X = self.pair.bagged.prepare(X)
        corrections = [self.rate * answers_of(tree, X) for tree in self.trees]
        return np.cumsum([np.full(len(X), self.start), *corrections], axis=0)

    def stages(self, X: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        return iter(self.sums(X)[list(sizes), :, None])


def boost_residuals(
    pair: BaggedAndBoosted, depth: int, rate: float, progress: Progress = silent
) -> GradientBoosted:
    X, y = pair.bagged.prepared, pair.bagged.training.y
    grower, once = WeightedTrees(X, 0, depth), np.ones(len(y), np.int64)
    residuals, trees = y - y.mean(), []
    for number, _ in steps(range(pair.bagged.recipe.members), progress):
        trees.append(grower.grow(residuals, once, number))
        residuals = residuals - rate * answers_of(trees[-1], X)
    return GradientBoosted(pair, float(y.mean()), rate, trees)


def score_residuals(
    model: GradientBoosted, projection: Projection, progress: Progress = silent
) -> Curves:
    curves = score_pair(model.pair, projection, progress)
    for scores in (curves.training, curves.unseen):
        scores.append(score_stages(model.stages(scores[0].rows.X, curves.sizes), scores[0].rows))
    return curves


def residuals_reading(curves: Curves) -> str:
    sizes, errors = curves.sizes, curves.unseen[-1].curve
    bagging, adaboost = (amount(one.curve[-1]) for one in curves.unseen[:2])
    sentence = (
        f"After {counted(sizes[-1], 'round')}, the squared error on {curves.unseen_name} "
        f"rows is {amount(errors[-1])}, against {adaboost} for AdaBoost and {bagging} for bagging."
    )
    if amount(errors.min()) == amount(errors[-1]):
        return sentence
    lowest = f"at {amount(errors.min())}, after round {sizes[errors.argmin()]}"
    return f"{sentence} It was lowest, {lowest}."
