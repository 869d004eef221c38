"""A part of a model file, which gives out its entries only once they are checked."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.errors import InputError
from bagging_core.predictor.saved.archive import damaged
from bagging_core.stored import from_plain

LARGEST = float(np.finfo(np.float64).max)
SMALLEST = float(np.finfo(np.float64).smallest_subnormal)

# A length of None may be anything.
Shape = tuple[int | None, ...]


@dataclass(frozen=True)
class Record:
    entries: Any
    # Where it stands in the file, such as "variants.0.model."
    path: str = ""

    def require(self, holds: Any, name: str, fault: str = "does not fit the rest") -> None:
        if not np.all(holds):
            raise damaged(f"{self.path}{name} {fault}")

    def has(self, name: str) -> bool:
        return self._entry(name) is not None

    def value(self, name: str, kind: Any) -> Any:
        entry = self._entry(name)
        try:
            return from_plain(kind, entry, name)
        except InputError as error:
            raise damaged(f"{self.path}{name} is not valid") from error

    def number(self, name: str, low: float = -LARGEST, high: float = LARGEST) -> float:
        number = self.value(name, float)
        self.require(low <= number <= high, name, "is out of range")
        return number

    def part(self, name: str) -> "Record":
        return Record(self._entry(name), f"{self.path}{name}.")

    def parts(self, name: str, least: int = 1, most: float = np.inf) -> list["Record"]:
        found = self._entry(name)
        self.require(isinstance(found, list) and least <= len(found) <= most, name)
        return [Record(x, f"{self.path}{name}.{place}.") for place, x in enumerate(found)]

    def floats(
        self,
        name: str,
        shape: Shape,
        low: float = -LARGEST,
        high: float = LARGEST,
        *,
        keeps_type: bool = False,
        has_gaps: bool = False,
    ) -> Floats:
        """Finite, unless a bound is not or `has_gaps` allows NaN."""
        array = self._array(name, "f", shape)
        with np.errstate(invalid="ignore"):
            wide = array.astype(np.float64)
        is_valid = (wide >= low) & (wide <= high) | (has_gaps and np.isnan(wide))
        self.require(is_valid, name, "has a number out of range")
        return array.copy() if keeps_type else wide

    def ints(self, name: str, shape: Shape, stop: int, start: int = 0) -> Ints:
        """From `start`, and below `stop`."""
        array = self._array(name, "i", shape).astype(np.int64)
        if array.size:
            self.require(
                start <= int(array.min()) <= int(array.max()) < stop, name, "is out of range"
            )
        return array

    def bools(self, name: str, shape: Shape) -> Bools:
        return self._array(name, "b", shape)

    def _array(self, name: str, kind: str, shape: Shape) -> Array:
        array = self._entry(name)
        self.require(
            isinstance(array, np.ndarray) and array.dtype.kind == kind, name, "is not valid"
        )
        fits = [wanted in (None, n) for wanted, n in zip(shape, array.shape, strict=False)]
        self.require(array.ndim == len(shape) and fits, name, "has the wrong shape")
        return array

    def _entry(self, name: str) -> Any:
        self.require(isinstance(self.entries, dict) and name in self.entries, name, "is missing")
        return self.entries[name]
