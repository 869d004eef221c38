"""Marks such as NA that stand for a missing value."""

from collections.abc import Sequence

_SPREADSHEET_ERRORS = {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#nv"}
_NEVER_LABELS = {"", "?", "n/a", "n.a.", "nan", "<na>", "null", "\\n", *_SPREADSHEET_ERRORS}
_DASHES = {"-", "--", "---", "–", "—"}
# In lower case. Among numbers or dates, every one of these can only mean that there is none.
MARKS = frozenset(
    {"na", "nat", "none", "nil", "missing", "unknown", ".", "..", "...", *_DASHES, *_NEVER_LABELS}
)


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
