"""What bagging can and cannot do about bias, put to the test."""

from bagging_core.lessons.bias_variance.study import Sweep
from bagging_core.ui.exercises import Exercise, Outcome
from bagging_core.wording import amount

_SIZES = ("Most of it goes", "Most of it stays")
_PARTS = ("The bias", "The variance", "Neither")


def _stumps(sweep: Sweep) -> Outcome:
    before, after = sweep.single[0].bias, sweep.bagged[-1].bias
    return Outcome(
        _SIZES[int(after > before / 2)], f"The bias² goes from {amount(before)} to {amount(after)}."
    )


def _tiny_bags(sweep: Sweep) -> Outcome:
    single, bagged = sweep.single[0], sweep.bagged[-1]
    rises = [bagged.bias - single.bias, bagged.variance - single.variance, 0]
    return Outcome(
        _PARTS[rises.index(max(rises))],
        f"The bias² goes from {amount(max(0, single.bias))} to {amount(bagged.bias)}, and the "
        f"variance from {amount(single.variance)} to {amount(bagged.variance)}.",
    )


STUMPS = Exercise(
    "stumps",
    "A stump, a tree with one split, is too simple for a sine curve. What does bagging do to its "
    "bias?",
    _SIZES,
    "data=sine&tree-complexity=1",
    _stumps,
    "Members that are all wrong in the same way are wrong on average too. That is why bagging "
    "takes deep trees.",
)
TINY_BAGS = Exercise(
    "tiny-bags",
    "Shrink each bag to 10 rows. Against one tree on all the rows, which part of the error grows?",
    _PARTS,
    "bag=10",
    _tiny_bags,
    "A tree on 10 rows is crude, and the average of crude trees is smooth but off. Small bags "
    "trade variance for bias.",
)
