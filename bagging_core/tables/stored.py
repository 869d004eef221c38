"""Settings as plain JSON values, and back again with every value checked."""

from collections.abc import Callable, Mapping
from typing import Any

from bagging_core.errors import InputError

Check = Callable[[Any], bool]


def is_text(value: Any) -> bool:
    return isinstance(value, str)


def is_flag(value: Any) -> bool:
    return isinstance(value, bool)


def is_position(value: Any) -> bool:
    return isinstance(value, int) and not isinstance(value, bool) and value >= 1


def one_of(*allowed: str) -> Check:
    return lambda value: isinstance(value, str) and value in allowed


def either(*checks: Check) -> Check:
    return lambda value: any(check(value) for check in checks)


def optional(check: Check) -> Check:
    return lambda value: value is None or check(value)


def list_of(check: Check) -> Check:
    return lambda value: isinstance(value, list | tuple) and all(map(check, value))


def by_column(check: Check) -> Check:
    return lambda value: (
        isinstance(value, Mapping)
        and all(is_text(name) and check(entry) for name, entry in value.items())
    )


def checked(stored: Any, checks: Mapping[str, Check], subject: str) -> dict[str, Any]:
    """`stored`, if it holds only known entries with allowed values."""
    if not isinstance(stored, Mapping):
        raise InputError(f"The {subject} must be a set of named entries.")
    for key, value in stored.items():
        if key not in checks:
            raise InputError(f"There is no entry {key!r:.60} in the {subject}.")
        if not checks[key](value):
            raise InputError(f"{value!r:.60} is not allowed for {key!r} in the {subject}.")
    return dict(stored)
