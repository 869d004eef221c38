"""What a caller passes to an estimator: the kind of member, the features and the weights."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype
from scipy.sparse import issparse
from sklearn.utils import check_array, get_tags

from bagging_core.arrays import Floats
from bagging_core.errors import InputError

_NUMBERS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}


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
