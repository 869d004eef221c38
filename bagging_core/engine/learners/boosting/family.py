"""Reads a booster as settings, and boosts one on every bag of a table that is binned once."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from sklearn.utils import check_array

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.boosting.binning import BinnedTable, bin_table
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.nodes import FLAG_BITS
from bagging_core.engine.sampling import Bags

# Members × rounds × rows × features in a batch.
BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class BoostingFamily:
    template: Any

    def fit(self, training: Training) -> BoostedTrees:
        model, bags = self.template, training.bags
        model._validate_params()
        X = check_array(training.X, input_name="X", estimator=model, ensure_all_finite="allow-nan")
        rules = Rules(
            max_leaves=int(model.max_leaves),
            learning_rate=float(model.learning_rate),
            row_share=float(model.subsample),
            tree_share=1.0,
            split_share=float(model.max_features),
            max_bins=int(model.max_bins),
            min_hessian=float(model.min_hessian),
            l2=float(model.l2),
        )
        work = partial(self._boost, bin_table(X), training.y, training.n_classes, rules, bags)
        cells = int(model.n_rounds) * bags.size * (bags.subspace or bags.n_features)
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
            trees = booster.advance(int(self.template.n_rounds))[1]
            # The splits name the member's own features, and must name the table's.
            tests = trees.nodes["test"]
            places, flags = divmod(tests[tests > 0], 1 << FLAG_BITS)
            tests[tests > 0] = features[places] << FLAG_BITS | flags
            boosted.append((booster.base, trees))
        return boosted
