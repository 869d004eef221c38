"""How figures are written, so that the page, the report and the terminal agree."""

import numpy as np

from bagging_core.datasets.dataset import Feature, Split, Task
from bagging_core.tables.dates import DATE_PARTS

METRIC_NAMES: dict[Task, str] = {"classification": "accuracy", "regression": "R²"}
SPLIT_NAMES: dict[Split, str] = {"rows": "new rows", "groups": "new groups", "time": "later dates"}
IMPORTANCE_NAMES: dict[Task, str] = {
    "classification": "fall in the right class's probability",
    "regression": "fall in R²",
}
_WHOLE_DATE = next(iter(DATE_PARTS))


def score_text(value: float, task: Task) -> str:
    if task == "classification":
        # 99.96% is not 100%.
        return f"{min(value, 0.999):.1%}" if value < 1 else "100%"
    return _signed(value, 3 if 0.99 <= value < 1 else 2)


def gap_text(value: float, task: Task) -> str:
    """The size of a difference between two scores."""
    if task == "classification":
        return f"{_signed(100 * value, 1)} points"
    return _signed(value, 3 if abs(value) < 0.1 else 2)


def amount(value: float, scale: float = np.inf) -> str:
    """A quantity to about three figures, or to those of `scale` where that is finer."""
    size = min(abs(value), scale or np.inf)
    if value and not 1e-6 <= abs(value) < 1e15:
        return f"{value:.3g}".replace("-", "−", int(value < 0))
    decimals = int(np.clip(2 - np.floor(np.log10(size)), 0, 9)) if size else 0
    text = _signed(value, decimals)
    return text.rstrip("0").rstrip(".") if "." in text else text


def is_date(feature: Feature) -> bool:
    return feature.name == f"{feature.column} ({_WHOLE_DATE})"


def feature_name(feature: Feature) -> str:
    return feature.column if is_date(feature) else feature.name


def value_text(feature: Feature, value: float, scale: float = np.inf) -> str:
    """A value of the matrix as the user would write it."""
    if is_date(feature):
        return str(np.datetime64(int(np.floor(value)), "D"))
    return amount(value, scale) if feature.levels is None else feature.levels[int(value)]


def _signed(value: float, decimals: int) -> str:
    return f"{value:z,.{decimals}f}".replace("-", "−")
