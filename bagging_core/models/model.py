"""A recipe fitted on a data set: the one way in which pages and analyses train."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bagging_core import limits
from bagging_core.arrays import Array, Bools, Floats
from bagging_core.datasets.dataset import Dataset, bag_groups
from bagging_core.datasets.texts import Texts
from bagging_core.engine.ensemble.committee import Committee, decide
from bagging_core.engine.ensemble.estimators import BaggedEstimator
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.sampling import resolve_size
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import as_voted, class_shares, reweighted
from bagging_core.models.preparation import Preparation, fit_preparation
from bagging_core.models.protocol import Band
from bagging_core.models.recipe import Recipe
from bagging_core.models.text import TextScorer

# The cells that are prepared at a time, since encoding can make a row many times as wide.
BLOCK_CELLS = 4_000_000
AFFORDABLE_ROWS, SLOW_AFFORDABLE_ROWS = 40_000, 4_000
# The spread of this many members stands for that of all.
BAND_MEMBERS = 100
# Added to every share of the vote before it is corrected, since no factor moves a share of 0 or 1.
DOUBT, CORRECTION_ROUNDS = 1e-3, 200


@dataclass(frozen=True, eq=False)
class Model:
    """Outputs have a column for every class of the data set, seen in training or not."""

    recipe: Recipe
    preparation: Preparation | None
    committee: Committee
    # For each class of the data set, whether the training rows had it. Empty for a number.
    has_class: Bools
    # What corrects each class's odds for balanced bags.
    class_factors: Floats | None = field(default=None, kw_only=True)

    @property
    def batch_rows(self) -> int:
        return self.recipe.kind.batch_rows

    @property
    def affordable_rows(self) -> int:
        return SLOW_AFFORDABLE_ROWS if self.holds_rows else AFFORDABLE_ROWS

    @property
    def holds_rows(self) -> bool:
        return bool(self.recipe.kind.max_bag)

    @property
    def description(self) -> str:
        return f"an ensemble of {self.recipe.members_text}"

    def reads(self, n_features: int) -> Bools:
        return np.ones(n_features, np.bool_)

    def reading(self, texts: Mapping[int, Texts]) -> "Model":
        if (preparation := self.preparation) is None:
            return self
        encoding = preparation.encoding.reading(texts)
        return replace(self, preparation=replace(preparation, encoding=encoding))

    def scorers(self, place: int) -> Sequence[TextScorer]:
        scorers = self.preparation.encoding.scorers if self.preparation else {}
        return [scorers[place]] if place in scorers else []

    def terms(self) -> Sequence["Model"]:
        return [self]

    def votes(self, row: Floats) -> Floats:
        return self.answers(row)[:, 0]

    def band(self, X: Floats, summarise: Callable[[Floats], Floats], progress: Progress) -> Band:
        prepared, committee = self.prepare(X), self.committee
        summaries = [
            summarise(self.widen(committee.only(range(member, member + 1)).outputs(prepared)))
            for member, _ in steps(committee.sitting[:BAND_MEMBERS], progress)
        ]
        low, high = np.quantile(summaries, (0.1, 0.9), axis=0)
        return Band(low, high, "8 members in 10")

    def prepare(self, X: Floats) -> Floats:
        return X if self.preparation is None else self.preparation.apply(X)

    def outputs(self, X: Floats, members: range | None = None) -> Floats:
        """Rows × classes of probabilities, or one column of numbers, from all or some members."""
        committee = self.committee.only(members or self.committee.sitting)
        n_cells = len(X) * self.preparation.n_columns if self.preparation else 0
        if n_cells <= BLOCK_CELLS:
            return self.widen(committee.outputs(self.prepare(X)))
        blocks = np.array_split(X, min(len(X), 1 + n_cells // BLOCK_CELLS))
        return self.widen(np.vstack([committee.outputs(self.prepare(rows)) for rows in blocks]))

    def predict(self, X: Floats) -> Array:
        return decide(as_voted(self.outputs(X), self.class_factors), len(self.has_class) > 0)

    def stages(self, X: Floats, sizes: Sequence[int]) -> Iterator[Floats]:
        """The outputs of the first `size` members, for each of the ascending sizes."""
        return map(self.widen, self.committee.stages(self.prepare(X), sizes))

    def answers(self, X: Floats, members: range | None = None) -> Array:
        """Members × rows: each member's class position or number."""
        answers = self.committee.members.answers(self.prepare(X), members or self.committee.sitting)
        if not len(self.has_class):
            return answers
        return np.flatnonzero(self.has_class)[answers.astype(np.intp)]

    def widen(self, outputs: Floats) -> Floats:
        """The ensemble's outputs, with zeros for the classes that its training rows lacked."""
        if self.class_factors is not None:
            outputs = reweighted(outputs + DOUBT, self.class_factors[self.has_class])
        if self.has_class.all():
            return outputs
        wide = np.repeat(0 * outputs[..., :1], len(self.has_class), axis=-1)
        wide[..., self.has_class] = outputs
        return wide


@dataclass(frozen=True, eq=False)
class Fit(Model):
    """A model together with the rows and the bags that it was fitted on."""

    training: Dataset
    # The training rows as the members saw them.
    prepared: Floats
    ensemble: BaggedEstimator

    @property
    def key(self) -> tuple[Recipe, str]:
        """What stands for this model in a cache."""
        return self.recipe, self.training.key

    def without_rows(self) -> Model:
        return Model(
            self.recipe,
            self.preparation,
            self.committee,
            self.has_class,
            class_factors=self.class_factors,
        )

    def corrected(self) -> "Fit":
        """After balanced bags: with probabilities whose mean out of bag is each class's share.

        Where a class is in every bag, Bayes' rule alone gives the factors.
        """
        if not self.recipe.balanced or self.training.classes is None:
            return self
        shares, outputs = (
            class_shares(self.training),
            next(self.training_stages([self.recipe.members])),
        )
        rows = np.flatnonzero(~np.isnan(outputs[:, 0]))
        y, weights = self.training.y[rows], self.training.weights_of(rows)
        sizes, seen = np.bincount(y, weights, len(shares)), self.has_class
        factors = np.where(seen, shares, 1)
        if sizes[seen].all():
            chances, weights = outputs[rows][:, seen] + DOUBT, weights * shares[y] / sizes[y]
            for _ in range(CORRECTION_ROUNDS):
                means = factors[seen] * ((weights / (chances @ factors[seen])) @ chances)
                factors[seen] *= shares[seen] / means
        return replace(self, class_factors=factors)

    def training_stages(self, sizes: Sequence[int], out_of_bag: bool = True) -> Iterator[Floats]:
        """`stages` on the training rows. Out of bag, a row that no member left out is NaN."""
        return map(self.widen, self.ensemble.training_stages(self.prepared, sizes, out_of_bag))

    def revote(self, voting: str) -> "Fit":
        """The same members under another voting rule."""
        if voting == self.recipe.voting:
            return self
        recipe = replace(self.recipe, voting=voting)
        ensemble = self.ensemble.revote(voting, self.prepared, self.training.y)
        return replace(self, recipe=recipe, committee=ensemble.committee_, ensemble=ensemble)


def fit_model(recipe: Recipe, training: Dataset, progress: Progress = silent) -> Fit:
    """Prepare the features and fit the ensemble, with bags that follow the data's structure."""
    ensemble = build_ensemble(recipe, training)
    preparation, X = fit_preparation(training, recipe.learner)
    ensemble.fit(X, training.y, training.weights, groups=bag_groups(training), progress=progress)
    has_class = np.isin(np.arange(len(training.classes or ())), training.y)
    return Fit(recipe, preparation, ensemble.committee_, has_class, training, X, ensemble)


def bag_rows(recipe: Recipe, training: Dataset) -> int:
    """The draws that the recipe asks for in each bag."""
    available = training.n_rows
    if recipe.balanced and training.classes is not None:
        sizes = np.unique(training.y, return_counts=True)[1]
        available = len(sizes) * int(sizes.min())
    return resolve_size(recipe.bag_size, available)


def build_ensemble(recipe: Recipe, training: Dataset) -> BaggedEstimator:
    """The unfitted ensemble for these rows, or a refusal if it would be past a limit."""
    ensemble = recipe.ensemble(training.task)
    bag_size = bag_rows(recipe, training)
    full_size = bag_rows(replace(recipe, bag_size=1.0), training)
    if training.weights is not None:
        # A weight is a row's chance of being drawn, so even one model on all rows must draw them.
        ensemble.bootstrap = True
    elif bag_size > full_size and not recipe.replace:
        # A size chosen for the whole table may be more than a fold of it has.
        ensemble.max_samples = bag_size = full_size
    limits.MEMBER_ROWS.check(recipe.members * bag_size, "This ensemble")
    learner = recipe.kind
    if learner.max_bag is not None and bag_size > learner.max_bag:
        raise InputError(
            f"One {learner.noun} can be fitted on at most {learner.max_bag:,} rows in reasonable "
            f"time, and here it would get {bag_size:,}. Choose another learner."
        )
    return ensemble
