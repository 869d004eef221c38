"""A column as its distinct texts, each worked out once, and marks such as NA among them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.tables.table import Cells, as_text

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

PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"
SAMPLE = 100
_NOTHING = np.array([np.nan])
_MARKS, _OTHER_STARTS = pa.array(sorted(MARKS)), pa.array(list(OTHER_STARTS))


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


@dataclass(frozen=True)
class Distinct:
    # Without padding, so one text may stand here twice.
    texts: pa.StringArray
    # Each row's position in `texts`. Empty cells point one past the end.
    index: Ints

    @classmethod
    def of(cls, cells: Cells) -> "Distinct":
        encoded = as_text(cells).dictionary_encode()
        encoded = encoded.chunk(0) if encoded.num_chunks == 1 else encoded.combine_chunks()
        index = encoded.indices
        if index.null_count:
            index = index.fill_null(len(encoded.dictionary))
        return cls(pc.utf8_trim(encoded.dictionary, PADDING), index.to_numpy())

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.index, minlength=len(self.texts) + 1)[:-1]

    @cached_property
    def sample(self) -> list[str]:
        """Some texts from all over the column, without missing marks."""
        texts = self.texts
        if len(texts) > SAMPLE:
            texts = texts.take(np.linspace(0, len(texts) - 1, SAMPLE).astype(int))
        return [text for text in texts.to_pylist() if not is_mark(text)]

    @cached_property
    def is_mark(self) -> Bools:
        found = flags(pc.is_in(pc.ascii_lower(self.texts), _MARKS)).copy()
        may_be = flags(pc.is_in(pc.utf8_slice_codeunits(self.texts, 0, 1), _OTHER_STARTS))
        found[may_be] = list(map(is_mark, self.texts.filter(may_be).to_pylist()))
        return found

    def spread(self, values: Floats) -> Floats:
        """A value for each row, from one for each text."""
        return np.concatenate((values, _NOTHING)).take(self.index)

    def first(self, chosen: Bools, most: int = 5) -> list[str]:
        return self.texts.take(np.flatnonzero(chosen)[:most]).to_pylist()

    def first_row(self, chosen: Bools) -> int:
        """Counted from 1."""
        return int(np.append(chosen, False)[self.index].argmax()) + 1


def flags(mask: pa.BooleanArray) -> Bools:
    return np.asarray(mask.fill_null(False) if mask.null_count else mask)


def matches(texts: pa.StringArray, pattern: str) -> Bools:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def equal_to(cells: Cells, text: str, padding: str = PADDING) -> Bools:
    """For each cell. An empty one equals the empty text."""
    if cells.type != pa.string():
        return flags(cells.is_null()) & (text == "")
    return flags(pc.equal(pc.utf8_trim(cells, padding), text).fill_null(text == ""))
