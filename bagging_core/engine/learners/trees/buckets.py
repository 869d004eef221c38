"""Squared error in a large node, for several features at once, sorting only a few of its rows.

The rows are added up in buckets of neighbouring ranks. That gives the exact score of each cut
between two buckets, and a bound on the cuts within each. Only the buckets whose bound reaches the
best score so far are then sorted, so the result is that of a full sort.
"""

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined, pasted
from bagging_core.engine.learners.trees.candidates import floor_under, propose
from bagging_core.engine.learners.trees.pairs import high_of
from bagging_core.engine.learners.trees.simd import (
    SIMD_WIDTH,
    add_two,
    fill,
    if_above,
    load_every_other,
    store,
)
from bagging_core.engine.learners.trees.sorting import bit_length, load_keys, sort_keys
from bagging_core.engine.learners.trees.splits import scan_squared_error
from bagging_core.engine.learners.trees.workspace import (
    MAX_BUCKETS,
    ONE_SIDED,
    TOO_SMALL,
    Buckets,
    RankedTable,
    Workspace,
)

ROWS_PER_BUCKET = 2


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
    """Find the candidate splits of these slots, except those that could not reach `best`."""
    buckets, rows, keys = space.buckets, space.tallies.rows, space.sorter.keys
    n_buckets = min(len(bag) // ROWS_PER_BUCKET + 4, MAX_BUCKETS)
    for place in range(len(bag)):
        buckets.signs[place] = rows[place].term < 0
    for first in range(0, len(slots), SIMD_WIDTH):
        own, any_missing = slots[first : first + SIMD_WIDTH], False
        for missing_left in (False, True):
            if missing_left and not any_missing:
                break
            sums, n_used = buckets.sums[: n_buckets * 4 * SIMD_WIDTH], np.int64(0)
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


@pasted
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
