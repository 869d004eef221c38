"""Coffee machines: mixing their cups keeps the mean quality and shrinks its spread."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from bagging_core.arrays import Array, Floats
from bagging_core.wording import counted

DAYS = 225
MAX_MACHINES = 30


@dataclass(frozen=True, eq=False)
class Year:
    machines: int
    correlation: float
    # Each day's quality under the three habits.
    at_random: Floats
    always_first: Floats
    mixed: Floats
    # The standard deviation of this year's mixes of 1, 2, ... MAX_MACHINES machines.
    spreads: Floats


def spread_of_mean(count: Array | float, correlation: float) -> Floats:
    """The standard deviation of the mean of `count` values that each have one of 1."""
    return np.sqrt(correlation + (1 - correlation) / np.asarray(count))


def yearly_luck(days: int = DAYS) -> Floats:
    """In 95 years of 100, the measured spread over the exact one lies between these two."""
    return np.sqrt(stats.chi2.ppf((0.025, 0.975), days - 1) / (days - 1))


def brew(machines: int, correlation: float = 0.0, seed: int = 0, days: int = DAYS) -> Year:
    """Every machine's quality is N(0, 1). More machines leave the first ones' cups as they were."""
    generator = np.random.default_rng(seed)
    beans = generator.normal(size=(days, 1))
    own = generator.normal(size=(days, MAX_MACHINES))
    cups = np.sqrt(correlation) * beans + np.sqrt(1 - correlation) * own
    picked = (generator.random(days) * machines).astype(int)
    mixes = cups.cumsum(axis=1) / np.arange(1, MAX_MACHINES + 1)
    return Year(
        machines,
        correlation,
        at_random=cups[np.arange(days), picked],
        always_first=cups[:, 0],
        mixed=mixes[:, machines - 1],
        spreads=mixes.std(axis=0, ddof=1),
    )


def reading(year: Year) -> str:
    one, mixed = year.spreads[[0, year.machines - 1]]
    if year.machines == 1 or year.correlation == 1:
        cause = "With one machine" if year.machines == 1 else "With machines that always agree"
        return f"{cause}, all three habits pour the same cup, with a spread of {one:.2f}."
    exact = spread_of_mean(year.machines, year.correlation)
    floor = spread_of_mean(np.inf, year.correlation)
    return (
        f"Mixing {counted(year.machines, 'machine')} leaves the mean as it is, and takes the "
        f"spread from 1 to {exact:.2f} (this year, from {one:.2f} to {mixed:.2f})."
        + f" No number of them takes it below {floor:.2f}."
        * (year.correlation > 0)
    )
