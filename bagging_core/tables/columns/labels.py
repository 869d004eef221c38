"""Categories: which spellings are one label, and the order of the labels."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.tables.columns.distinct import marks_among_labels

# What stands for a hashed label among a column's levels. No real one is empty.
HIDDEN = ""

_GENOTYPE = re.compile(r"(?:([a-z])\1[ /]?)+|([a-z])/\2")
_DIGITS = re.compile(r"[0-9]+")
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:\.0+)?")
# With more single letters than this, upper and lower case are two halves of an alphabet.
_FEW_LETTERS = 10
SEVERAL = -1
_DECIMAL_COMMA = re.compile(r"(?<=[0-9]),(?=[0-9])")
_ANSWERS = {"y": "yes", "yes": "yes", "true": "yes", "n": "no", "no": "no", "false": "no"}
# What another program, or a spreadsheet in another language, makes of the same answers.
_YES = "1 y yes t true j ja wahr oui vrai si sí sì sim verdadero vero waar"
_NO = "0 n no f false nein nee nej falsch non faux não falso onwaar"
_TRUTHS = dict.fromkeys(_YES.split(), 1) | dict.fromkeys(_NO.split(), 0)


@dataclass(frozen=True, eq=False)
class HashedLabels:
    """Labels that a saved model recognises by their salted hashes, without holding them."""

    salt: str
    # For each: its position among the levels, its hash, and the hash of its `loose_key`.
    positions: Ints
    exact: Ints
    loose: Ints
    # Whether any of them has a digit, and whether any is a code that a spreadsheet would round.
    has_digits: bool
    has_long_codes: bool

    def find(self, texts: Iterable[str], among: Ints) -> Iterator[tuple[str, float]]:
        """Each text with the position of each level whose hash, `exact` or `loose`, it has."""
        texts = list(texts)
        text_of = dict(zip(hashes(texts, self.salt).tolist(), texts, strict=True))
        found = np.isin(among, np.fromiter(text_of, np.int64))
        for own, position in zip(
            among[found].tolist(), self.positions[found].tolist(), strict=True
        ):
            yield text_of[own], float(position)


def hashes(texts: Iterable[str], salt: str) -> Ints:
    digests = (hashlib.sha256((salt + text).encode()).digest()[:8] for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")


@dataclass(frozen=True)
class Labels:
    # One for each text: its position in `levels`, or NaN.
    codes: Floats
    levels: tuple[str, ...]
    marks: list[str]
    # The other spellings of each level that has some.
    merged: dict[str, list[str]]


def read_labels(
    texts: Sequence[str], counts: Sequence[int], codes: Collection[str], verbatim: bool
) -> Labels:
    labels = list(map(tidy_label, texts))
    uses = dict.fromkeys(labels, 0)
    for label, count in zip(labels, counts, strict=True):
        uses[label] += count
    marks = set() if verbatim else marks_among_labels(list(uses))
    spellings = defaultdict(list)
    for label in uses:
        if label and label not in marks and label not in codes:
            spellings[_spelling_key(label)].append(label)
    # Y beside yes is yes again. Among other labels, Y may be an axis and N a direction.
    are_answers = spellings.keys() <= _ANSWERS.keys() and any(key[1:] for key in spellings)
    if are_answers:
        for key in [key for key in spellings if key != _ANSWERS[key]]:
            spellings[_ANSWERS[key]] += spellings.pop(key)

    level_of: dict[str, str] = {}
    merged = {}
    for key, alike in spellings.items():
        if len(alike) == 1:
            level_of[alike[0]] = alike[0]
        elif verbatim or (not are_answers and _case_matters(key, alike, len(spellings))):
            level_of.update(zip(alike, alike, strict=True))
        else:
            usual, *others = sorted(alike, key=lambda label: (-uses[label], label.swapcase()))
            level_of.update(dict.fromkeys(alike, usual))
            merged[usual] = others
    levels = tuple(sorted(set(level_of.values()), key=_natural_order))
    position = {level: index for index, level in enumerate(levels)}
    found = [position[level_of[label]] if label in level_of else np.nan for label in labels]
    return Labels(np.array(found, dtype=float), levels, sorted(marks - {""}), merged)


def match_labels(
    texts: Sequence[str], levels: Sequence[str], verbatim: bool, hashed: HashedLabels | None = None
) -> Floats:
    """Each text's position in `levels`: NaN for none, and `SEVERAL` if it could be either of two.

    Letter case, lost leading zeros and another way to say yes or no are forgiven.
    """
    held = {level: float(index) for index, level in enumerate(levels) if level != HIDDEN}
    labels = list(map(tidy_label, texts))
    exact = held | dict(hashed.find(labels, hashed.exact)) if hashed else held
    loose: dict[str, float] = {}
    if not verbatim and not all(label in exact for label in labels):
        keys = set(map(loose_key, labels))
        known = [(loose_key(level), index) for level, index in held.items()]
        # The empty key stands for hidden labels that no text has, so they are not all yes and no.
        known += [*hashed.find(keys | _TRUTHS.keys(), hashed.loose), ("", np.nan)] if hashed else []
        for key, index in known:
            loose[key] = (SEVERAL if key.isdigit() else np.nan) if key in loose else index
        loose = _answers(loose, keys) | loose
    return np.array(
        [exact[x] if x in exact else loose.get(loose_key(x), np.nan) for x in labels], dtype=float
    )


def truth_of(text: str) -> int | None:
    """1 for yes or TRUE, and 0 for no or FALSE."""
    return _TRUTHS.get(loose_key(text))


def _answers(levels: dict[str, float], keys: set[str]) -> dict[str, float]:
    """Every way to say the levels that are yes and no."""
    # Among other labels, N may be a direction and F a sex.
    are_answers = levels.keys() <= _TRUTHS.keys()
    found = [
        (_TRUTHS[x], levels[x])
        for x in levels
        if x in _TRUTHS and (are_answers or (x in _ANSWERS and x[1:]))
    ]
    index_of = dict(found)
    if len(index_of) < len(found) or not (are_answers or len(found) == 2):
        return {}
    # Beside a 2, nobody knows what 1 stands for.
    has_other_numbers = any(key.lstrip("-").isdigit() and key not in _TRUTHS for key in keys)
    return {
        word: index_of[truth]
        for word, truth in _TRUTHS.items()
        if truth in index_of and not (has_other_numbers and word.isdigit())
    }


def tidy_label(text: str) -> str:
    return " ".join((text if text.isascii() else unicodedata.normalize("NFC", text)).split())


def _case_matters(key: str, spellings: list[str], n_keys: int) -> bool:
    """AA, Aa and aa are three labels; yes, Yes and YES are one."""
    if _GENOTYPE.fullmatch(key) or (len(key) == 1 and not 1 < n_keys <= _FEW_LETTERS):
        return True
    is_code = len(key) <= 2 or any(map(str.isdigit, key))
    typed = {key, key.upper(), key.title(), key.capitalize()}
    return is_code and sum(spelling.rstrip(".") not in typed for spelling in spellings) > 1


def _natural_order(label: str) -> tuple[str, str]:
    """Alphabetical in any letter case, with P2 before P10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), label.casefold()), label


def loose_key(label: str) -> str:
    """Saved models hold hashes of these, so a label's key must stay as it is."""
    label = _DECIMAL_COMMA.sub(".", label)
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else _spelling_key(label)


def _spelling_key(label: str) -> str:
    """The same for "no", "No", "no." and full-width letters."""
    label = label if label.isascii() else unicodedata.normalize("NFKC", label)
    return (label[:-1] if label[-1:] == "." and label[-2:-1].isalpha() else label).casefold()
