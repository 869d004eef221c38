"""Which training rows an out-of-bag result rests on, and whether they can stand for the table."""

import numpy as np

from bagging_core.arrays import Bools, Floats
from bagging_core.engine.sampling import Bags

# Balanced bags leave out the common classes far more often than the rare ones.
MIN_CLASS_SHARE = 0.5


def shortfall(bags: Bags, is_left_out: Bools) -> str | None:
    """Why these rows, which some bag leaves out, are too few to judge by. None if they are not."""
    is_left_out = is_left_out[bags.drawable]
    if not is_left_out.any():
        return (
            "Every bag holds every row, so no row is out-of-bag. "
            "Draw with replacement, or make the bags smaller than the table."
        )
    if bags.strata is not None:
        labels = bags.strata[bags.drawable]
        if (np.bincount(labels, is_left_out) < MIN_CLASS_SHARE * np.bincount(labels)).any():
            return (
                "Every balanced bag holds all or most rows of the smallest class, so the "
                "out-of-bag rows lack it. Make the bags smaller, or use more members."
            )
    return None


def blank_if_too_few(bags: Bags, outputs: Floats) -> Floats:
    """Out-of-bag outputs, or NaN for every row where they would give a misleading score."""
    return outputs * np.nan if shortfall(bags, ~np.isnan(outputs[:, 0])) else outputs
