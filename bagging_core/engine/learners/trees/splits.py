"""The best cut of one feature in one node, for each criterion.

Each drawn feature has one candidate split, and one of the best is drawn at random. A scan of
ordered rows returns its highest score and the first position that has it: that of the last row on
the left. It skips the scores up to `floor`. A row's draws count as so many repeated rows. All ways
of scoring use the same scales, so that their candidates compete.
"""

from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.simd import (
    SIMD_WIDTH,
    choose,
    fill,
    high_of,
    if_above,
    load,
    low_of,
    store,
)
from bagging_core.engine.learners.trees.workspace import (
    GINI,
    MARGIN,
    MISSING_LEFT,
    ONE_SIDED,
    SQUARED_ERROR,
    TOO_SMALL,
    Candidates,
    RankedTable,
    Rules,
    Tallies,
    Workspace,
)
from bagging_core.engine.sampling.streams import below

Best = tuple[float, int]


@inlined
def propose(candidates: Candidates, slot: int, score: float, rank: int, missing_left: bool) -> None:
    """A feature is tried first with its missing rows on the right, then with any on the left."""
    if not missing_left or score > max(candidates.scores[slot], MARGIN * candidates.scores[slot]):
        candidates.scores[slot], candidates.ranks[slot] = score, rank
        candidates.missing_left[slot] = missing_left


@inlined
def floor_under(best: float) -> float:
    """No score up to this can tie with `best`."""
    return best / MARGIN**2 if best > 0 else TOO_SMALL


@inlined
def best_score(candidates: Candidates, slots: Array) -> float:
    best = candidates.scores[slots[0]]
    for slot in slots:
        best = best if best > candidates.scores[slot] else candidates.scores[slot]
    return best


@inlined
def draw_best(candidates: Candidates, slots: Array, best: float, tied: Array, stream: Array) -> int:
    n_tied = 0
    for slot in slots:
        tied[n_tied] = slot
        n_tied += MARGIN * candidates.scores[slot] >= best
    return int(tied[below(stream, n_tied)])


@inlined
def scan(rules: Rules, order: Array, tallies: Tallies, draws: int, floor: float) -> Best:
    if rules.criterion == SQUARED_ERROR:
        return scan_squared_error(order, tallies.rows, draws, rules.min_leaf, floor)
    tallies.left_draws[:] = 0
    if rules.criterion == GINI:
        return _scan_gini(order, tallies, float(draws), rules.min_leaf, floor)
    return _scan_entropy(order, tallies, draws, rules.min_leaf, floor)


@inlined
def _better(best: Best, score: float, order: Array, position: int, large_enough: bool) -> Best:
    is_cut = high_of(order[position]) < high_of(order[position + 1])
    # Arithmetic, since the compiler would turn a choice here into a branch.
    score = score * (is_cut & large_enough) + TOO_SMALL * (not is_cut & large_enough)
    position = choose(score > MARGIN * best[0], position, best[1])
    return score if score > best[0] else best[0], position


@inlined
def scan_squared_error(order: Array, rows: Any, draws: int, min_leaf: int, floor: float) -> Best:
    best, left, deviation = (TOO_SMALL, 0), 0.0, 0.0
    for position in range(len(order) - 1):
        row = rows[low_of(order[position])]
        left += row.draws
        deviation += row.term
        right = draws - left
        if deviation * deviation > floor * (left * right):
            score = deviation * deviation / (left * right)
            best = _better(best, score, order, position, min(left, right) >= min_leaf)
    return best


@inlined
def _scan_gini(order: Array, tallies: Tallies, draws: float, min_leaf: int, floor: float) -> Best:
    best, left, left_squares, overlap, squares = (TOO_SMALL, 0), 0.0, 0, 0.0, 0
    for size in tallies.class_draws:
        squares += size * size
    for position in range(len(order) - 1):
        place = low_of(order[position])
        weight, label = high_of(tallies.labels[place]), low_of(tallies.labels[place])
        left_squares += weight * (2 * tallies.left_draws[label] + weight)
        tallies.left_draws[label] += weight
        left += tallies.rows[place].draws
        overlap += tallies.rows[place].term
        right = draws - left
        purity = left_squares * draws + (squares - overlap) * left
        if purity > floor * (left * right):
            score = purity / (left * right)
            best = _better(best, score, order, position, min(left, right) >= min_leaf)
    return best


@inlined
def _scan_entropy(order: Array, tallies: Tallies, draws: int, min_leaf: int, floor: float) -> Best:
    table = tallies.n_log_n
    # Offset by the draws, so that rounding is small beside the score.
    best, left, gain = (TOO_SMALL, 0), 0, draws + table[draws]
    for position in range(len(order) - 1):
        place = low_of(order[position])
        weight, label = high_of(tallies.labels[place]), low_of(tallies.labels[place])
        before = tallies.left_draws[label]
        beyond = tallies.class_draws[label] - before
        gain += table[before + weight] - table[before] + table[beyond - weight] - table[beyond]
        tallies.left_draws[label] += weight
        left += weight
        score = gain - table[left] - table[draws - left]
        if score > floor:
            best = _better(best, score, order, position, min(left, draws - left) >= min_leaf)
    return best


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
    """The cuts of all few-valued features at once, in loops over the cuts that vectorise."""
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


@inlined
def try_small(
    table: RankedTable,
    features: Array,
    slots: Array,
    bag: Array,
    draws: int,
    min_leaf: int,
    space: Workspace,
) -> None:
    """Squared error in a small node: every row as a cut, for several features at once.

    It takes rows² steps, but no sorting and no branch, and most of a tree's nodes are small.
    """
    keys, found, candidates = (
        space.small_keys[: len(bag) * SIMD_WIDTH],
        space.small_found,
        space.candidates,
    )
    for first in range(0, len(slots), SIMD_WIDTH):
        own, any_missing = slots[first : first + SIMD_WIDTH], False
        for lane in range(len(own)):
            feature = np.uint32(features[own[lane]])
            ranks = table.row_ranks[:, feature] if len(table.row_ranks) else table.ranks[feature]
            missing = table.missing[feature]
            for place in range(len(bag)):
                rank = ranks[low_of(bag[place])]
                keys[place * SIMD_WIDTH + lane] = rank
                any_missing |= rank == missing
        for turn in range(1 + any_missing):
            if turn:
                for lane in range(len(own)):
                    missing = table.missing[features[own[lane]]]
                    for place in range(len(bag)):
                        key = keys[place * SIMD_WIDTH + lane]
                        keys[place * SIMD_WIDTH + lane] = MISSING_LEFT if key == missing else key
            _best_cuts(keys, space.tallies.rows, draws, min_leaf, found)
            for lane in range(len(own)):
                propose(candidates, own[lane], found[0, lane], int(found[1, lane]), turn == 1)


@inlined
def _best_cuts(keys: Floats, rows: Array, draws: int, min_leaf: int, found: Floats) -> None:
    """Each lane's best score and the lowest key that has it."""
    best, best_key = fill(ONE_SIDED), fill(0)
    for cut in range(len(keys) // SIMD_WIDTH):
        key = load(keys, cut * SIMD_WIDTH)
        right = deviation = fill(0)
        for place in range(len(keys) // SIMD_WIDTH):
            other = load(keys, place * SIMD_WIDTH)
            right = right + if_above(other, key, rows[place].draws, 0)
            deviation = deviation + if_above(other, key, rows[place].term, 0)
        left = draws - right
        score = deviation * deviation / (left * right)
        score = if_above(min_leaf, if_above(left, right, right, left), TOO_SMALL, score)
        score = if_above(right, 0, score, ONE_SIDED)
        tied_key = if_above(best, score, best_key, if_above(key, best_key, best_key, key))
        best_key, best = if_above(score, best, key, tied_key), if_above(score, best, score, best)
    store(found[0], 0, best)
    store(found[1], 0, best_key)
