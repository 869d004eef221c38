"""What a column's values were like in the first file, to choose between readings of new ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.tables.columns.column import Column

_SAMPLE = 64
# Fewer values may all happen to be among the smallest.
_TELLING_COUNT = 3
# In powers of ten: how far the next reading must be behind the best, and the best may be off.
_LEAD, _FURTHEST = 0.45, 1.0


@dataclass(frozen=True)
class Usual:
    # The least and the greatest value.
    low: float = 0.0
    high: float = 0.0
    # Four in five numbers other than 0 have a size between these.
    small: float = 0.0
    large: float = 0.0
    # Nothing but 0 and 1.
    is_flag: bool = False
    stray_share: float = 0.0

    @classmethod
    def of(cls, column: Column) -> "Usual":
        known = column.known
        if column.levels is not None or not len(known):
            is_flag = column.spelling.numbered and set(column.levels or ()) <= {"0", "1"}
            return cls(is_flag=is_flag, stray_share=column.stray_share)
        low, high = column.extremes
        sizes = np.abs(known[:: len(known) // _SAMPLE + 1])
        sizes.sort()
        first = 0 if sizes.item(0) else int(sizes.searchsorted(0.0, "right"))
        tenth = (len(sizes) - first) // 10
        small, large = (
            (sizes.item(first + tenth), sizes.item(-1 - tenth))
            if first < len(sizes)
            else (0.0, max(-low, high))
        )
        return cls(
            low, high, small, large, low >= 0 and high <= 1 and column.is_whole, column.stray_share
        )

    def distance(self, values: Floats) -> float:
        """By how many powers of ten the values' typical size is outside the usual ones."""
        sizes = np.abs(values[np.isfinite(values) & (values != 0)])
        if not len(sizes) or not self.large:
            return 0.0
        size = float(np.median(sizes))
        least = max(self.low, -self.high, self.small / 1000)
        small = self.small if len(sizes) >= _TELLING_COUNT else least
        return float(np.log10(max(small / size, size / self.large, 1)))

    def likeliest(self, readings: Sequence[Floats]) -> int | None:
        """The one reading of the same cells that is anything like the usual values."""
        if all(np.array_equal(readings[0], other, equal_nan=True) for other in readings[1:]):
            return 0
        distances = [self.distance(values) for values in readings]
        best, second = sorted(distances)[:2]
        return distances.index(best) if best <= min(second - _LEAD, _FURTHEST) else None


UNKNOWN = Usual()
