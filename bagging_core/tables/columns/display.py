"""Features and their values, written as the user would write them."""

import numpy as np

from bagging_core.datasets.dataset import Feature
from bagging_core.tables.columns.dates import DATE_PARTS
from bagging_core.wording import amount

_WHOLE_DATE = next(iter(DATE_PARTS))


def is_date(feature: Feature) -> bool:
    return feature.name == f"{feature.column} ({_WHOLE_DATE})"


def feature_name(feature: Feature) -> str:
    return feature.column if is_date(feature) else feature.name


def value_text(feature: Feature, value: float, scale: float = np.inf) -> str:
    """A value of the matrix as the user would write it."""
    if is_date(feature):
        return str(np.datetime64(int(np.floor(value)), "D"))
    return amount(value, scale) if feature.levels is None else feature.levels[int(value)]
