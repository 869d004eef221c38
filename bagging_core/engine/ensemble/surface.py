"""A model's output over a grid of two features."""

from typing import Any

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats
from bagging_core.engine.ensemble.committee import Committee
from bagging_core.errors import InputError


def decision_surface(model: Any, xs: Any, ys: Any) -> Floats:
    """`predict_proba` at every (x, y), shaped (len(ys), len(xs), n_classes).

    For a regressor it is `predict`, shaped (len(ys), len(xs), 1). Compiled trees are painted leaf
    by leaf; any other fitted model, a pipeline included, is asked point by point.
    """
    xs, ys = np.array(xs, dtype=np.float64), np.array(ys, dtype=np.float64)
    if any(axis.ndim != 1 or not len(axis) or not np.isfinite(axis).all() for axis in (xs, ys)):
        raise InputError("xs and ys must each be a flat, non-empty list of finite numbers.")
    if getattr(model, "n_features_in_", 2) != 2:
        raise InputError(f"A surface needs a model of 2 features, not {model.n_features_in_}.")
    if isinstance(getattr(model, "committee_", None), Committee):
        painted = model.committee_.paint(np.sort(xs), np.sort(ys))
        if painted is not None:
            for axis, values in enumerate((ys, xs)):
                if (np.diff(values) < 0).any():
                    painted = painted.take(np.argsort(np.argsort(values)), axis=axis)
            return painted
    points = grid_points(xs, ys)
    if hasattr(model, "feature_names_in_"):
        points = pd.DataFrame(points, columns=model.feature_names_in_)
    ask = getattr(model, "predict_proba", model.predict)
    return ask(points).reshape(len(ys), len(xs), -1)


def grid_points(xs: Floats, ys: Floats) -> Floats:
    """Every (x, y), with x running fastest."""
    return np.column_stack([np.tile(xs, len(ys)), np.repeat(ys, len(xs))])
