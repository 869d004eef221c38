"""One description of each part of a model file serves to write, check and read it.

An array's sides have names. The first array to use a name sets its length for the later fields,
and for the parts within them.
"""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, ClassVar, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetPydanticSchema,
    ValidationError,
)
from pydantic_core import PydanticSerializationError, core_schema

from bagging_core.arrays import Array
from bagging_core.errors import InputError
from bagging_core.predictor.saved.archive import Entries, damaged
from bagging_core.stored import from_plain, to_plain

LARGEST = float(np.finfo(np.float64).max)
SMALLEST = float(np.finfo(np.float64).smallest_subnormal)
INVALID = "is not valid"
_FAULTS = {"missing": "is missing"} | dict.fromkeys(
    ("greater_than", "greater_than_equal", "less_than", "less_than_equal"), "is out of range"
)

Item = TypeVar("Item")
Many = Annotated[tuple[Item, ...], Field(strict=False, fail_fast=True)]


class Fault(ValueError):
    """What is wrong, and with which field unless it is the one being read."""


class Known(Entries):
    """What the earlier fields have settled, such as the number of classes."""

    def __missing__(self, name: str) -> Any:
        # The field that should have settled it is at fault, and is reported first.
        raise Fault(INVALID)


def require(holds: Any, *field: str, fault: str = "does not fit the rest") -> None:
    if not np.all(holds):
        raise Fault(fault, *field)


class Entry(BaseModel):
    """A field is named as the attribute of `holds` that it stores; its alias is the file's name.

    One with a default may be absent from a file.
    """

    # A limit makes pydantic decode each text, and so refuse one that is not Unicode.
    model_config = ConfigDict(
        defer_build=True, strict=True, allow_inf_nan=False, str_max_length=2**25
    )
    holds: ClassVar[Any] = dict
    # Its name in the file, where several kinds can stand in one place.
    kind: ClassVar[str]

    @staticmethod
    def derived(held: Any) -> Entries:
        """The fields that are not simply attributes."""
        return held if isinstance(held, dict) else {}

    def fields(self, **changes: Any) -> Entries:
        return dict(self) | changes

    def build(self, known: Known) -> Any:
        """Checks the fields against each other, and makes the object."""
        return self.holds(**dict(self))

    @classmethod
    def write(cls, held: Any) -> Entries:
        derived = cls.derived(held)
        fields = {name: getattr(held, name) for name in cls.model_fields if name not in derived}
        try:
            return cls.model_construct(**fields, **derived).model_dump(by_alias=True)
        except PydanticSerializationError as error:
            raise (error.__cause__ or error) from None

    @classmethod
    def read(cls, entries: Any, known: Entries) -> Any:
        own = Known(known)
        return cls.model_validate(entries, context=own).build(own)


def read_whole(entry: type[Entry], entries: Any, **known: Any) -> Any:
    """An error names the first entry at fault."""
    try:
        return entry.read(entries, known)
    except Fault as error:
        raise damaged(f"{error.args[-1]} {error.args[0]}") from None
    except ValidationError as error:
        first = error.errors(include_url=False, include_input=False)[0]
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        raise cause
    fault, *field = (
        cause.args if isinstance(cause, Fault) else [_FAULTS.get(first["type"], INVALID)]
    )
    raise damaged(f"{'.'.join(map(str, (*first['loc'], *field))) or 'model.json'} {fault}")


def stored_by(read: Callable[[Any, Known], Any], write: Callable[[Any], Any]) -> GetPydanticSchema:
    writer = core_schema.plain_serializer_function_ser_schema(write, when_used="unless-none")
    return GetPydanticSchema(
        lambda *_: core_schema.with_info_plain_validator_function(
            lambda value, info: read(value, info.context), serialization=writer
        )
    )


def part(entry: type[Entry]) -> GetPydanticSchema:
    return stored_by(entry.read, entry.write)


def one_of_kinds(kinds: Callable[[], Iterable[type[Entry]]]) -> GetPydanticSchema:
    def read(entries: Any, known: Known) -> Any:
        name = entries.get("kind") if isinstance(entries, dict) else None
        for entry in kinds() if isinstance(name, str) else ():
            if entry.kind == name:
                return entry.read(entries, known)
        raise Fault(INVALID, "kind")

    def write(held: Any) -> Entries:
        for entry in kinds():
            if isinstance(held, entry.holds):
                return {"kind": entry.kind, **entry.write(held)}
        raise InputError("The members of this learner cannot be saved as plain numbers.")

    return stored_by(read, write)


def plain(kind: type) -> GetPydanticSchema:
    """A dataclass that is stored as it is in a set-up."""

    def read(entries: Any, known: Known) -> Any:
        try:
            return from_plain(kind, entries, "model")
        except InputError as error:
            raise Fault(INVALID) from error

    return stored_by(read, to_plain)


def settles(**facts: Callable[[Any, Known], Any]) -> AfterValidator:
    """What later fields need to know, each from this field's value and what is known already."""

    def settle(value: Any, info: Any) -> Any:
        info.context.update({name: fact(value, info.context) for name, fact in facts.items()})
        return value

    return AfterValidator(settle)


def floats(
    *sides: str | int, low: float = -LARGEST, high: float = LARGEST, has_gaps: bool = False
) -> GetPydanticSchema:
    """Finite, unless a bound is not or `has_gaps` allows NaN."""

    def read(array: Any, known: Known) -> Array:
        with np.errstate(invalid="ignore"):
            wide = _shaped(array, "f", sides, known).astype(np.float64)
        is_valid = (wide >= low) & (wide <= high) | (has_gaps and np.isnan(wide))
        require(is_valid, fault="has a number out of range")
        return wide

    return stored_by(read, np.asarray)


def ints(*sides: str | int, below: str | int = 2**31, low: int = 0) -> GetPydanticSchema:
    def read(array: Any, known: Known) -> Array:
        array = _shaped(array, "i", sides, known)
        stop = below if isinstance(below, int) else known[below]
        require((array >= low) & (array < stop), fault="is out of range")
        return array.astype(np.int64)

    return stored_by(read, np.asarray)


def bools(*sides: str | int) -> GetPydanticSchema:
    return stored_by(lambda array, known: _shaped(array, "b", sides, known), np.asarray)


def _shaped(array: Any, kind: str, sides: tuple[str | int, ...], known: Known) -> Array:
    """A new side has a length of at least 1, unless its name ends in a question mark."""
    require(isinstance(array, np.ndarray) and array.dtype.kind == kind, fault=INVALID)
    wanted = [
        side if isinstance(side, int) else known.setdefault(side, max(n, int("?" not in side)))
        for side, n in zip(sides, (*array.shape, 0, 0, 0), strict=False)
    ]
    require(list(array.shape) == wanted, fault="has the wrong shape")
    return array
