"""A node's best split, over the features that it draws.

The fastest way to a feature's best cut depends on the feature and the node. All find the same cut.

- A feature with few values has all its cuts scored at once, by `score_cuts`.
- Where a node reads most features, `scan` follows the order that it inherits.
- Otherwise squared error goes to `try_small` or `try_buckets`, and other criteria sort and scan.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.simd import (
    SIMD_WIDTH,
    add_two,
    count_below,
    fill,
    high_of,
    if_above,
    load_every_other,
    low_of,
    pair,
    store,
)
from bagging_core.engine.learners.trees.splits import (
    best_cut,
    best_score,
    draw_best,
    floor_under,
    propose,
    scan,
    scan_squared_error,
    try_small,
)
from bagging_core.engine.learners.trees.workspace import (
    MAX_BUCKETS,
    MAX_DIGIT_BITS,
    MISSING_LEFT,
    ONE_SIDED,
    PADDING,
    SQUARED_ERROR,
    TOO_SMALL,
    Buckets,
    RankedTable,
    Rules,
    Sorter,
    Workspace,
)
from bagging_core.engine.sampling.streams import below

# Up to 2**PLACE_BITS rows, counting each row's smaller ones is faster than a radix sort.
PLACE_BITS = 7
RANKS_PER_CACHE_LINE = 16
_LARGEST_KEY = 2**31 - 1
ROWS_PER_BUCKET = 2


@inlined
def load_keys(
    table: RankedTable, feature: int, missing_left: bool, bag: Array, keys: Array
) -> tuple[int, int]:
    """Fill `keys` with the ranks of the rows in `bag`. Returns the lowest and the highest."""
    missing = table.missing[feature]
    is_sparse = len(bag) * RANKS_PER_CACHE_LINE < len(table.row_ranks)
    ranks = table.row_ranks[:, feature] if is_sparse else table.ranks[feature]
    for place in range(len(bag)):
        keys[place] = ranks[low_of(bag[place])]
    if missing_left:
        for place in range(len(bag)):
            keys[place] = MISSING_LEFT if keys[place] == missing else keys[place]
    lowest = highest = keys[0]
    for place in range(len(bag)):
        lowest, highest = min(lowest, keys[place]), max(highest, keys[place])
    return np.int64(lowest), np.int64(highest)  # type: ignore[return-value]


@inlined
def sort_rows(table: RankedTable, feature: int, bag: Array, order: Array, sorter: Sorter) -> None:
    """Fill `order` with the pairs of rank and place for the rows in `bag`, ascending."""
    lowest, highest = load_keys(table, feature, False, bag, sorter.keys)
    sort_keys(sorter, lowest, highest, order)


@inlined
def sort_keys(sorter: Sorter, lowest: int, highest: int, order: Array) -> None:
    """The same for the keys that are already in `sorter`."""
    if len(order) <= 1 << PLACE_BITS and highest < _LARGEST_KEY >> PLACE_BITS:
        _sort_by_counting(sorter.keys, order)
    else:
        _sort_by_digits(sorter, lowest, bit_length(highest - lowest), order)


@inlined
def _sort_by_counting(keys: Array, order: Array) -> None:
    size = len(order)
    for place in range(size):
        keys[place] = keys[place] << PLACE_BITS | place
    padding = keys[size:]
    for place in range(PADDING):
        padding[place] = _LARGEST_KEY
    for place in range(size):
        key = keys[place]
        if size <= 8:
            smaller = count_below(keys, 0, 8, key)
        elif size <= 32:
            smaller = count_below(keys, 0, 32, key)
        else:
            smaller = 0
            for first in range(0, size, 32):
                smaller += count_below(keys, first, 32, key)
        order[np.uint64(smaller)] = pair(key >> PLACE_BITS, place)


@inlined
def _sort_by_digits(sorter: Sorter, lowest: int, bits: int, order: Array) -> None:
    size = len(order)
    widest = min(bit_length(size), MAX_DIGIT_BITS)
    n_digits = (bits + widest - 1) // widest
    # The rows go back and forth, and must end in `order`.
    source, target = (sorter.spare[:size], order) if n_digits & 1 else (order, sorter.spare[:size])
    for place in range(size):
        source[place] = pair(sorter.keys[place], place)
    for digit in range(n_digits):
        width = (bits + n_digits - 1) // n_digits
        shift, mask = digit * width, (1 << width) - 1
        buckets = sorter.buckets[: mask + 1]
        for bucket in range(len(buckets)):
            buckets[bucket] = 0
        for place in range(size):
            buckets[np.uint64((high_of(source[place]) - lowest) >> shift & mask)] += 1
        total = 0
        for bucket in range(len(buckets)):
            buckets[bucket], total = total, total + buckets[bucket]
        for place in range(size):
            entry = source[place]
            slot = np.uint64((high_of(entry) - lowest) >> shift & mask)
            target[buckets[slot]] = entry
            buckets[slot] += 1
        source, target = target, source


@inlined
def bit_length(number: int) -> int:
    return 64 - leading_zeros(np.int64(number))


@inlined
def try_buckets(
    table: RankedTable,
    features: Array,
    slots: Array,
    bag: Array,
    draws: int,
    min_leaf: int,
    best: float,
    space: Workspace,
) -> None:
    """Squared error in a large node: the slots' candidates, except those that cannot reach `best`.

    The rows are added up in buckets of neighbouring ranks. That gives the exact score of each cut
    between two buckets, and a bound on the cuts within each. Only the buckets whose bound reaches
    the best score so far are then sorted, so the result is that of a full sort.
    """
    buckets, rows, keys = space.buckets, space.tallies.rows, space.sorter.keys
    n_buckets = min(len(bag) // ROWS_PER_BUCKET + 4, MAX_BUCKETS)
    for place in range(len(bag)):
        buckets.signs[place] = rows[place].term < 0
    for first in range(0, len(slots), SIMD_WIDTH):
        own, any_missing = slots[first : first + SIMD_WIDTH], False
        for missing_left in (False, True):
            if missing_left and not any_missing:
                break
            sums, n_used = buckets.sums[: n_buckets * 4 * SIMD_WIDTH], 0
            for cell in range(len(sums)):
                sums[cell] = 0.0
            for lane in range(len(own)):
                lowest, highest = load_keys(table, features[own[lane]], missing_left, bag, keys)
                any_missing |= highest == table.missing[features[own[lane]]]
                used = _add_rows(keys[: len(bag)], lowest, highest, n_buckets, rows, buckets, lane)
                n_used = max(n_used, used)
            _score_buckets(buckets, n_used, draws, min_leaf)
            for lane in range(len(own)):
                best = max(best, buckets.found[0, lane])
            for lane in range(len(own)):
                score, floor = buckets.found[0, lane], floor_under(best)
                rank = _highest_key(buckets, lane, int(buckets.found[1, lane]))
                if buckets.spans[lane].shift and buckets.found[2, lane] > floor:
                    feature = features[own[lane]]
                    size = _sort_promising(
                        table, feature, missing_left, bag, lane, n_used, floor, space
                    )
                    order = space.order[:size]
                    score, at = scan_squared_error(order, buckets.rows, draws, min_leaf, floor)
                    rank, best = high_of(order[at]), max(best, score)
                propose(space.candidates, own[lane], score, rank, missing_left)


@inlined
def _add_rows(
    keys: Array, lowest: int, highest: int, n_buckets: int, rows: Array, buckets: Buckets, lane: int
) -> int:
    """Returns the buckets used. The lowest and highest keys, often common, get one each."""
    span, cells = buckets.spans[lane], buckets.cells[lane]
    shift = bit_length((highest - lowest) // (n_buckets - 2))
    span.lowest, span.highest, span.shift = lowest, highest, shift
    start = lowest - (1 << shift) + 1
    for place in range(len(keys)):
        bucket = (np.uint32(keys[place] - start) >> np.uint32(shift & 31)) + (
            keys[place] == highest
        )
        cells[place] = 2 * np.uint16(bucket) + buckets.signs[place]
    for place in range(len(keys)):
        add_two(buckets.sums, 2 * (cells[place] * SIMD_WIDTH + lane), rows, place)
    return ((highest - start) >> shift) + 2


@inlined
def _highest_key(buckets: Buckets, lane: int, bucket: int) -> int:
    """The highest that goes left in the cut after this bucket."""
    span = buckets.spans[lane]
    return min(span.lowest + (bucket << span.shift), span.highest - 1)


@inlined
def _score_buckets(buckets: Buckets, n_buckets: int, draws: int, min_leaf: int) -> None:
    best = top_bound = fill(ONE_SIDED)
    best_bucket = left = deviation = fill(0)
    for bucket in range(n_buckets):
        first = bucket * 4 * SIMD_WIDTH
        added = load_every_other(buckets.sums, first)
        added = added + load_every_other(buckets.sums, first + 2 * SIMD_WIDTH)
        rise = load_every_other(buckets.sums, first + 1)
        fall = load_every_other(buckets.sums, first + 2 * SIMD_WIDTH + 1)
        # Within the bucket, the deviation is furthest out with all its rows of one sign in.
        high, low = (deviation + rise) * (deviation + rise), (deviation + fall) * (deviation + fall)
        right_before, product_before = draws - left, left * (draws - left)
        left, deviation = left + added, deviation + (rise + fall)
        right = draws - left
        product = left * right
        least = if_above(product, product_before, product_before, product)
        bound = if_above(high, low, high, low) / least
        bound = if_above(least * added, 0, bound, ONE_SIDED)
        bound = if_above(
            min_leaf, if_above(left, right_before, right_before, left), ONE_SIDED, bound
        )
        top_bound = if_above(bound, top_bound, bound, top_bound)
        score = deviation * deviation / product
        score = if_above(min_leaf, if_above(left, right, right, left), TOO_SMALL, score)
        score = if_above(product, 0, score, ONE_SIDED)
        best_bucket = if_above(score, best, bucket, best_bucket)
        best = if_above(score, best, score, best)
        store(buckets.bounds, bucket * SIMD_WIDTH, bound)
        store(buckets.lefts, bucket * SIMD_WIDTH, left)
        store(buckets.deviations, bucket * SIMD_WIDTH, deviation)
    store(buckets.found[0], 0, best)
    store(buckets.found[1], 0, best_bucket)
    store(buckets.found[2], 0, top_bound)


@inlined
def _sort_promising(
    table: RankedTable,
    feature: int,
    missing_left: bool,
    bag: Array,
    lane: int,
    n_buckets: int,
    floor: float,
    space: Workspace,
) -> int:
    """Put a stand-in for the node into `buckets.rows` and `space.order`. Returns its size.

    It has the rows of the promising buckets, and one row for each stretch around them.
    """
    buckets, keys, cells = space.buckets, space.sorter.keys, space.buckets.cells[lane]
    size, done_left, done_deviation = 0, 0.0, 0.0
    for bucket in range(n_buckets):
        here = bucket * SIMD_WIDTH + lane
        is_promising = buckets.bounds[here] > floor
        buckets.promising[2 * bucket] = buckets.promising[2 * bucket + 1] = is_promising
        if is_promising:
            row = buckets.rows[size]
            row.draws = buckets.lefts[here - SIMD_WIDTH] - done_left
            row.term = buckets.deviations[here - SIMD_WIDTH] - done_deviation
            keys[size] = _highest_key(buckets, lane, bucket - 1)
            size += row.draws > 0
            done_left, done_deviation = buckets.lefts[here], buckets.deviations[here]
    places, n_kept = space.moves, np.uint64(0)
    for place in range(len(bag)):
        places[n_kept] = place
        n_kept += buckets.promising[cells[place]]
    kept, kept_rows = space.order[:n_kept], buckets.rows[size:]
    for place in range(len(kept)):
        kept[place], kept_rows[place] = bag[places[place]], space.tallies.rows[places[place]]
    load_keys(table, feature, missing_left, kept, keys[size:])
    size += len(kept)
    # A scan never adds the last row, so the last stretch needs only its key.
    keys[size] = buckets.spans[lane].highest
    order = space.order[: size + 1]
    sort_keys(space.sorter, buckets.spans[lane].lowest, buckets.spans[lane].highest, order)
    return len(order)


class BestSplit(NamedTuple):
    # -1 if there is no split.
    feature: int
    # The highest that goes left.
    rank: int
    missing_left: bool


@inlined
def find_split(
    table: RankedTable,
    rules: Rules,
    features: Array,
    start: int,
    bag: Array,
    draws: int,
    space: Workspace,
) -> BestSplit:
    slots, candidates = space.slots, space.candidates
    best, first, last = ONE_SIDED, 0, 0
    # As in scikit-learn, a constant feature uses up a draw, but one that varies is always tried.
    while best == ONE_SIDED and last < len(slots):
        first, last = last, max(last + 1, rules.split_features)
        if rules.split_features < len(slots):
            for place in range(first, last):
                pick = np.uint64(place + below(space.stream, len(slots) - place))
                slots[pick], slots[place] = slots[place], slots[pick]
        _collect_candidates(table, rules, features, slots[first:last], start, bag, draws, space)
        best = best_score(candidates, slots[first:last])
    if best < 0:
        return BestSplit(-1, 0, False)
    slot = draw_best(candidates, slots[first:last], best, space.chosen, space.stream)
    return BestSplit(
        int(features[slot]), int(candidates.ranks[slot]), bool(candidates.missing_left[slot])
    )


@inlined
def _collect_candidates(
    table: RankedTable,
    rules: Rules,
    features: Array,
    slots: Array,
    start: int,
    bag: Array,
    draws: int,
    space: Workspace,
) -> None:
    n_others, best = _propose_cuts(table, features, slots, space)
    slots = space.chosen[:n_others]
    is_listed = len(bag) > rules.max_unlisted
    if len(bag) <= rules.max_small:
        try_small(table, features, slots, bag, draws, rules.min_leaf, space)
    elif rules.criterion == SQUARED_ERROR and len(slots) and not is_listed:
        try_buckets(table, features, slots, bag, draws, rules.min_leaf, best, space)
    else:
        for slot in slots:
            feature = features[slot]
            if is_listed:
                order = space.lists[slot, start : start + len(bag)]
            else:
                order = space.order[: len(bag)]
                sort_rows(table, feature, bag, order, space.sorter)
            _try_order(rules, order, slot, table.missing[feature], draws, floor_under(best), space)
            best = max(best, space.candidates.scores[slot])


@inlined
def _propose_cuts(
    table: RankedTable, features: Array, slots: Array, space: Workspace
) -> tuple[int, float]:
    """Make the few-valued features' candidate splits, and put the other slots into `space.chosen`.

    Returns how many those are, and the best score so far.
    """
    n_others, scores, best = 0, space.cut_tallies.scores, TOO_SMALL
    for slot in slots:
        feature = np.uint32(features[slot])
        first, last = table.cuts.starts[feature], table.cuts.starts[feature + 1]
        if first == last:
            space.chosen[n_others] = slot
            n_others += 1
            continue
        turn = min(first + table.missing[feature] - 1, last)
        score, rank = best_cut(scores, first, turn)
        propose(space.candidates, slot, score, rank, False)
        best = score if score > best else best
        if turn < last:
            score, rank = best_cut(scores, turn, last)
            propose(space.candidates, slot, score, rank, True)
    return n_others, best


@inlined
def _try_order(
    rules: Rules, order: Array, slot: int, missing: int, draws: int, floor: float, space: Workspace
) -> None:
    """Scan with the missing rows on the right and, if there are any, on the left."""
    size, n_missing = len(order), 0
    if high_of(order[0]) == high_of(order[size - 1]):
        propose(space.candidates, slot, ONE_SIDED, 0, False)
        return
    while high_of(order[size - 1 - n_missing]) == missing:
        n_missing += 1
    for turn in range(2 if n_missing else 1):
        if turn:
            turned = space.sorter.spare[:size]
            for position in range(n_missing):
                turned[position] = order[size - n_missing + position]
            rest = turned[n_missing:]
            for position in range(len(rest)):
                rest[position] = order[position]
            order = turned
        score, position = scan(rules, order, space.tallies, draws, floor)
        propose(space.candidates, slot, score, high_of(order[position]), turn == 1)
