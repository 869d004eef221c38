"""Telling what comes from built-in data alone. Whatever cannot be shown to is a visitor's own.

An array, a table or a model is built-in only if that very object is part of a result that was
computed from built-in arguments. A file's bytes never are, so nothing made from them is either.
"""

from dataclasses import fields, is_dataclass
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from bagging_core.ui.server.weighing import parts

_SETTINGS = (type(None), bool, int, float, str, range, np.number, np.bool_)

_built_in: WeakValueDictionary[int, Any] = WeakValueDictionary()


def mark_built_in(result: Any) -> None:
    for part, _ in parts(result):
        if type(part).__weakrefoffset__:
            _built_in[id(part)] = part


def is_built_in(value: Any) -> bool:
    if isinstance(value, _SETTINGS) or _built_in.get(id(value)) is value:
        return True
    if isinstance(value, FunctionType):
        return value.__closure__ is None and is_built_in(value.__defaults__)
    if isinstance(value, tuple | list | frozenset):
        return all(map(is_built_in, value))
    if is_dataclass(value):
        return all(is_built_in(getattr(value, field.name)) for field in fields(value))
    return False
