"""Bagging Lab: fast bootstrap aggregating, and the studies behind its dashboard."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bagging_core.analysis.verdict import analyze as analyze
    from bagging_core.ensemble.classifier import BaggedClassifier as BaggedClassifier
    from bagging_core.ensemble.regressor import BaggedRegressor as BaggedRegressor
    from bagging_core.ensemble.surface import decision_surface as decision_surface
    from bagging_core.errors import InputError as InputError
    from bagging_core.learners.nets.estimators import NetClassifier as NetClassifier
    from bagging_core.learners.nets.estimators import NetRegressor as NetRegressor
    from bagging_core.learners.subset import ForwardSubsetRegressor as ForwardSubsetRegressor
    from bagging_core.lessons.bias_variance.decomposition import bias_variance as bias_variance
    from bagging_core.lessons.playground.rows import playground_rows as playground_rows

# Names load on first use, so that the command line starts without NumPy or Numba.
_HOMES = {
    "BaggedClassifier": "ensemble.classifier",
    "BaggedRegressor": "ensemble.regressor",
    "ForwardSubsetRegressor": "learners.subset",
    "InputError": "errors",
    "NetClassifier": "learners.nets.estimators",
    "NetRegressor": "learners.nets.estimators",
    "analyze": "analysis.verdict",
    "bias_variance": "lessons.bias_variance.decomposition",
    "decision_surface": "ensemble.surface",
    "playground_rows": "lessons.playground.rows",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
