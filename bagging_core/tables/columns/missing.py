"""Marks such as NA that stand for a missing value."""

import re
from collections.abc import Sequence

# A spreadsheet's errors, in any of its languages.
_ERROR = (
    r"#[¡¿]?[^#!?a-z\d][^#!?a-z]{1,20}[!?]|#[^/]/[^/a-z](?: N/A)?|#(?:NV|YOK|GETTING_DATA|#{2,})"
    r"|(?:Err|Fehler): ?[57]\d\d"
)
# Statistical offices write a colon, and may flag it.
_OTHER_MARK = re.compile(rf"{_ERROR}|:(?: [a-z]{{1,3}})?")
_IS_ERROR = re.compile(_ERROR)
OTHER_STARTS = "#EF:"
_NEVER_LABELS = {"", "?", "n/a", "#n/a", "n.a.", "nan", "<na>", "null", "\\n"}
_DASHES = {"-", "--", "---", "–", "—"}
# In lower case. Among numbers or dates, every one of these can only mean that there is none.
MARKS = frozenset(
    {"na", "nat", "none", "nil", "missing", "unknown", ".", "..", "...", *_DASHES, *_NEVER_LABELS}
)


def is_mark(text: str) -> bool:
    return text.lower() in MARKS or (text[:1] in OTHER_STARTS and bool(_OTHER_MARK.fullmatch(text)))


def marks_among_labels(labels: Sequence[str]) -> set[str]:
    """The labels that mean "missing". None stays, as do - beside + and NA beside EU and AS."""
    suspects = [label for label in labels if is_mark(label)]
    if not suspects:
        return set()
    others = [label for label in labels if not is_mark(label)]

    def is_missing(label: str) -> bool:
        if label in _DASHES:
            return not any(set(other) <= set("+/-") for other in others)
        if label.lower() == "na":
            alike = sum(_is_code_like(other, label) for other in others)
            return label != "Na" and (alike < 2 or alike <= len(others) / 2)
        return label.lower() in _NEVER_LABELS or _IS_ERROR.fullmatch(label) is not None

    return set(filter(is_missing, suspects))


def _is_code_like(label: str, mark: str) -> bool:
    return len(label) == 2 and label.isalpha() and label.isupper() == mark.isupper()
