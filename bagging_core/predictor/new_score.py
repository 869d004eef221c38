"""The score on new rows that have the target, beside what validation promised."""

from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Task
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import RARE, score_answers
from bagging_core.evaluation.measures import hits_in_top, roc_area
from bagging_core.evaluation.residuals import level_name
from bagging_core.tables.schema import Input, Schema
from bagging_core.tables.table import Table
from bagging_core.wording import METRIC_NAMES, counted, quoted, score_text

MIN_RANKED_HITS = 5


@dataclass(frozen=True)
class NewScore:
    # Accuracy or R², of the likelier class as the promise is.
    value: float
    promise: float
    sentence: str
    # For a number, the share of the true values within their intervals.
    coverage: float | None = None


def new_weights(schema: Schema, weight: Input | None, table: Table) -> Floats | None:
    """Those of new rows, if every one has a usable weight."""
    try:
        weights = replace(schema, target=weight).targets(table) if weight else None
    except InputError:
        return None
    return weights if weights is not None and (weights >= 0).all() else None


def score_new_rows(
    schema: Schema,
    weight: Input | None,
    table: Table,
    predicted: Floats,
    promise: float,
    has_rule: bool,
    level: float,
) -> NewScore | None:
    """`predicted` is 3 × rows: a number and its interval's ends, or the likeliest class's position
    and the last two classes' probabilities.
    """
    answers, lower, upper = predicted
    try:
        y = schema.targets(table)
        weights = replace(schema, target=weight).targets(table) if weight else None
    except InputError:
        # The predictions do not depend on how the target is written.
        return None
    if y is None:
        return None
    task: Task = "regression" if schema.target.levels is None else "classification"
    is_unweighted, weights = (
        weight and weights is None,
        np.ones(len(y)) if weights is None else weights,
    )
    known = ~np.isnan(y) & (weights > 0)
    value = score_answers(answers[known], y[known], task, weights[known])
    if not np.isfinite(value):
        return None
    sentence = (
        f"On the {counted(int(known.sum()), 'new row')} with a known "
        f"{quoted(schema.target.name)}, {METRIC_NAMES[task]} is {score_text(value, task)}; "
        f"validation promised {score_text(promise, task)}."
    )
    if weight and is_unweighted:
        sentence += f" The promise weighs rows by {quoted(weight.name)}, which these lack."
    if has_rule:
        sentence += " Both are of the likelier class, whatever the threshold or the costs pick."
    if len(schema.target.levels or ()) == 2:
        sentence += _ranking(schema.target.levels or (), y[known], upper[known], weights[known])
    if task == "classification":
        return NewScore(value, promise, sentence)
    coverage = float(np.average(((lower <= y) & (y <= upper))[known], weights=weights[known]))
    sentence += f" The {level_name(level)}% intervals hold {coverage:.0%} of them."
    return NewScore(value, promise, sentence, coverage)


def _ranking(classes: tuple[str, ...], y: Floats, chances: Floats, weights: Floats) -> str:
    """For a rare class, accuracy says little."""
    rarer = int(np.mean(y == 1) < 0.5)
    is_hit, chances = y == rarer, chances if rarer else -chances
    if not MIN_RANKED_HITS <= is_hit.sum() < RARE * len(y):
        return ""
    found = weights @ hits_in_top(is_hit, chances, 0.1, weights) / (weights @ is_hit)
    area = roc_area(is_hit, chances, weights)[0]
    return (
        f" The tenth that ranks highest holds {found:.0%} of the rows of {quoted(classes[rarer])} "
        f"(AUC {area:.2f})."
    )
