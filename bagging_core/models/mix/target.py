"""The scale on which members learn a number, and the way back from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.nets.training import mean_and_spread
from bagging_core.evaluation.residuals import MIN_ROWS_FOR_FLOOR

MIN_SKEWNESS = 1.0
# A target whose least value is below this share of its median is shifted before the logarithm.
NEAR_ZERO, SHIFT_SHARE = 0.02, 0.1
# How far past the largest target a logarithm may lead, as a factor.
HEADROOM = 2


@dataclass(frozen=True)
class TargetScale:
    # What is added before the logarithm is taken, or None for no logarithm.
    shift: float | None
    mean: float
    spread: float
    # The largest logarithm that is taken back.
    ceiling: float
    stops_at_zero: bool

    @classmethod
    def of(cls, y: Floats, shift: float | None) -> Self:
        values = y if shift is None else np.log(y + shift)
        mean, spread = map(float, mean_and_spread(values))
        stops_at_zero = bool(len(y) >= MIN_ROWS_FOR_FLOOR and y.min() >= 0)
        return cls(shift, mean, spread, float(values.max() + np.log(HEADROOM)), stops_at_zero)

    def forward(self, y: Floats) -> Floats:
        values = y if self.shift is None else np.log(y + self.shift)
        return (values - self.mean) / (self.spread or 1)

    def back(self, outputs: Floats) -> Floats:
        values = self.mean + self.spread * outputs
        if self.shift is not None:
            values = np.exp(values.clip(max=self.ceiling)) - self.shift
        return values.clip(0) if self.stops_at_zero else values


def log_shift(data: Dataset) -> float | None:
    """For a number with a long right tail and none below zero, the shift for its logarithm."""
    if data.classes is not None or data.y.min() < 0:
        return None
    if np.mean(TargetScale.of(data.y, None).forward(data.y) ** 3) < MIN_SKEWNESS:
        return None
    return 0.0 if data.y.min() > NEAR_ZERO * np.median(data.y) else SHIFT_SHARE * data.y.mean()
