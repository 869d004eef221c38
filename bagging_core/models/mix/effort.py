"""Which learners the mix has and how long they may train, from the table's shape alone."""

from dataclasses import replace
from functools import partial
from typing import Any, Literal, get_args

import numpy as np

from bagging_core.engine.learners.boosting.binning import MAX_BINS
from bagging_core.engine.learners.boosting.workspace import MAX_LEAVES, Rules
from bagging_core.errors import InputError
from bagging_core.models.mix.components import (
    Boosted,
    Component,
    Kernel,
    Linear,
    Net,
    growing_stages,
)
from bagging_core.models.mix.fold import Shape

Effort = Literal["quick", "normal", "thorough"]
EFFORTS: tuple[Effort, ...] = get_args(Effort)
# The most passes over the folds.
PASSES: dict[Effort, int] = {"quick": 1, "normal": 1, "thorough": 3}
# Further bags, of every row, which are never scored.
WHOLE_BAGS: dict[Effort, int] = {"quick": 0, "normal": 0, "thorough": 5}
# The factor on every learner's steps or members.
LENGTHS: dict[Effort, float] = {"quick": 0.5, "normal": 1, "thorough": 2.5}

# Past this many rows × classes, the memory for out-of-bag outputs allows one component of a kind.
MAX_OUTPUTS = 5_000_000
# A boosted tree draws about this many features; and has at most so many rows, and leaves × classes.
TREE_FEATURES, TREE_ROWS, TREE_VALUES = 48, 160_000, 2_400
# A booster's most rounds. Its work, in cells, for each cube root of its rows, and in one stage.
ROUNDS, BOOSTING_CELLS, STAGE_CELLS = 800, 22_000_000, 120_000_000
# A larger table's leaves hold enough rows to do without a third, exact booster.
EXACT_ROWS = 20_000
# The sum of a booster's learning rates over the rounds that it can afford.
LEAST_REACH = 40
# Multiplications between two reports of a net's progress.
STAGE_PRODUCTS = 3_000_000_000
SLOW_LENGTH, SLOW_RATE = 12, 0.02
# The kernel's landmarks, and the reach of one that looks at near rows only.
LANDMARKS, LOCAL_REACH = 416, 0.15
# A linear or kernel model's most rows, and its work in cells.
LINEAR_ROWS, LINEAR_CELLS = 20_000, 150_000_000


def choose_components(shape: Shape, effort: Effort) -> list[Component]:
    """A kind's first component is the one that stands for it alone."""
    if effort not in EFFORTS:
        raise InputError(f"The effort must be one of: {', '.join(EFFORTS)}.")
    length, n_landmarks = LENGTHS[effort], 1_200 if effort == "thorough" else LANDMARKS
    leaves = int(np.clip(0.8 * shape.n_boosted**0.4, 16, MAX_LEAVES))
    leaves = min(leaves, TREE_VALUES // max(1, shape.n_classes))
    # Fine bins cost little where the rows are many or the features few.
    bins = int(np.clip(max(shape.n_boosted // 80, 1_000 // shape.n_features), 64, MAX_BINS))
    kernel = partial(
        Kernel, n_landmarks=n_landmarks, share=_linear_share(shape, min(n_landmarks, LANDMARKS), 1)
    )
    linear = partial(Linear, share=_linear_share(shape, shape.n_features))
    components: list[Component] = [
        _boosted(shape, length, leaves, bins, logarithm=True),
        _net(shape, length, view="stepped", logarithm=True),
        linear(),
    ]
    if effort != "quick":
        components.insert(2, kernel(logarithm=True))
    if shape.n_outputs > MAX_OUTPUTS:
        return components
    if effort != "quick":
        components.append(_boosted(shape, 0.7 * length, leaves // 3 + 2, 24, view="paired"))
    if effort != "quick" and shape.n_boosted <= EXACT_ROWS:
        components.append(_boosted(shape, 0.5 * length, 5, MAX_BINS, is_exact=True))
    if effort == "thorough":
        components += [
            _boosted(shape, length, min(2 * leaves, MAX_LEAVES), 48, view="paired", logarithm=True),
            _slow_net(shape, view="bent", logarithm=True),
            _slow_net(shape, view="stepped"),
            kernel(n_landmarks=2 * LANDMARKS, reach=LOCAL_REACH),
        ]
    return components


def _boosted(
    shape: Shape, length: float, leaves: int, bins: int, is_exact: bool = False, **reading: Any
) -> Boosted:
    """A shorter run takes longer steps. An exact one can single out the few rows of one value."""
    row_share = min(0.8 if is_exact else 0.5, TREE_ROWS / shape.n_boosted)
    tree_share = min(1.0, max(0.25, TREE_FEATURES / shape.n_features))
    # A row costs each of its columns if it is drawn, and its classes in any case.
    columns = row_share * (tree_share * shape.n_features + 16)
    cells = int(shape.n_boosted * (columns + 2 + shape.n_classes / 2))
    affordable = BOOSTING_CELLS * shape.n_boosted ** (1 / 3) / cells
    rounds = int(length * min(ROUNDS, 3 * shape.n_boosted + 50, affordable))
    rate = min(0.4, max(0.09, LEAST_REACH / affordable) / length)
    # The unit of the leaves' bounds: about the hessian of one row.
    row = (0.25 if shape.n_classes else 1.0) / (4 if is_exact else 1)
    split_share = 0.8 if is_exact else 0.4
    rules = Rules(leaves, rate, row_share, tree_share, split_share, bins, 2 * row, 3 * row)
    stages = growing_stages(rounds, int(1.5 / rate), STAGE_CELLS // cells)
    return Boosted(rules=rules, stages=stages, **reading)


def _net(shape: Shape, length: float, **reading: Any) -> Net:
    units = 64 if shape.n_sampled < 10_000 and shape.n_classes < 20 else 96
    batch_size = int(np.clip(shape.n_sampled // 150, min(64, shape.n_sampled), 256))
    steps = int(length * min(max(1_600, shape.n_sampled // 3), 3 * shape.n_sampled + 50, 3_000))
    products = batch_size * units * (2 * shape.n_features + 2 * units + 4 * shape.n_classes)
    shortest = max(20, shape.n_sampled // (2 * batch_size))
    stages = growing_stages(steps, shortest, STAGE_PRODUCTS // products)
    return Net(hidden=(units, units), batch_size=batch_size, stages=stages, **reading)


def _slow_net(shape: Shape, **reading: Any) -> Net:
    """Twice as wide, with short steps: it finds the fine detail of a target with little noise."""
    net = _net(shape, SLOW_LENGTH, **reading)
    hidden = tuple(2 * units for units in net.hidden)
    return replace(net, hidden=hidden, learning_rate=SLOW_RATE, patience=4)


def _linear_share(shape: Shape, n_inputs: int, most: float = 0.9) -> float:
    row_cells = max(n_inputs, 100) * (shape.n_classes + n_inputs // 8 + 1)
    return min(most, min(LINEAR_ROWS, LINEAR_CELLS // row_cells) / shape.n_sampled)
