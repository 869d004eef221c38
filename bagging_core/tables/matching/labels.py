"""New labels as the first file's categories."""

import re

import numpy as np
import pandas as pd

from bagging_core.errors import InputError
from bagging_core.tables.columns import number_columns
from bagging_core.tables.columns.cells import ColumnCells
from bagging_core.tables.columns.column import Column, Spelling
from bagging_core.tables.columns.labels import SEVERAL, match_labels, truth_of
from bagging_core.tables.columns.missing import marks_among_labels
from bagging_core.tables.matching.usual import Usual
from bagging_core.tables.stem import Stem
from bagging_core.wording import counted, listed, quoted

# What a spreadsheet leaves of a long code.
_ROUNDED_CODE = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_NUMBER = re.compile(r"-?\d+(?:\.0+)?")
_LONG_CODE_DIGITS = 12


def match_categories(
    source: ColumnCells, first: Spelling, usual: Usual, levels: tuple[str, ...], stem: Stem | None
) -> Column:
    distinct = source.distinct
    texts = distinct.texts.to_pylist()
    codes = match_labels(list(map(stem.of, texts)) if stem else texts, levels, source.verbatim)
    if first.numbered:
        found = number_columns.parse(source, distinct.texts)
        numbers = np.where(found.with_unit(""), found.values + 0.0, np.nan)
        places = pd.Index(np.array(levels, dtype=float)).get_indexer(numbers)
        codes = np.where(places >= 0, places, np.where(usual.is_flag, codes, np.nan))
    marks = set() if source.verbatim else marks_among_labels(texts)
    is_filled = np.array(
        [bool(x) and x not in marks and x not in source.codes for x in texts], bool
    )
    is_unseen = np.isnan(codes) & is_filled
    unseen = distinct.first(is_unseen, len(texts))
    _check_codes(source.name, levels, distinct.first(codes == SEVERAL), unseen)

    column = Column(source.name, "category", distinct.spread(codes), levels=levels)
    if unseen:
        column.notes = (
            f"categories unseen in training count as missing: {listed(unseen)} "
            f"({counted(distinct.counts[is_unseen].sum(), 'row')})",
        )
    if unseen and np.isnan(codes).all() and _are_coded_otherwise(unseen, levels):
        column.stray_share = 1.0
    return column


def _check_codes(
    name: str, levels: tuple[str, ...], in_doubt: list[str], unseen: list[str]
) -> None:
    if in_doubt:
        alike = [level for level in levels if level.lstrip("0") == in_doubt[0].lstrip("0")]
        cause = (
            f"{quoted(in_doubt[0])} may have lost its zeros, and could be {listed(alike or levels)}"
        )
    elif (rounded := next(filter(_ROUNDED_CODE.fullmatch, unseen), None)) and any(
        level.isdigit() and len(level) >= _LONG_CODE_DIGITS for level in levels
    ):
        cause = f"{quoted(rounded)} is a long code that has lost its last digits"
    else:
        return
    raise InputError(f"In column {quoted(name)}, {cause}. Save the codes as text.")


def _are_coded_otherwise(unseen: list[str], levels: tuple[str, ...]) -> bool:
    """Numbers for labels such as "female" and "male", or yes and no for 1 and 2."""
    if all(map(_NUMBER.fullmatch, unseen)):
        return not any(re.search(r"\d", level) for level in levels)
    are_answers = all(text[1:] and truth_of(text) is not None for text in unseen)
    return (
        are_answers and len(levels) <= 2 and all(truth_of(x) is None or x.isdigit() for x in levels)
    )
