"""An ensemble after edits to its training rows, changed only by what the edits change."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from bagging_core.arrays import Array, Floats
from bagging_core.engine.ensemble.base import BaggedEstimator
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.engine.learners.families import family_of
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.splicing import splice
from bagging_core.engine.sampling.appended import append_row
from bagging_core.errors import InputError

# A row's position and its new target, or a new row's features and its target.
RowEdit = tuple[int | tuple[float, ...], Any]


def refit_edited(
    model: BaggedEstimator,
    X: Floats,
    y: Array,
    edits: Sequence[RowEdit],
    progress: Progress = silent,
) -> BaggedEstimator:
    """A copy of a model that was fitted on the arrays `X` and `y`, with the edits made in turn.

    Every bag keeps its draws, and holds a new row about as often as any other. A tree keeps the
    branches that an edited row does not reach.
    """
    if model.bags_.chances is not None:
        raise InputError("A model that was fitted with sample_weight cannot take edits.")
    model, members = copy.copy(model), model.committee_.members
    classes = np.unique(y) if members.n_classes else np.empty(0)
    X, y = np.asarray(X, np.float64), np.array(y, None if members.n_classes else np.float64)
    for (place, (row, target)), step in steps(list(enumerate(edits, start=1)), progress):
        if isinstance(row, tuple):
            row, X = len(X), np.vstack([X, row])
            y = np.append(y, target)
            model.bags_ = append_row(model.bags_, int(np.searchsorted(classes, target)))
        else:
            y[row] = target
        # Other members owe nothing to their earlier selves, so only their last fit counts.
        if isinstance(members, Forest) or place == len(edits):
            labels, n_classes = model._encode(y)
            training = Training(X, labels, n_classes, model.bags_, model.n_jobs, step)
            old, members = members, family_of(model.estimator_, X).fit(training)
            is_alike = old.n_classes == n_classes
            if is_alike and isinstance(old, Forest) and isinstance(members, Forest):
                members = splice(old, members, X[row])
    model._seat(members, X, model._encode(y)[0])
    return model
