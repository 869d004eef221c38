"""Bags after a row has joined the table: every earlier draw stays as it was."""

from dataclasses import dataclass, fields

import numpy as np

from bagging_core.arrays import Bools, Ints
from bagging_core.engine.sampling.bags import Bags


@dataclass(frozen=True, eq=False, kw_only=True)
class AppendedBags(Bags):
    before: Bags
    # How often each member draws the last row.
    times: Ints

    def draws(self, member: int) -> Ints:
        return np.append(self.before.draws(member), np.full(self.times[member], self.n_rows - 1))

    def counts(self, members: range) -> Ints:
        return np.column_stack([self.before.counts(members), self.times[members]])

    def contents(self, members: range) -> tuple[Ints, Ints, Ints]:
        (rows, times, starts), own = self.before.contents(members), self.times[members]
        ends, moves = starts[1:][own > 0], np.append(0, np.cumsum(own > 0))
        rows, times = np.insert(rows, ends, self.n_rows - 1), np.insert(times, ends, own[own > 0])
        return rows, times, starts + moves

    def left_out(self, members: range) -> Bools:
        return np.column_stack([self.before.left_out(members), self.times[members] == 0])


def append_row(bags: Bags, stratum: int = 0) -> AppendedBags:
    """The new row is a group of its own, and is drawn as often as any other of its stratum."""
    first = bags
    while isinstance(first, AppendedBags):
        first = first.before
    settings = {field.name: getattr(bags, field.name) for field in fields(Bags)}
    settings["n_rows"] += 1
    size, pool = first.size, first.n_rows
    if bags.groups is not None:
        settings["groups"] = np.append(bags.groups, bags.groups.max() + 1)
    if bags.strata is not None and first.strata is not None:
        settings["strata"] = np.append(bags.strata, stratum)
        size = max(1, size // len(np.unique(first.strata)))
        pool = max(1, int(np.count_nonzero(first.strata == stratum)))
    tries, chance = (size, 1 / pool) if bags.replace else (1, min(1.0, size / pool))
    times = np.random.default_rng([bags.seed, bags.n_rows]).binomial(tries, chance, bags.n_members)
    return AppendedBags(**settings, before=bags, times=times.astype(np.int32))
