"""Shapley values of any model, against a background of a few rows.

A walk starts at a background row and takes on the explained row's columns one by one; each column
is credited with what its step does to the output. Every background row has an order of its own,
walked forwards and backwards. That is exact where at most two columns interact at a time, and the
rest of the error averages out over the background, which one order for all of it would not do.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.engine.jobs import Progress, chunks, run_batches, silent, steps

# The steps that are laid out at a time, and the rows and cells that are predicted in one call.
BLOCK_STEPS, BATCH_ROWS, BATCH_CELLS = 2**18, 4_096, 2**20


def shapley_values(
    outputs: Callable[[Floats], Floats],
    X: Floats,
    shown: Ints,
    background: Floats,
    column_of: Ints,
    is_read: Bools | bool = True,
    seed: int = 0,
    progress: Progress = silent,
) -> Floats:
    """Rows × columns, of each row's output at `shown`. A row's values depend on no other row.

    `column_of` numbers each feature's column, ascending from 0. `is_read` is False for the features
    that the model is known to ignore.
    """
    firsts, starts = np.unique(column_of, return_index=True)[1], outputs(background)
    orders = _orders(len(background), len(firsts), seed)
    # Walks × features: the turn at which each is taken on.
    turns = orders.argsort(axis=1).astype(np.int32)[:, column_of]
    n_walks, n_columns = orders.shape

    def of_block(X: Floats, shown: Ints, progress: Progress) -> Floats:
        differs = (X[:, None] != background) & ~(np.isnan(X[:, None]) & np.isnan(background))
        differs = np.logical_or.reduceat(differs & is_read, firsts, axis=2)
        # A step that changes nothing is not taken.
        row, walk, turn = np.nonzero(differs[:, np.arange(n_walks)[:, None] // 2, orders])
        is_first = np.diff(row * n_walks + walk, prepend=-1) > 0
        # A walk's last step arrives at the row itself.
        on_the_way, after = np.flatnonzero(~np.roll(is_first, -1)), outputs(X)[row, shown[row]]

        def predict(span: range) -> None:
            own = on_the_way[span.start : span.stop]
            is_taken = turns[walk[own]] <= turn[own, None]
            found = outputs(np.where(is_taken, X[row[own]], background[walk[own] // 2]))
            after[own] = found[np.arange(len(own)), shown[row[own]]]

        batches = chunks(range(len(on_the_way)), min(BATCH_ROWS, BATCH_CELLS // X.shape[1]))
        run_batches(predict, batches, progress=progress, shares_memory=True)
        before = np.where(is_first, starts[walk // 2, shown[row]], np.roll(after, 1))
        places = row * n_columns + orders[walk, turn]
        return np.bincount(places, after - before, len(X) * n_columns).astype(np.float64) / n_walks

    blocks = chunks(range(len(X)), BLOCK_STEPS // orders.size)
    values = [of_block(X[rows], shown[rows], step) for rows, step in steps(blocks, progress)]
    return np.concatenate(values).reshape(len(X), n_columns)


@lru_cache(32)
def _orders(count: int, n_columns: int, seed: int) -> Ints:
    """Twice `count` orders, each followed by its reverse. Sobol' points spread them evenly."""
    from scipy.stats import qmc

    if n_columns > qmc.Sobol.MAXDIM:
        points = np.random.default_rng(seed).random((count, n_columns))
    else:
        points = qmc.Sobol(n_columns, rng=seed).random_base2((count - 1).bit_length())[:count]
    forwards = points.argsort(axis=1)
    return np.stack([forwards, forwards[:, ::-1]], axis=1).reshape(2 * count, n_columns)
