"""Each row's largest contributions, in words."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np
import pandas as pd

from bagging_core.arrays import Floats, Ints
from bagging_core.errors import InputError
from bagging_core.predictor.explanation import Explanation
from bagging_core.tables.schema import Input
from bagging_core.tables.table import Table, cell_text
from bagging_core.wording import amount, shorten

# How many the page and the report give.
REASONS = 3
# Below this share of a row's largest contribution, one is no reason but rounding.
NEGLIGIBLE = 1e-4
LONGEST_NUMBER, LONGEST_TEXT = 10, 40


@dataclass(frozen=True, eq=False)
class Reasons:
    # "reason_1" and so on, the largest first; empty where a row has fewer.
    frame: pd.DataFrame
    note: str


def check_count(count: object) -> None:
    if isinstance(count, bool) or not isinstance(count, Integral) or int(count) < 0:
        raise InputError(
            f"The number of reasons must be a whole number, such as 3, not {count!r:.40}."
        )


def word_reasons(explanation: Explanation, table: Table, X: Floats, count: int) -> Reasons:
    """`table` and `X` hold the explained rows."""
    schema, count = explanation.schema, min(count, len(explanation.columns))
    cells, words = schema.cells(table), np.full((len(X), count), "", object)
    for row in range(len(X)):
        for rank, place in enumerate(largest(explanation.contributions[row], count)):
            entry, first = schema.places[explanation.columns[place]]
            value = value_words(entry, cell_text(cells.get(entry.name), row), X[row, first])
            words[row, rank] = reason(explanation, row, place, value)
    names = [f"reason_{rank + 1}" for rank in range(count)]
    return Reasons(pd.DataFrame(words, columns=names, dtype="str"), explanation.error_sentence)


def largest(contributions: Floats, count: int) -> Ints:
    sizes = np.abs(contributions)
    order = np.argsort(-sizes, kind="stable")[:count]
    return order[sizes[order] > NEGLIGIBLE * sizes.max()]


def reason(explanation: Explanation, row: int, place: int, value: str) -> str:
    """Such as: age is 52: raises the chance of "yes" by 4.1 points."""
    change = explanation.contributions[row, place]
    return (
        f"{shorten(explanation.columns[place], LONGEST_TEXT)} is {value}: "
        f"{'raises' if change > 0 else 'lowers'} {explanation.subject(row)} by "
        f"{explanation.size_text(change)}"
    )


def value_words(entry: Input, cell: str, value: float) -> str:
    """A cell as the file has it. `value` is what it became in the matrix."""
    text = shorten(cell, LONGEST_TEXT)
    if np.isnan(value) or value == entry.unseen:
        return f"{text} (unknown)" if text else "blank"
    is_long = entry.kind == "number" and len(text) > LONGEST_NUMBER and not entry.spelling.unit
    return amount(value, abs(value) / 100) if is_long else text
