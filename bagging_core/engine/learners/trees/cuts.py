"""The cuts of all few-valued features at once, in loops over the cuts that vectorise.

The scores are on the same scales as those of `splits.py`, so that the two kinds compete.
"""

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.pairs import high_of, low_of
from bagging_core.engine.learners.trees.simd import choose
from bagging_core.engine.learners.trees.workspace import (
    GINI,
    MARGIN,
    ONE_SIDED,
    SQUARED_ERROR,
    TOO_SMALL,
    RankedTable,
    Rules,
    Tallies,
    Workspace,
)


@inlined
def count_sides(table: RankedTable, rules: Rules, bag: Array, class_right: Array) -> None:
    """For each class and cut, count the draws that go right. A regression has one class."""
    for label in range(len(class_right)):
        for cut in range(class_right.shape[1]):
            class_right[label, cut] = 0
    for place in range(len(bag)):
        row, weight = low_of(bag[place]), np.int32(high_of(bag[place]))
        sides = table.cuts.sides[row]
        counts = class_right[np.uint64(table.y[row] if rules.n_classes else 0)]
        for cut in range(len(counts)):
            counts[cut] += weight * sides[cut]


@inlined
def subtract_sides(whole: Array, part: Array) -> None:
    """A parent's counts less those of its smaller child are those of the larger one."""
    for label in range(len(whole)):
        for cut in range(whole.shape[1]):
            whole[label, cut] -= part[label, cut]


@inlined
def score_cuts(
    sides: Array, class_right: Array, rules: Rules, bag: Array, draws: int, space: Workspace
) -> None:
    tallies, scores, right = space.tallies, space.cut_tallies.scores, space.cut_tallies.right
    for cut in range(len(scores)):
        scores[cut] = right[cut] = 0.0
    for label in range(len(class_right)):
        if not rules.n_classes or tallies.class_draws[label]:
            for cut in range(len(scores)):
                right[cut] += class_right[label, cut]
    if rules.criterion != SQUARED_ERROR:
        _score_classes(rules, tallies, draws, class_right, right, scores)
    else:
        if rules.n_classes:
            ones = float(tallies.class_draws[1])
            for cut in range(len(scores)):
                scores[cut] = class_right[1, cut] * float(draws) - right[cut] * ones
        else:
            # Added afresh, since subtracting would lose the precision of a child's own mean.
            for place in range(len(bag)):
                own, deviation = sides[low_of(bag[place])], tallies.rows[place].term
                for cut in range(len(scores)):
                    scores[cut] += deviation * own[cut]
        for cut in range(len(scores)):
            scores[cut] = scores[cut] * scores[cut] / (right[cut] * (draws - right[cut]))
    for cut in range(len(scores)):
        smaller = min(right[cut], draws - right[cut])
        refusal = ONE_SIDED if smaller == 0 else TOO_SMALL
        scores[cut] = scores[cut] if smaller >= rules.min_leaf else refusal


@inlined
def _score_classes(
    rules: Rules, tallies: Tallies, draws: int, class_right: Array, right: Floats, scores: Floats
) -> None:
    table = tallies.n_log_n
    for label in range(rules.n_classes):
        size, counts = tallies.class_draws[label], class_right[label]
        if size and rules.criterion == GINI:
            for cut in range(len(scores)):
                beyond = float(counts[cut])
                before = size - beyond
                scores[cut] += before * before * right[cut] + beyond * beyond * (draws - right[cut])
        elif size:
            for cut in range(len(scores)):
                scores[cut] += table[size - counts[cut]] + table[counts[cut]] - table[size]
    if rules.criterion == GINI:
        for cut in range(len(scores)):
            scores[cut] /= right[cut] * (draws - right[cut])
    else:
        for cut in range(len(scores)):
            n_right = int(right[cut])
            scores[cut] += draws + table[draws] - table[n_right] - table[draws - n_right]


@inlined
def best_cut(scores: Floats, first: int, last: int) -> tuple[float, int]:
    """The highest score from `first` up to `last`, and the first to have it, counted from 1."""
    best, winner = scores[np.uint64(first)], 0
    for cut in range(1, last - first):
        score = scores[np.uint64(first + cut)]
        winner = choose(score > MARGIN * best, cut, winner)
        best = score if score > best else best
    return best, winner + 1
