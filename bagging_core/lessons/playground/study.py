"""What the Playground measures: a model's scores, its members' votes, and one member's tree."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.ensemble.committee import MAX_CELLS, decide
from bagging_core.engine.ensemble.out_of_bag import blank_if_too_few
from bagging_core.engine.jobs import Progress, chunks, silent, steps
from bagging_core.engine.learners.trees.nodes import LEAF
from bagging_core.evaluation.holdout import (
    CURVE_POINTS,
    HoldoutScore,
    growing_sizes,
    live_split,
    score_stages,
)
from bagging_core.evaluation.losses import score
from bagging_core.lessons.rows import Projection
from bagging_core.models.memory import (
    scoring_bytes,
)
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.plane import Plane, positions
from bagging_core.models.preparation import MAX_ONE_HOT
from bagging_core.models.recipe import Recipe
from bagging_core.wording import split_sides

REACH_PIXELS = 7

MAX_DEPTH = 4
# A count of votes names this many classes.
LISTED_CLASSES = 3


@dataclass(frozen=True, eq=False)
class ModelScores:
    sizes: list[int]
    training: HoldoutScore
    out_of_bag: HoldoutScore
    test: HoldoutScore
    fresh: HoldoutScore | None = None

    @property
    def unseen(self) -> HoldoutScore:
        return self.fresh or self.test


def score_model(model: Fit, projection: Projection, progress: Progress = silent) -> ModelScores:
    sizes = growing_sizes(model.recipe.members, CURVE_POINTS)

    def scored(rows: Dataset, stages: Iterable[Floats], step: Progress) -> HoldoutScore:
        return score_stages((x for _, x in zip(steps(sizes, step), stages, strict=True)), rows)

    out_of_bag = map(partial(blank_if_too_few, model.ensemble.bags_), model.training_stages(sizes))
    passes = [(projection.training, x) for x in (model.training_stages(sizes, False), out_of_bag)]
    passes += [(x, model.stages(x.X, sizes)) for x in (projection.test, projection.fresh) if x]
    return ModelScores(sizes, *(scored(*one, step) for one, step in steps(passes, progress)))


def score_member(model: Fit, projection: Projection, member: int) -> float:
    """On the rows of `ModelScores.unseen`."""
    rows = projection.fresh or projection.test
    return score(model.outputs(rows.X, range(member, member + 1)), rows.y, rows.task)


def scores_bytes(model: Fit) -> int:
    """The memory that `score_model` needs, most of it for which rows are in which bag."""
    return 4 * model.recipe.members * model.training.n_rows + scoring_bytes(model.training)


def score_with_all_features(data: Dataset, recipe: Recipe, progress: Progress = silent) -> float:
    training, test = live_split(data)
    return score(fit_model(recipe, training, progress).outputs(test.X), test.y, data.task)


@dataclass(frozen=True, eq=False)
class Votes:
    point: Floats
    # Each member's class position or number.
    answers: Floats
    # The combined class position or number of those who vote; NaN if nobody does.
    outcome: float
    # The voting rule, and the share of the combined vote that each class got under it.
    rule: str
    shares: Floats
    # For a training row: its number from 0, its own target, and who may not vote, having seen it.
    row: int | None = None
    actual: float | None = None
    in_bag: Ints | None = None

    @property
    def voters(self) -> Ints:
        return np.delete(np.arange(len(self.answers)), [] if self.in_bag is None else self.in_bag)

    def by_class(self) -> dict[int, Ints]:
        """The voters for each class that has any, from the most votes down."""
        voters = self.voters
        picks = self.answers[voters].astype(int)
        counts = np.bincount(picks)
        labels = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {label: voters[picks == label] for label in labels.tolist()}


def votes_at(model: Fit, plane: Plane, x: float, y: float) -> Votes:
    point = np.array([[x, y]])
    X = plane.rows_at(point)
    outcome, outputs = float(model.predict(X)[0]), model.outputs(X)[0]
    return Votes(point[0], model.answers(X)[:, 0], outcome, model.recipe.voting, outputs)


def votes_on_row(model: Fit, row: int) -> Votes:
    training, n_members = model.training, model.recipe.members
    batches = chunks(range(n_members), MAX_CELLS // training.n_rows)
    left_out = np.concatenate([model.ensemble.bags_.left_out(batch)[:, row] for batch in batches])
    outputs = next(model.training_stages([n_members]))[row]
    outcome = float(decide(outputs, training.classes is not None)) if left_out.any() else np.nan
    return Votes(
        positions(training)[row],
        model.answers(training.X[[row]])[:, 0],
        outcome,
        model.recipe.voting,
        outputs,
        row,
        float(training.y[row]),
        np.flatnonzero(~left_out),
    )


def row_under(points: Floats, place: tuple[float, float], pixel: tuple[float, float]) -> int | None:
    """The nearest of the points, if it is within a few pixels of the place."""
    distances = np.nan_to_num(np.hypot(*((points - place) / pixel).T), nan=np.inf)
    return int(distances.argmin()) if distances.min() <= REACH_PIXELS else None


def changes(before: Floats, after: Floats) -> Floats:
    """At each pixel of two maps, 1 if the class differs, or the distance between the numbers."""
    if before.shape[-1] == 1:
        return np.abs(after - before)[..., 0]
    return (before.argmax(axis=-1) != after.argmax(axis=-1)).astype(np.float64)


@dataclass(frozen=True)
class TreeNode:
    # How the rows here answered the parent's question, and the feature that is asked about next.
    condition: str
    question: str
    draws: int
    n_leaves: int
    depth: int
    # A leaf's class position or number.
    answer: float | None
    # Empty at a leaf, and where the outline stops short of the leaves.
    children: tuple["TreeNode", ...]


def outline(model: Fit, member: int) -> TreeNode | None:
    """None for a learner that has no splits to show."""
    if not model.recipe.kind.shows_splits:
        return None
    forest: Any = model.committee.members
    one = range(member, member + 1)
    tree = forest.tree(member)
    leaves = forest.leaves(model.prepared, one)[0]
    draws = np.bincount(leaves, model.ensemble.bags_.counts(one)[0], len(tree)).astype(int)
    n_leaves, depths = (tree["feature"] == LEAF).astype(int), np.zeros(len(tree), int)
    # Children come after their parents, so going backwards sums each subtree before it is needed.
    for node in np.flatnonzero(n_leaves == 0)[::-1]:
        pair = slice(tree["child"][node], tree["child"][node] + 2)
        draws[node], n_leaves[node] = draws[pair].sum(), n_leaves[pair].sum()
        depths[node] = depths[pair].max() + 1

    def branch(node: int, condition: str, level: int) -> TreeNode:
        record = tree[node]
        answer, question, children = None, "", []
        if record["feature"] == LEAF:
            is_class = model.training.classes is not None
            answer = model.ensemble.classes_[int(record["value"])] if is_class else record["value"]
        elif level < MAX_DEPTH:
            question, *sides = _split_words(model, record["feature"], record["value"])
            children = [branch(record["child"] + k, sides[k], level + 1) for k in (0, 1)]
        sizes = int(draws[node]), int(n_leaves[node]), int(depths[node])
        return TreeNode(condition, question, *sizes, answer, tuple(children))

    return branch(0, "", 0)


def _split_words(model: Fit, column: int, threshold: float) -> tuple[str, str, str]:
    """A split's feature, and what holds on its left and on its right."""
    features = model.training.features
    feature = features[model.preparation.encoding.sources[column] if model.preparation else column]
    if np.isinf(threshold) or feature.levels is None:
        return feature.name, *split_sides(None if np.isinf(threshold) else f"{threshold:.4g}")
    if len(feature.levels) <= MAX_ONE_HOT:
        codes = np.append(np.arange(len(feature.levels)), np.nan)
        values = model.prepare(np.tile(codes[:, None], len(features)))[:, column]
        if len(right := np.flatnonzero(values > threshold)) == 1:
            return feature.name, *split_sides(level=(*feature.levels, None)[right[0]])
    return feature.name, "some", "others"
