"""The mix's boosted trees and forests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.family import TreeFamily
from bagging_core.models.mix.bag import Bag
from bagging_core.models.mix.stopping import Component, Stage


@dataclass(frozen=True, kw_only=True)
class Boosted(Component):
    kind, cost, patience = "Boosted trees", 4, 2
    rules: Rules

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        y, seed = bag.targets(self.logarithm), bag.bags(place).learner_seeds(range(1))[0]
        booster = Booster.start(
            bag.tables[self.view], y, len(y) - bag.n_watched, bag.n_classes, self.rules, seed
        )
        base, grown = booster.base, list[Trees]()

        def members_at(n_stages: int, step: int) -> BoostedTrees:
            trees = Trees.join([*grown[:n_stages], grown[n_stages].first(step + 1)])
            return BoostedTrees.of([(base, trees)], bag.n_classes)

        for n_stages, n_rounds in enumerate(self.stages):
            booster, trees = booster.advance(n_rounds)
            grown.append(trees)
            yield Stage(trees.losses, partial(members_at, n_stages))


@dataclass(frozen=True, kw_only=True)
class RandomForest(Component):
    kind = "Random forests"
    n_trees: int
    # A bag's draws, as a share of the sampled rows.
    share: float
    min_leaf: int
    split_share: float

    def train(self, bag: Bag, place: int) -> Iterator[Stage]:
        kind = DecisionTreeClassifier if bag.n_classes else DecisionTreeRegressor
        tree, rows = (
            kind(min_samples_leaf=self.min_leaf, max_features=self.split_share),
            bag.n_sampled,
        )
        X, y = bag.views[self.view][:rows], bag.targets(self.logarithm)[bag.sampled[:rows]]
        bags = bag.bags(place, self.n_trees, self.share)
        forest = TreeFamily(tree).fit(Training(X, y, bag.n_classes, bags, 1, silent))
        yield Stage(np.zeros(1), lambda _: forest)
