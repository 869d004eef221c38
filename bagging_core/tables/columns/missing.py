"""What stands for a missing value: marks such as NA, and number codes such as -999."""

import re
from collections.abc import Sequence

import numpy as np

from bagging_core.arrays import Floats

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
_NEVER_LABELS = {"", "?", "n/a", "n.a.", "nan", "<na>", "null", "\\n", *_SPREADSHEET_ERRORS}
_DASHES = {"-", "--", "---", "–", "—"}
# In lower case. Among numbers or dates, every one of these can only mean that there is none.
MARKS = frozenset(
    {"na", "nat", "none", "nil", "missing", "unknown", ".", "..", "...", *_DASHES, *_NEVER_LABELS}
)
_CODE = re.compile(r"-?9{2,}[89]?|-[19]|-[1-9]0{2,}|-(7{2,}|8{2,})|-32768")


def marks_among_labels(labels: Sequence[str]) -> set[str]:
    """The labels that mean "missing". None stays, as do - beside + and NA beside EU and AS."""
    suspects = [label for label in labels if label.lower() in MARKS]
    if not suspects:
        return set()
    others = [label for label in labels if label.lower() not in MARKS]

    def is_missing(label: str) -> bool:
        if label in _DASHES:
            return not any(set(other) <= set("+/-") for other in others)
        if label.lower() == "na":
            alike = sum(_is_code_like(other, label) for other in others)
            return label != "Na" and (alike < 2 or alike <= len(others) / 2)
        return label.lower() in _NEVER_LABELS

    return set(filter(is_missing, suspects))


def _is_code_like(label: str, mark: str) -> bool:
    return len(label) == 2 and label.isalpha() and label.isupper() == mark.isupper()


def likely_code(values: Floats, low: float, high: float) -> str | None:
    """The lowest or highest value, if it has the look of a code and stands apart from the rest."""
    for extreme in (low, high):
        if not extreme.is_integer() or not _CODE.fullmatch(code := f"{extreme:.0f}"):
            continue
        # Most often the first values already hold a close neighbour.
        if extreme != -1 and not {extreme - 2, extreme - 1, extreme + 1, extreme + 2}.isdisjoint(
            values[:1000].tolist()
        ):
            continue
        rest = values[values != extreme]
        if len(np.unique(rest[:1000])) < 3:
            continue
        least, most = float(rest.min()), float(rest.max())
        gap = max(least - extreme, extreme - most)
        is_far = gap > max(most / 2 - least / 2, 2)
        # A negative value among positive ones is a code unless it merely continues a scale.
        is_only_negative = extreme < 0 <= least and (gap > 2 or most > 20)
        is_telling = abs(extreme) > 99 or len(values) - len(rest) > 1
        if is_telling and (is_far or is_only_negative):
            return code
    return None
