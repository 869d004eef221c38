"""Checks of what a caller passes to an estimator, with the spelling for scikit-learn's habits."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy.sparse import issparse
from sklearn.utils import check_array, get_tags

from bagging_core.arrays import Floats
from bagging_core.errors import InputError

_NUMBERS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}
_ELSEWHERE = {
    "base_estimator": "Write estimator= instead.",
    "class_weight": "Write balanced=True to draw equally from each class, or use sample_weight.",
    "verbose": "Give fit a progress callback instead.",
    "warm_start": "With one random_state, a larger ensemble begins with the same members anyway.",
}


def check_member(member: Any, ensemble: Any) -> None:
    """One that does not say what it is gets the benefit of the doubt."""
    if isinstance(member, type):
        raise InputError(f"estimator must be an instance: write {member.__name__}().")
    kind, wanted = get_tags(member).estimator_type, get_tags(ensemble).estimator_type
    if kind not in (None, wanted):
        raise InputError(
            f"{type(ensemble).__name__} needs a {wanted} as its estimator, and "
            f"{type(member).__name__} is of the kind {kind!r}."
        )


def has_text(X: Any) -> bool:
    """Whether some column holds anything but numbers: text, categories or dates."""
    if issparse(X):
        return False
    if isinstance(X, pd.DataFrame):
        others = [place for place, kind in enumerate(X.dtypes) if not is_numeric_dtype(kind)]
        return any(infer_dtype(X.iloc[:, place]) not in _NUMBERS for place in others)
    cells = np.asarray(X)
    return not is_numeric_dtype(cells.dtype) and infer_dtype(cells.ravel()) not in _NUMBERS


def checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    """Scaled to at most 1, so that their sum is finite."""
    weights = check_array(
        [sample_weight] * n_rows if np.isscalar(sample_weight) else sample_weight,
        dtype=np.float64,
        ensure_2d=False,
        ensure_non_negative=True,
        input_name="sample_weight",
    )
    if weights.shape != (n_rows,) or not weights.any():
        raise InputError("sample_weight needs one weight for each row, and not all zero.")
    return weights / weights.max()


class MisplacedParameter(InputError, TypeError):
    """Also a TypeError, as Python's own answer to an unknown keyword is."""


def explaining_keywords(init: Callable[..., None]) -> Callable[..., None]:
    """For `__init__`, whose signature scikit-learn reads, so that it cannot take `**keywords`."""
    known = signature(init).parameters

    @wraps(init)
    def checked(ensemble: Any, *arguments: Any, **keywords: Any) -> None:
        for name in keywords:
            if name not in known:
                refuse_keyword(ensemble, name, keywords[name])
        init(ensemble, *arguments, **keywords)

    return checked


def refuse_keyword(ensemble: Any, name: str, value: Any) -> None:
    """Raises only where there is a right spelling to show."""
    if name in _ELSEWHERE:
        raise MisplacedParameter(f"{type(ensemble).__name__} has no {name}. {_ELSEWHERE[name]}")
    if name in ensemble._full_tree().get_params():
        raise _belongs_to_the_tree(ensemble, name, value)


def refuse_values(ensemble: Any) -> None:
    """For parameters that exist here too, but with another meaning."""
    if isinstance(ensemble.estimator, Integral):
        raise MisplacedParameter(
            f"The first argument is the member. Write n_estimators={ensemble.estimator}."
        )
    if ensemble.max_features is None:
        raise MisplacedParameter("For all features write max_features=1.0, which is the default.")
    if isinstance(ensemble.max_features, str) and ensemble.max_features in ("sqrt", "log2"):
        raise _belongs_to_the_tree(ensemble, "max_features", ensemble.max_features)


def _belongs_to_the_tree(ensemble: Any, name: str, value: Any) -> MisplacedParameter:
    setting = f"{name}={value!r}"
    return MisplacedParameter(
        f"{setting} is a setting of the tree. Write "
        f"{type(ensemble).__name__}({ensemble._full_tree.__name__}({setting})). "
        f"With the tree given like that, a search or set_params reaches it as estimator__{name}."
    )
