"""Rows that are copies of others or made from them, as against rows that are alike by chance."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.sampling import at_most

_MIX = np.uint64(0x9E3779B97F4A7C15)
# A pattern that chance alone gives to this many other rows proves nothing.
_COMMON = 2.0
_NEGLIGIBLE = 0.01
_COARSE_LEVELS = 12
_MANY_ROWS_A_PATTERN = 8
_MOST_COLUMNS = 200
# Copies differ in their outcome at most this share as often as any two rows do.
_SLIPS = 0.2
_MOST_ENTRIES = 20
# Padding is looked for in so many rows of a class, each among its nearest neighbours.
_TRIED_ROWS, _NEIGHBOURS, _MOST_ROWS, _MOST_CLASSES = 100, 40, 20_000, 10
# The cosine of an angle that only rounding keeps from being straight.
_STRAIGHT = -0.99995
# In fewer columns of many values, rows line up by chance.
_FEWEST_MEASURED, _MOST_MEASURED = 4, 20
# A padded class has this much more of such rows than the class with the fewest.
_PADDED = 0.2


def find_copies(features: Sequence[Floats], y: Floats, is_regression: bool) -> Ints | None:
    """A label for each row, shared by copies; None if there are none."""
    patterns = _patterns(features)
    if patterns is None:
        return None
    copies = _beyond_chance(patterns, features, y, margin=2)
    if copies is not None or not is_regression:
        return copies
    # A few patterns recur by chance, but not with the same measured outcome as well.
    outcomes, values = pd.factorize(y)
    if len(values) <= 2 * (patterns.max() + 1):
        return None
    finer = pair_labels(patterns, outcomes)
    if finer.max() + 1 < min(len(y), 2 * len(values)):
        return _beyond_chance(finer, [y, *features], y, margin=10)
    return None


def repeat_the_outcome(copies: Ints, y: Floats) -> bool:
    """Whether rows with one label are one record again, and not merely equal in their features."""
    outcomes = pd.factorize(y)[0]
    sets, pairs, alike, equal = map(
        count_pairs, (copies, np.zeros_like(copies), pair_labels(copies, outcomes), outcomes)
    )
    return (sets - alike) * pairs <= _SLIPS * sets * (pairs - equal)


def repeated_records(copies: Ints | None, y: Floats) -> Ints | None:
    """Those copies that are one record entered a few times, unlike a night's rows of zeros."""
    if copies is None:
        return None
    records = _apart_unless(np.bincount(copies) <= _MOST_ENTRIES, copies)
    return records if count_pairs(records) and repeat_the_outcome(records, y) else None


def find_padding(data: Dataset) -> dict[str, float]:
    """The classes that are padded with points between their rows, with the share of those."""
    if not data.classes or len(data.classes) > _MOST_CLASSES:
        return {}
    sample = data.thinned(10 * _TRIED_ROWS)
    measured = (
        place
        for place, feature in enumerate(data.features)
        if feature.is_number
        and feature.name == feature.column
        and len(np.unique(sample.X[:, place])) > max(_NEIGHBOURS, sample.n_rows / 10)
    )
    if len(places := list(islice(measured, _MOST_MEASURED))) < _FEWEST_MEASURED:
        return {}
    with np.errstate(all="ignore"):
        scales, shares = np.nanstd(sample.X[:, places], axis=0), {}
        for position, label in enumerate(data.classes):
            X = data.X[at_most(np.flatnonzero(data.y == position), _MOST_ROWS)[:, None], places]
            X = X[np.isfinite(X).all(axis=1)] / scales
            if len(X) > _NEIGHBOURS:
                rows = at_most(np.arange(len(X)), _TRIED_ROWS)
                shares[label] = float(np.mean([_lies_between(X - X[row]) for row in rows]))
    return {x: share for x, share in shares.items() if share >= min(shares.values()) + _PADDED}


def _lies_between(offsets: Floats) -> bool:
    """Whether two of the rows nearest to the origin lie on opposite sides of it."""
    lengths = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
    nearest = np.argpartition(lengths, _NEIGHBOURS)[:_NEIGHBOURS]
    directions = offsets[nearest] / lengths[nearest, None]
    return bool((directions @ directions.T <= _STRAIGHT).any())


def count_pairs(labels: Ints) -> float:
    """Of rows with the same label, for labels from 0."""
    sizes = np.bincount(labels)
    return float(sizes @ (sizes - 1)) / 2


def pair_labels(first: Ints, second: Ints) -> Ints:
    """A label from 0 for each distinct pair, in order of appearance."""
    return pd.factorize(first.astype(np.int64) * (int(second.max()) + 1) + second)[0]


def first_rows(labels: Ints) -> Ints:
    """The first row with each label, for labels that are numbered in order of appearance."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(labels), prepend=-1))


def _patterns(features: Sequence[Floats]) -> Ints | None:
    """A label for each distinct row, or None as soon as no two rows can be equal."""
    hashes = np.zeros(len(features[0]), dtype=np.uint64)
    for count, values in enumerate(features, 1):
        # Adding 0 turns -0.0 into 0.0.
        hashes ^= (values + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(32)
        hashes *= _MIX
        if count in (4, 16, 64) or count == len(features):
            ordered = np.sort(hashes)
            if (ordered[1:] != ordered[:-1]).all():
                return None
    return pd.factorize(hashes)[0]


def _beyond_chance(
    patterns: Ints, columns: Sequence[Floats], y: Floats, margin: float
) -> Ints | None:
    n_rows, sizes, firsts = len(patterns), np.bincount(patterns), first_rows(patterns)
    # How many other rows would have each pattern, were the columns independent.
    expected = np.full(len(sizes), n_rows - 1.0)
    is_coarse = True
    for values in columns[:_MOST_COLUMNS]:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        counts = np.bincount(codes)
        expected *= counts[codes[firsts]] / n_rows
        is_coarse &= len(counts) <= _COARSE_LEVELS
        if expected.sum() < _NEGLIGIBLE and not is_coarse:
            break

    is_rare = expected < _COMMON
    is_copied = is_rare & (sizes > 1)
    n_pairs, by_chance = (
        (sizes * (sizes - 1))[is_rare].sum() / 2,
        (sizes * expected)[is_rare].sum() / 2,
    )
    if not is_copied.any() or n_pairs < margin * by_chance + 3 * np.sqrt(by_chance):
        return None
    # Columns that depend on each other make equal rows likelier than that. Two signs show it.
    has_other_outcome = np.bincount(patterns, y != y[firsts][patterns]) > 0
    outcomes_differ = has_other_outcome[sizes > 1].mean() > 0.1
    are_few = n_rows >= _MANY_ROWS_A_PATTERN * len(sizes) and sizes.min() < sizes.max()
    if int(is_coarse) + int(outcomes_differ) + int(are_few) >= 2:
        return None
    return _apart_unless(is_copied, patterns)


def _apart_unless(is_kept: Bools, labels: Ints) -> Ints:
    """Each row gets a label of its own, unless the one that it has is kept."""
    return pd.factorize(np.where(is_kept[labels], labels, -1 - np.arange(len(labels))))[0]
