"""Shapley values of any model, against a background of a few rows.

A walk starts at a background row and takes on the explained row's columns one by one; each column
is credited with what its step does to the output. Every background row has an order of its own,
walked forwards and backwards. That is exact where at most two columns interact at a time, and the
rest of the error averages out over the background, which one order for all of it would not do.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy.stats import qmc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.jobs import Progress, chunks, run_batches, silent, steps

# The steps that are laid out at a time, and the rows and cells that are predicted in one call.
BLOCK_STEPS, BATCH_ROWS, BATCH_CELLS = 2**18, 4_096, 2**20


class Walks:
    """The same for every explained row, whose values therefore depend on no other."""

    def __init__(
        self,
        outputs: Callable[[Floats], Floats],
        background: Floats,
        column_of: Ints,
        is_read: Bools | bool = True,
        seed: int = 0,
    ) -> None:
        """`column_of` numbers each feature's column, ascending from 0. `is_read` is False for the
        features that the model is known to ignore.
        """
        self._outputs, self._background, self._is_read = outputs, background, is_read
        self._firsts = np.unique(column_of, return_index=True)[1]
        self._orders = _orders(len(background), len(self._firsts), seed)
        # Walks × features: the step at which each is taken on.
        self._turns = self._orders.argsort(axis=1).astype(np.int32)[:, column_of]
        self.starts = outputs(background)

    def values(self, X: Floats, shown: Ints, ends: Floats, progress: Progress = silent) -> Floats:
        """Rows × columns. `shown` is each row's output to explain, and `ends` its value."""
        blocks = chunks(range(len(X)), BLOCK_STEPS // self._orders.size)
        return np.vstack(
            [
                self._walk(X[block], shown[block], ends[block], step)
                for block, step in steps(blocks, progress)
            ]
        )

    def _walk(self, X: Floats, shown: Ints, ends: Floats, progress: Progress) -> Floats:
        (n_walks, n_columns), background = self._orders.shape, self._background
        cells = X[:, None]
        differs = (cells != background) & ~(np.isnan(cells) & np.isnan(background)) & self._is_read
        differs = np.logical_or.reduceat(differs, self._firsts, axis=2)
        # A step that changes nothing is not taken.
        row, walk, turn = np.nonzero(differs[:, np.arange(n_walks)[:, None] // 2, self._orders])
        is_first = np.diff(row * n_walks + walk, prepend=-1) > 0
        # A walk's last step arrives at the row itself.
        on_the_way = np.flatnonzero(~np.roll(is_first, -1))

        def predict(span: range) -> Floats:
            own = on_the_way[span.start : span.stop]
            is_taken = self._turns[walk[own]] <= turn[own, None]
            outputs = self._outputs(np.where(is_taken, X[row[own]], background[walk[own] // 2]))
            return outputs[np.arange(len(own)), shown[row[own]]]

        after = ends[row]
        if batches := chunks(range(len(on_the_way)), min(BATCH_ROWS, BATCH_CELLS // X.shape[1])):
            found = run_batches(predict, batches, progress=progress, shares_memory=True)
            after[on_the_way] = np.concatenate(found)
        before = np.where(is_first, self.starts[walk // 2, shown[row]], np.roll(after, 1))
        places = row * n_columns + self._orders[walk, turn]
        totals = np.bincount(places, (after - before) / n_walks, len(X) * n_columns)
        return totals.reshape(len(X), n_columns).astype(np.float64)


@lru_cache(8)
def _orders(count: int, n_columns: int, seed: int) -> Ints:
    """Twice `count` orders, each followed by its reverse. Sobol' points spread them evenly."""
    if n_columns > qmc.Sobol.MAXDIM:
        points = np.random.default_rng(seed).random((count, n_columns))
    else:
        points = qmc.Sobol(n_columns, rng=seed).random_base2((count - 1).bit_length())[:count]
    forwards = points.argsort(axis=1)
    return np.stack([forwards, forwards[:, ::-1]], axis=1).reshape(2 * count, n_columns)
