"""Coffee machines: mixing their cups keeps the mean quality and shrinks its spread."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.studies.wording import counted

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
    sentence = (
        f"A mix from {counted(year.machines, 'machine')} is no better on average, but its spread "
        f"is {mixed:.2f} where one machine's is {one:.2f} (in the long run, {exact:.2f} and 1)."
    )
    if year.correlation:
        floor = spread_of_mean(np.inf, year.correlation)
        sentence += f" No number of these machines gets below {floor:.2f} in the long run."
    return sentence
