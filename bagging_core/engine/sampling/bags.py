"""The rows and features of every member, recomputed from a seed instead of stored."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.sampling.streams import draw, member_seeds, tally

# Each use of randomness has its own stream, so that changing one setting leaves the others' draws.
_LEARNER, _FEATURES, _GROUPS, _ROWS = range(4)
# With this many rows to a draw, sorting the draws is faster than counting over the rows.
SPARSE_BAG = 8


def bag_seed(random_state: Any) -> int:
    """From whatever scikit-learn takes as a `random_state`."""
    # Imported late, so that a saved model predicts without scikit-learn.
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def resolve_size(size: float, available: int) -> int:
    """A count from a count or, as in scikit-learn, from a float that is a share."""
    return int(size) if isinstance(size, Integral) else max(1, int(size * available))


def share_for(count: int, available: int) -> float:
    """The share that stands for a count. The half keeps it from rounding down to one fewer."""
    return min(1.0, (count + 0.5) / available)


@dataclass(frozen=True, eq=False)
class Bags:
    """Member k's bag depends only on these settings and k, never on the other members."""

    n_rows: int
    n_features: int
    n_members: int
    # Draws per bag. With groups it is met on average, since groups differ in size.
    size: int
    replace: bool = True
    seed: int = 0
    # Features per member; None gives each member all of them.
    subspace: int | None = None
    replace_features: bool = False
    # A label from 0 for each row. Groups are drawn whole; strata get equal numbers of draws.
    groups: Ints | None = None
    strata: Ints | None = None
    # Each row's relative chance of being drawn.
    chances: Floats | None = None

    def draws(self, member: int) -> Ints:
        """One member's rows in the order of drawing, repeats included."""
        one = range(member, member + 1)
        if self.groups is None:
            return self._draw_rows(one, np.arange(self.n_rows))[0]
        times = tally(self._draw_groups(one), self._n_groups)[0]
        pool = np.repeat(np.arange(self.n_rows), times[self.groups])
        if self.strata is None and self.chances is None:
            return pool
        return self._draw_rows(one, pool)[0]

    def counts(self, members: range) -> Ints:
        """Members × rows: how often each row was drawn."""
        if self.groups is None:
            return tally(self._draw_rows(members, np.arange(self.n_rows)), self.n_rows)
        return np.vstack([tally(self.draws(member)[None], self.n_rows) for member in members])

    def contents(self, members: range) -> tuple[Ints, Ints, Ints]:
        """The members' distinct rows end to end, how often each was drawn, and each member's start.

        Unlike `counts`, it costs little where the bags are far smaller than the table.
        """
        offsets = np.arange(len(members) + 1) * self.n_rows
        if self.groups is not None:
            drawn = [self.draws(member) + offsets[place] for place, member in enumerate(members)]
            cells, times = np.unique(np.concatenate(drawn), return_counts=True)
        elif self.size * SPARSE_BAG < self.n_rows:
            rows = self._draw_rows(members, np.arange(self.n_rows))
            cells, times = np.unique(rows + offsets[:-1, None], return_counts=True)
        else:
            counts = self.counts(members).ravel()
            cells = np.flatnonzero(counts > 0)
            times = counts[cells].astype(np.int64)
        starts = np.searchsorted(cells, offsets)
        return cells - np.repeat(offsets[:-1], np.diff(starts)), times, starts

    def left_out(self, members: range) -> Bools:
        """Members × rows: true where the member saw neither the row nor any of its group."""
        if self.groups is None:
            return self.counts(members) == 0
        seen = [tally(self.groups[self.draws(k)][None], self._n_groups) for k in members]
        return np.vstack(seen).take(self.groups, axis=1) == 0

    def features(self, members: range) -> Ints:
        """Members × subspace: each member's features, ascending."""
        size = self.subspace or self.n_features
        if size == self.n_features and not self.replace_features:
            return np.tile(np.arange(size), (len(members), 1))
        seeds = self._seeds(_FEATURES, members)
        return np.sort(draw(seeds, self.n_features, size, self.replace_features), axis=1)

    def learner_seeds(self, members: range) -> Array:
        """A uint64 for each member's own random choices."""
        return self._seeds(_LEARNER, members)

    @property
    def drawable(self) -> Ints:
        """The rows that have a chance. The others count as absent, in scores too."""
        return np.arange(self.n_rows) if self.chances is None else np.flatnonzero(self.chances)

    @cached_property
    def _drawable_groups(self) -> Ints:
        if self.groups is None or self.chances is None:
            return np.arange(self._n_groups)
        return np.unique(self.groups[self.drawable])

    @cached_property
    def _n_groups(self) -> int:
        return self.n_rows if self.groups is None else int(self.groups.max()) + 1

    def _seeds(self, purpose: int, members: range) -> Array:
        return member_seeds(self.seed, purpose, members.start, members.stop)

    def _draw_groups(self, members: range) -> Ints:
        # Balanced bags get their size from the draws within the groups.
        share = self.size / self.n_rows if self.strata is None or not self.replace else 1.0
        pool = self._drawable_groups
        size = max(1, round(share * len(pool)))
        return pool[draw(self._seeds(_GROUPS, members), len(pool), size, self.replace)]

    def _draw_rows(self, members: range, pool: Ints) -> Ints:
        if self.chances is not None:
            pool = pool[self.chances[pool] > 0]
        if self.strata is None:
            return self._draw_from(pool, self.size, self._seeds(_ROWS, members))
        labels = self.strata[pool]
        present = np.flatnonzero(np.bincount(labels)).tolist()
        size = max(1, self.size // len(present))
        return np.hstack(
            [
                self._draw_from(pool[labels == label], size, self._seeds(_ROWS + label, members))
                for label in present
            ]
        )

    def _draw_from(self, pool: Ints, size: int, seeds: Array) -> Ints:
        if self.chances is None:
            size = size if self.replace else min(size, len(pool))
            return pool[draw(seeds, len(pool), size, self.replace)]
        chances = self.chances[pool] / self.chances[pool].sum()
        return np.array([np.random.default_rng(s).choice(pool, size, p=chances) for s in seeds])


@dataclass(frozen=True, eq=False, kw_only=True)
class ResampledBags(Bags):
    """Plain bags of a resample of the table, with their rows named as in the table itself."""

    resample: Ints

    def _draw_rows(self, members: range, pool: Ints) -> Ints:
        return super()._draw_rows(members, self.resample[pool])


def at_most(rows: Ints, size: int) -> Ints:
    """All of `rows`, or a random `size` of them in their order."""
    if len(rows) <= size:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), size, replace=False))]
