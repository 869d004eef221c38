"""Numbers such as -999 that stand for a missing value."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.tables.columns.column import Column
from bagging_core.tables.columns.numbers import number_label

# Surveys tell "refused" from "does not know" by the last digit: 99, 98, 97.
_NINES = re.compile(r"-?9+([789]|9\.9+)|-999\.25|-(7{2,}|8{2,})|-32768")
_ROUND = re.compile(r"-[19]|-[1-9]0{2,}")
_MOST_AT_ONE_END = 3
# The gap between a clear code and the other values, in units of their range.
_FAR = 3
_MANY_VALUES = 8


@dataclass(frozen=True)
class _Suspects:
    codes: tuple[str, ...]
    is_clear: bool


def clear_codes(columns: Sequence[Column]) -> dict[str, tuple[str, ...]]:
    """By column, the values that can hardly be anything but codes."""
    suspects = [(column.name, found) for column in columns for found in _suspects(column)]
    # Whoever wrote a code in one column meant the same by it in the others.
    clear = {code for _, found in suspects if found.is_clear for code in found.codes}
    codes: dict[str, tuple[str, ...]] = {}
    for name, found in suspects:
        if clear.issuperset(found.codes):
            codes[name] = (*codes.get(name, ()), *found.codes)
    return codes


def likely_code(column: Column) -> str | None:
    """A lowest or highest value that has the look of a code and stands apart from the rest."""
    return next((found.codes[0] for found in _suspects(column)), None)


def _suspects(column: Column) -> list[_Suspects]:
    if column.kind != "number" or not any(map(_looks_like_a_code, column.extremes)):
        return []
    values = column.known
    distinct = np.unique(values)
    ends = _codes_at_end(distinct), _codes_at_end(distinct[::-1])
    rest = distinct[len(ends[0]) : len(distinct) - len(ends[1])]
    if len(rest) < 2:
        return []
    judged = (_judge(codes, int(np.isin(values, codes).sum()), rest) for codes in ends if codes)
    return list(filter(None, judged))


def _looks_like_a_code(value: float) -> bool:
    label = number_label(value)
    return bool(_NINES.fullmatch(label) or _ROUND.fullmatch(label))


def _codes_at_end(ordered: Floats) -> list[float]:
    """The first values, as far as they look like codes and a gap follows them."""
    first = ordered[: _MOST_AT_ONE_END + 1].tolist()
    for count in range(len(first) - 1, 0, -1):
        codes, gap = first[:count], abs(first[count] - first[count - 1])
        if all(map(_looks_like_a_code, codes)) and (
            codes == [-1] or (gap > 2 and min(map(abs, codes)) > 1)
        ):
            return codes
    return []


def _judge(codes: list[float], n_cells: int, rest: Floats) -> _Suspects | None:
    inner, least, most = codes[-1], float(rest[0]), float(rest[-1])
    gap, half_range = max(least - inner, inner - most), most / 2 - least / 2
    # A negative value among positive ones is a code unless it merely continues a scale.
    is_only_negative = inner < 0 <= least and (gap > 2 or most > 20)
    is_telling = abs(inner) > 99 or n_cells > 1
    labels = tuple(map(number_label, codes))
    has_nines = bool(_NINES.fullmatch(labels[-1]))
    is_apart = gap > max(half_range, 2) or is_only_negative
    if not (is_telling and is_apart and (len(rest) > 2 or has_nines)):
        return None
    if has_nines and inner < 0:
        return _Suspects(labels, True)
    # Beside a few uneven values, such as the prices 9, 19 and 49, it may be one more of them.
    is_scale = len(rest) >= _MANY_VALUES or bool((np.diff(rest) == 1).all())
    is_out_of_place = gap / 2 >= _FAR * half_range or (-10 < inner < 0 and gap > 2 and least >= 0)
    return _Suspects(labels, n_cells > 1 and is_scale and is_out_of_place)
