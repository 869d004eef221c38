"""Which learners the mix has and how long they may train, from the table's shape alone."""

from typing import Literal, get_args

import numpy as np

from bagging_core.auto.bag import row_bounds
from bagging_core.auto.encoding import MAX_FEATURES
from bagging_core.auto.linear import Kernel, Linear
from bagging_core.auto.nets import Net
from bagging_core.auto.stopping import Component, growing_stages
from bagging_core.auto.trees import Boosted, RandomForest
from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.learners.boosting.workspace import Rules

Effort = Literal["quick", "normal", "thorough"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)


def count_passes(data: Dataset, effort: Effort) -> int:
    return 3 if effort == "thorough" else 1


def choose_components(data: Dataset, effort: Effort, is_skewed: bool) -> list[Component]:
    if effort not in EFFORTS:
        raise InputError(f"The effort must be one of: {', '.join(EFFORTS)}.")
    n_features, n_classes = min(len(data.features), MAX_FEATURES), len(data.classes or ())
    n_boosted, n_sampled = (min(bound, data.n_rows) for bound in row_bounds(data))
    hessian = 0.25 if n_classes else 1.0

    def boosted(leaves: int, rate: float, bins: int, logarithm: bool) -> Boosted:
        tree_share = min(1.0, 64 / n_features)
        rules = Rules(leaves, rate, 0.5, tree_share, 0.4, bins, hessian, 5 * hessian)
        cells = n_boosted * (min(n_features, 64) + n_classes)
        stages = growing_stages(min(1000, 6_000_000_000 // cells), 20, 200_000_000 // cells)
        return Boosted(rules=rules, logarithm=logarithm, stages=stages)

    batch = int(np.clip(n_sampled // 300, 64, 256))
    stages = growing_stages(2000, 15, 500)
    return [
        boosted(24 if n_boosted < 20_000 else 64, 0.08, 96, True),
        boosted(6, 0.15, 24, False),
        RandomForest(
            n_trees=20,
            share=1.0,
            min_leaf=1 + n_sampled * max(1, n_classes // 8) // 2000,
            split_share=1 / 3,
        ),
        Net(hidden=(64, 64), batch_size=batch, learning_rate=0.1, logarithm=True, stages=stages),
        Kernel(n_landmarks=256, reach=2.0, share=min(1.0, 20_000 / n_sampled), logarithm=True),
        Linear(share=0.9),
        Linear(share=0.9, view="bent", logarithm=True),
    ]
