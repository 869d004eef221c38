"""New labels as the first file's categories."""

import re

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.errors import InputError
from bagging_core.tables.columns import number_columns
from bagging_core.tables.columns.cells import ColumnCells
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.hashed import HIDDEN, HashedLabels, hashes
from bagging_core.tables.columns.labels import SEVERAL, loose_key, match_labels, truth_of
from bagging_core.tables.columns.missing import marks_among_labels
from bagging_core.tables.columns.numbers import number_label
from bagging_core.tables.matching.usual import Usual
from bagging_core.tables.stem import Stem
from bagging_core.wording import counted, listed, quoted

# What a spreadsheet leaves of a long code.
_ROUNDED_CODE = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_NUMBER = re.compile(r"-?\d+(?:\.0+)?")
_DIGIT = re.compile(r"\d")
_LONG_CODE_DIGITS = 12


def match_categories(
    source: ColumnCells,
    first: Spelling,
    usual: Usual,
    levels: tuple[str, ...],
    stem: Stem | None,
    hashed: HashedLabels | None = None,
) -> Column:
    distinct = source.distinct
    texts = distinct.texts.to_pylist()
    labels = list(map(stem.of, texts)) if stem else texts
    codes = match_labels(labels, levels, source.verbatim, hashed)
    if first.numbered:
        found = number_columns.parse(source, distinct.texts)
        numbers = np.where(found.with_unit(""), found.values + 0.0, np.nan)
        places = match_labels(
            list(map(number_label, numbers.tolist())), _as_numbers(levels), True, hashed
        )
        codes = np.where(places >= 0, places, np.where(usual.is_flag, codes, np.nan))
    marks = set() if source.verbatim else marks_among_labels(texts)
    is_filled = np.array(
        [bool(x) and x not in marks and x not in source.codes for x in texts], bool
    )
    is_unseen = np.isnan(codes) & is_filled
    unseen = distinct.first(is_unseen, len(texts))
    _check_codes(source.name, levels, hashed, distinct.first(codes == SEVERAL), unseen)

    column = Column(source.name, "category", distinct.spread(codes), levels=levels)
    if unseen:
        column.notes = (
            f"categories unseen in training count as missing: {listed(unseen)} "
            f"({counted(distinct.counts[is_unseen].sum(), 'row')})",
        )
    if unseen and np.isnan(codes).all() and _are_coded_otherwise(unseen, levels, hashed):
        column.stray_share = 1.0
    return column


def hash_labels(
    levels: tuple[str, ...], positions: Ints, first: Spelling, salt: str
) -> HashedLabels:
    """The levels at these positions, in the form in which new labels are compared with them."""
    levels = _as_numbers(levels) if first.numbered else levels
    labels = [levels[position] for position in positions]
    return HashedLabels(
        salt,
        positions,
        hashes(labels, salt),
        hashes(map(loose_key, labels), salt),
        any(map(_DIGIT.search, labels)),
        any(map(_is_long_code, labels)),
    )


def _as_numbers(levels: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(HIDDEN if level == HIDDEN else number_label(float(level)) for level in levels)


def _is_long_code(label: str) -> bool:
    return label.isdigit() and len(label) >= _LONG_CODE_DIGITS


def _check_codes(
    name: str,
    levels: tuple[str, ...],
    hashed: HashedLabels | None,
    in_doubt: list[str],
    unseen: list[str],
) -> None:
    if in_doubt:
        alike = [x for x in levels if x != HIDDEN and x.lstrip("0") == in_doubt[0].lstrip("0")]
        options = listed(alike) if alike[1:] else "one of several labels"
        cause = f"{quoted(in_doubt[0])} may have lost its zeros, and could be {options}"
    elif (rounded := next(filter(_ROUNDED_CODE.fullmatch, unseen), None)) and (
        any(map(_is_long_code, levels)) or (hashed and hashed.has_long_codes)
    ):
        cause = f"{quoted(rounded)} is a long code that has lost its last digits"
    else:
        return
    raise InputError(f"In column {quoted(name)}, {cause}. Save the codes as text.")


def _are_coded_otherwise(
    unseen: list[str], levels: tuple[str, ...], hashed: HashedLabels | None
) -> bool:
    """Numbers for labels such as "female" and "male", or yes and no for 1 and 2."""
    if all(map(_NUMBER.fullmatch, unseen)):
        return not (any(map(_DIGIT.search, levels)) or (hashed and hashed.has_digits))
    are_answers = all(text[1:] and truth_of(text) is not None for text in unseen)
    return (
        are_answers and len(levels) <= 2 and all(truth_of(x) is None or x.isdigit() for x in levels)
    )
