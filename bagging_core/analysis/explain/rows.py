"""The table's own rows, explained by members that did not train on them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bagging_core.analysis.result import Analysis
from bagging_core.arrays import Floats, Ints
from bagging_core.engine.jobs import Progress, part, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.models.protocol import Predictive
from bagging_core.predictor.predictor import Predictor
from bagging_core.predictor.reasons import Reasons, word_reasons

# In the place of a fold: every model trained on the row, or the analysis left it out.
ALWAYS_TRAINED, LEFT_OUT = -1, -2
FELLOW_ROWS = 200


def folds_of(analysis: Analysis) -> Ints:
    """For each row of the table, the fold whose model did not train on it."""
    validation, rows = analysis.validation, analysis.table_rows
    folds = np.full(analysis.rows, LEFT_OUT)
    folds[rows] = ALWAYS_TRAINED
    # A slow learner is tested on only some of the rows that it did not train on.
    for place, (train, _) in enumerate(validation.folds[: validation.n_folds]):
        folds[np.delete(rows, train)] = place
    folds[rows[validation.held_out.rows]] = validation.held_out.fold
    return folds


def is_kept(analysis: Analysis, fold: int) -> bool:
    return isinstance(analysis.validation.results[fold].inspected, Predictive)


def fold_predictor(
    analysis: Analysis, predictor: Predictor, folds: Sequence[int], progress: Progress = silent
) -> Predictor:
    """With these folds' models as its variants. One that was too large to keep is fitted again."""
    validation = analysis.validation
    models = (
        validation.results[fold].inspected
        if is_kept(analysis, fold)
        else analysis.plan.fit(analysis.data.take(validation.folds[fold][0]), step).without_rows()
        for fold, step in steps(folds, progress)
    )
    return replace(
        predictor, variants=tuple(replace(predictor.variants[0], model=x) for x in models)
    )


def encoded(analysis: Analysis, rows: Ints) -> Floats:
    """These rows of the table in the schema's matrix, as validation saw them if it did."""
    prepared = analysis.prepared
    if np.isin(rows, prepared.rows).all():
        return prepared.matrix(np.searchsorted(prepared.rows, rows))
    # Among other rows, an unreadable cell is a gap as it was in training, and no error.
    among = analysis.table.take(np.append(rows, at_most(prepared.rows, FELLOW_ROWS)))
    return analysis.screening.schema.encode(among)[0][: len(rows)]


def held_out_reasons(
    analysis: Analysis,
    predictor: Predictor,
    rows: Ints,
    position: int,
    count: int,
    progress: Progress = silent,
) -> Reasons:
    """For these tested rows of the table, about the class at `position`."""
    folds, chosen = np.unique(folds_of(analysis)[rows], return_inverse=True)
    fitting = 0 if is_kept(analysis, folds[0]) else 0.5
    held_out = fold_predictor(analysis, predictor, folds.tolist(), part(progress, 0, fitting))
    X = encoded(analysis, rows)
    explanation = held_out.explain_rows(X, chosen, part(progress, fitting, 1), position)
    return word_reasons(explanation, analysis.table.take(rows), X, count)
