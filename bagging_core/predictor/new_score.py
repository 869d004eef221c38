"""The score on new rows that have the target, beside what validation promised."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Task
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import score_answers
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Table
from bagging_core.wording import METRIC_NAMES, counted, quoted, score_text


@dataclass(frozen=True)
class NewScore:
    # Accuracy or R², of the likelier class as the promise is.
    value: float
    promise: float
    sentence: str


def score_new_rows(
    schema: Schema, table: Table, answers: Floats, promise: float
) -> NewScore | None:
    """`answers` are numbers, or the positions of the likeliest classes."""
    try:
        y = schema.targets(table)
    except InputError:
        # The predictions do not depend on how the target is written.
        return None
    if y is None:
        return None
    task: Task = "regression" if schema.target.levels is None else "classification"
    known = ~np.isnan(y)
    value = score_answers(answers[known], y[known], task)
    if not np.isfinite(value):
        return None
    sentence = (
        f"On the {counted(int(known.sum()), 'new row')} with a known "
        f"{quoted(schema.target.name)}, {METRIC_NAMES[task]} is {score_text(value, task)}; "
        f"validation promised {score_text(promise, task)}."
    )
    return NewScore(value, promise, sentence)
