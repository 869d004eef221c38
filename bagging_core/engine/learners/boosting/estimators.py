"""Gradient-boosted trees as scikit-learn estimators. All bags share one binned table."""

from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

from sklearn.utils import check_array
from sklearn.utils._param_validation import Interval

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.boosting.binning import MAX_BINS, BinnedTable, bin_table
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import MAX_LEAVES, Rules
from bagging_core.engine.learners.families import (
    Standalone,
    StandaloneClassifier,
    StandaloneRegressor,
)
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.nodes import FLAG_BITS
from bagging_core.engine.sampling import Bags

# Members × rounds × rows × features in a batch.
BATCH_CELLS = 2_000_000
_SHARE = [Interval(Real, 0, 1, closed="right")]


class Boosting(Standalone):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "n_rounds": [Interval(Integral, 1, None, closed="left")],
        "learning_rate": _SHARE,
        "max_leaves": [Interval(Integral, 2, MAX_LEAVES, closed="both")],
        "subsample": _SHARE,
        "max_features": _SHARE,
        "max_bins": [Interval(Integral, 1, MAX_BINS, closed="both")],
        "min_hessian": [Interval(Real, 0, None, closed="neither")],
        "l2": [Interval(Real, 0, None, closed="left")],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        n_rounds: int = 100,
        *,
        learning_rate: float = 0.1,
        max_leaves: int = 12,
        subsample: float = 0.5,
        max_features: float = 0.5,
        max_bins: int = 32,
        min_hessian: float = 0.5,
        l2: float = 2.0,
        random_state: Any = None,
    ) -> None:
        self.n_rounds = n_rounds
        self.learning_rate = learning_rate
        self.max_leaves = max_leaves
        self.subsample = subsample
        self.max_features = max_features
        self.max_bins = max_bins
        self.min_hessian = min_hessian
        self.l2 = l2
        self.random_state = random_state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit_members(self, training: Training) -> BoostedTrees:
        self._validate_params()
        bags = training.bags
        X = check_array(training.X, input_name="X", estimator=self, ensure_all_finite="allow-nan")
        rules = Rules(
            max_leaves=int(self.max_leaves),
            learning_rate=float(self.learning_rate),
            row_share=float(self.subsample),
            tree_share=1.0,
            split_share=float(self.max_features),
            max_bins=int(self.max_bins),
            min_hessian=float(self.min_hessian),
            l2=float(self.l2),
        )
        work = partial(self._boost, bin_table(X), training.y, training.n_classes, rules, bags)
        cells = int(self.n_rounds) * bags.size * (bags.subspace or bags.n_features)
        batches = chunks(range(bags.n_members), BATCH_CELLS // cells)
        boosted = run_batches(work, batches, training.n_jobs, training.progress)
        return BoostedTrees.of([one for batch in boosted for one in batch], training.n_classes)

    def _boost(
        self, table: BinnedTable, y: Array, n_classes: int, rules: Rules, bags: Bags, members: range
    ) -> list[tuple[Floats, Trees]]:
        boosted = []
        drawn = zip(members, bags.features(members), bags.learner_seeds(members), strict=True)
        for member, features, seed in drawn:
            rows = bags.draws(member)
            own = table.select(features).take(rows)
            booster = Booster.start(own, y[rows], len(rows), n_classes, rules, seed)
            trees = booster.advance(int(self.n_rounds))[1]
            # The splits name the member's own features, and must name the table's.
            tests = trees.nodes["test"]
            places, flags = divmod(tests[tests > 0], 1 << FLAG_BITS)
            tests[tests > 0] = features[places] << FLAG_BITS | flags
            boosted.append((booster.base, trees))
        return boosted


class BoostingClassifier(StandaloneClassifier, Boosting):
    """Gradient-boosted trees on the cross-entropy. It takes missing values.

    Each of `n_rounds` adds one tree of up to `max_leaves`, which serves all classes. Its splits are
    found on a `subsample` of the rows, among a share `max_features` of the features, and between
    `max_bins` bins whose edges each tree shifts at random. A leaf needs a summed hessian of
    `min_hessian`, and takes Newton's step with `l2` added to it, times `learning_rate`.
    """


class BoostingRegressor(StandaloneRegressor, Boosting):
    """`BoostingClassifier` for numbers: the loss is the squared error, so a row's hessian is 1."""
