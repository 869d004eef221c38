"""Any dataclass as plain JSON values, and back again with every value checked.

A field's type says what it may hold; `Annotated` adds pydantic's `Field(ge=1)`, or `one_of`.
"""

import json
from collections.abc import Collection, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
from pydantic import AfterValidator, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails, PydanticKnownError

from bagging_core.errors import InputError
from bagging_core.wording import quoted

Stored = TypeVar("Stored")

_MOST_DESCRIBED = 10_000
_adapter: Any = cache(TypeAdapter)
# What a value must be, for each kind of pydantic's errors.
_EXPECTED = {
    "bool_type": "true or false",
    "int_type": "a whole number",
    "float_type": "a number",
    "string_type": "text",
    "literal_error": "{expected}",
    "greater_than": "above {gt:,.10g}",
    "greater_than_equal": "at least {ge:,.10g}",
    "less_than_equal": "at most {le:,.10g}",
    **dict.fromkeys(("list_type", "tuple_type"), "a list"),
    **dict.fromkeys(("dict_type", "dataclass_type"), "a set of named entries"),
}


def one_of(names: Collection[str]) -> AfterValidator:
    """For names that are listed elsewhere. Those added later count too."""

    def check(name: str) -> str:
        if name not in names:
            raise PydanticKnownError("literal_error", {"expected": f"one of {', '.join(names)}"})
        return name

    return AfterValidator(check)


def to_plain(instance: Any) -> dict[str, Any]:
    return _adapter(type(instance)).dump_python(instance, mode="json", by_alias=True)


def from_plain(kind: type[Stored], entries: Any, subject: str) -> Stored:
    """Entries that are left out take their defaults. Messages call the whole "the `subject`"."""
    try:
        # Through JSON, because only from there does strict pydantic build dataclasses and tuples.
        text = json.dumps(entries, default=_as_json, ensure_ascii=False).encode()
        return _adapter(kind).validate_json(text, strict=True, extra="forbid")
    except ValidationError as error:
        if (count := error.error_count()) > _MOST_DESCRIBED:
            raise InputError(f"{count:,} entries in the {subject} are not allowed.") from None
        problems = error.errors(include_url=False, include_input=False)
        raise InputError(_message(problems, entries, subject)) from None
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"A name or a value in the {subject} does not fit JSON.") from error


def _as_json(value: Any) -> Any:
    if isinstance(value, np.number | np.bool):
        return value.item()
    # Anything else becomes what no field takes, so that its entry is named.
    return dict(value) if isinstance(value, Mapping) else [{"": []}]


def _message(problems: list[ErrorDetails], entries: Any, subject: str) -> str:
    first = problems[0]
    path, value = _follow(first["loc"], entries)
    name = quoted(".".join(step for step in path if isinstance(step, str)))
    if isinstance(raised := first.get("ctx", {}).get("error"), InputError):
        return str(raised)
    if first["type"] == "unexpected_keyword_argument":
        return f"There is no entry {name} in the {subject}."
    entry = f"The entry {name} in the {subject}" if path else f"The {subject}"
    if first["type"] == "missing":
        return f"{entry} lacks {quoted(str(first['loc'][-1]))}."
    # A union reports once for each of its types.
    expected = dict.fromkeys(
        _EXPECTED.get(problem["type"], "valid").format_map(problem.get("ctx", {}))
        for problem in problems[:4]
        if _follow(problem["loc"], entries)[0] == path
    )
    return f"{entry} must be {' or '.join(expected)}, not {value!r:.60}."


def _follow(place: tuple[str | int, ...], value: Any) -> tuple[list[str | int], Any]:
    """The steps of an error's place that are the user's entries, and the value at their end."""
    path = []
    for step in place:
        try:
            value = value[step]
        except (LookupError, TypeError):
            continue
        path.append(step)
    return path, value
