"""What the growing kernels read and write."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from bagging_core.arrays import Array, Floats
from bagging_core.engine.learners.trees.simd import SIMD_WIDTH

# Gini impurity with two classes is the squared error of a 0/1 target.
SQUARED_ERROR, GINI, ENTROPY = range(3)
# The scores of a cut that has every row on one side, and of one that makes too small a leaf.
ONE_SIDED, TOO_SMALL = -2.0, -1.0
# Scores that differ only by rounding are tied.
MARGIN = 1 + 1e-12
# The longest vector that a kernel reads past the end of a node's rows.
PADDING = 32
MAX_DIGIT_BITS = 11
MAX_BUCKETS = 258
# The rank that stands in for the missing one when those rows go left.
MISSING_LEFT = 0

# A row's term is its draws times its deviation from the node's mean (squared error), or times
# twice the size of its class in the node (Gini).
ROW = np.dtype([("draws", np.float64), ("term", np.float64)])
# A feature's keys in a node, and the power of two that is the width of its buckets.
SPAN = np.dtype([("lowest", np.int64), ("highest", np.int64), ("shift", np.int64)])


class Rules(NamedTuple):
    n_classes: int
    criterion: int
    max_depth: int
    min_split: int
    min_leaf: int
    split_features: int
    # Nodes with more rows inherit each feature's order from their parent.
    max_unlisted: int
    # Nodes with up to this many rows go to `try_small`.
    max_small: int


class Cuts(NamedTuple):
    """Every way to split on each few-valued feature, spelt out so as to try them all at once."""

    # Features + 1: where each feature's cuts begin. A feature with many values has none.
    starts: Array
    # Rows × cuts: 1 where the row goes right.
    sides: Array


class RankedTable(NamedTuple):
    y: Floats
    # Features × rows. Equal values share a rank, and the ranks count up from 1.
    ranks: Array
    # The same as rows × features, or empty. A small node's ranks lie closer together there.
    row_ranks: Array
    # For each feature, the rank of its missing values: one above all others.
    missing: Array
    # Features × ranks. Missing values are infinite.
    values: Floats
    cuts: Cuts


class Tallies(NamedTuple):
    """The node at hand. A row is known by its place in the node."""

    # ROW records.
    rows: Any
    # Pairs of draws and class.
    labels: Array
    class_draws: Array
    left_draws: Array
    # n log n for every whole number of draws.
    n_log_n: Floats


class CutTallies(NamedTuple):
    # Waiting nodes × classes × cuts: the draws that go right.
    class_right: Array
    right: Floats
    scores: Floats


class Candidates(NamedTuple):
    """For each of the member's features, its best cut in the node at hand."""

    scores: Floats
    # The highest that goes left.
    ranks: Array
    missing_left: Array


class Sorter(NamedTuple):
    keys: Array
    buckets: Array
    spare: Array


class Buckets(NamedTuple):
    """Each lane holds one feature. A cell is the rows of a bucket that deviate in one direction."""

    # For each row, 1 if it lies below the node's mean; and SIMD lanes × rows, its cell.
    signs: Array
    cells: Array
    spans: Array
    # Cells × SIMD lanes × 2, flat: the summed fields of the rows.
    sums: Floats
    # Buckets × SIMD lanes, flat: the bound on the cuts within, and the running sums after.
    bounds: Floats
    lefts: Floats
    deviations: Floats
    # For each lane: its best score between buckets, the bucket before that, and its top bound.
    found: Floats
    promising: Array
    rows: Array


class Workspace(NamedTuple):
    """Scratch arrays that a batch of trees shares. `simd.py` describes a pair."""

    # Pairs of draws and row. A node is a span of it.
    bag: Array
    # For each of the member's features, pairs of rank and place, sorted within each node's span.
    lists: Array
    # The same for one feature of a node that has no lists.
    order: Array
    # After a split, each row's place in its child, doubled, plus 1 if that is the right one.
    moves: Array
    # Positions among the member's features: all, with the drawn ones first; and some of those.
    slots: Array
    chosen: Array
    candidates: Candidates
    # Rows × SIMD lanes, flat; and each lane's best score and key.
    small_keys: Floats
    small_found: Floats
    # For each waiting node: its position in the tree, its span of the bag, and its depth.
    stack: Array
    # For each split: its node, and the ranks on either side of its threshold.
    gaps: Array
    stream: Array
    sorter: Sorter
    buckets: Buckets
    tallies: Tallies
    cut_tallies: CutTallies


def allocate(
    table: RankedTable, rules: Rules, n_features: int, max_rows: int, max_draws: int
) -> Workspace:
    whole_numbers = np.arange(max_draws + 1.0 if rules.criterion == ENTROPY else 0.0)
    n_cuts = table.cuts.sides.shape[1]
    # The smaller child is grown first, so few nodes wait at a time.
    max_open = max_rows.bit_length() + 1
    return Workspace(
        bag=np.empty(max_rows, np.uint64),
        lists=np.empty((n_features, max_rows if max_rows > rules.max_unlisted else 0), np.uint64),
        order=np.empty(max_rows, np.uint64),
        moves=np.empty(max_rows, np.uint32),
        slots=np.empty(n_features, np.uint32),
        chosen=np.empty(n_features, np.uint32),
        candidates=Candidates(
            scores=np.empty(n_features),
            ranks=np.empty(n_features, np.int64),
            missing_left=np.empty(n_features, np.bool_),
        ),
        small_keys=np.zeros(rules.max_small * SIMD_WIDTH),
        small_found=np.empty((2, SIMD_WIDTH)),
        stack=np.empty((max_open, 4), np.int64),
        gaps=np.empty((max_rows, 3), np.uint32),
        stream=np.empty(1, np.uint64),
        sorter=Sorter(
            keys=np.empty(max_rows + PADDING, np.int32),
            buckets=np.empty(2**MAX_DIGIT_BITS, np.uint32),
            spare=np.empty(max_rows, np.uint64),
        ),
        buckets=Buckets(
            signs=np.empty(max_rows, np.uint16),
            cells=np.empty((SIMD_WIDTH, max_rows), np.uint16),
            spans=np.empty(SIMD_WIDTH, SPAN),
            sums=np.zeros(MAX_BUCKETS * 4 * SIMD_WIDTH + 1),
            bounds=np.empty(MAX_BUCKETS * SIMD_WIDTH),
            lefts=np.empty(MAX_BUCKETS * SIMD_WIDTH),
            deviations=np.empty(MAX_BUCKETS * SIMD_WIDTH),
            found=np.empty((3, SIMD_WIDTH)),
            promising=np.empty(2 * MAX_BUCKETS, np.uint8),
            rows=np.empty(max_rows, ROW),
        ),
        tallies=Tallies(
            rows=np.empty(max_rows, ROW),
            labels=np.empty(max_rows, np.uint64),
            class_draws=np.empty(rules.n_classes, np.int64),
            left_draws=np.empty(rules.n_classes, np.int64),
            n_log_n=xlogy(whole_numbers, whole_numbers),
        ),
        cut_tallies=CutTallies(
            class_right=np.empty((max_open, max(1, rules.n_classes), n_cuts), np.int32),
            right=np.empty(n_cuts),
            scores=np.empty(n_cuts),
        ),
    )
