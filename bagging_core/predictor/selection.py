"""Which rows to pick, such as customers to call, from their probability of one class."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.wording import counted, quoted


@dataclass(frozen=True)
class Selection:
    label: str
    threshold: float
    # If set, this many of the likeliest rows are picked, whatever their probability.
    budget: int | None = None

    @property
    def sentence(self) -> str:
        label = quoted(self.label)
        if self.budget is not None:
            return f"It selects the {counted(self.budget, 'row')} likeliest to be {label}."
        return f"It selects rows whose probability of {label} is at least {self.threshold:.1%}."

    def columns(self, chances: Floats) -> dict[str, Array]:
        """Each row's rank from 1, and whether it is picked. Of equal rows, the earlier is first."""
        ranks = np.empty(len(chances), np.int64)
        ranks[np.argsort(-chances, kind="stable")] = np.arange(1, len(chances) + 1)
        picked = chances >= self.threshold if self.budget is None else ranks <= self.budget
        return {"rank": ranks, "selected": picked}
