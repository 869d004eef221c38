"""How to write here what people know from scikit-learn's forests and bagging."""

from collections.abc import Callable
from functools import wraps
from inspect import signature
from numbers import Integral
from typing import Any

from bagging_core.errors import InputError

_ELSEWHERE = {
    "base_estimator": "Write estimator= instead.",
    "class_weight": "Write balanced=True to draw equally from each class, or use sample_weight.",
    "verbose": "Give fit a progress callback instead.",
    "warm_start": "With one random_state, a larger ensemble begins with the same members anyway.",
}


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
