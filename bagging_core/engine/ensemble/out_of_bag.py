"""Out-of-bag rows: whether they can stand for the table, and the voting weights they give."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.ensemble.committee import MAX_CELLS
from bagging_core.engine.jobs import chunks
from bagging_core.engine.learners.protocol import Matrix, Members
from bagging_core.engine.sampling import Bags
from bagging_core.errors import InputError

# Balanced bags leave out the common classes far more often than the rare ones.
MIN_CLASS_SHARE = 0.5
FOLDS = 5
# Members no better than chance keep a token weight, so that they vote where nobody else does.
MIN_WEIGHT = 1e-3


def shortfall(bags: Bags, is_left_out: Bools) -> str | None:
    """Why these rows, which some bag leaves out, are too few to judge by. None if they are not."""
    is_left_out = is_left_out[bags.drawable]
    if not is_left_out.any():
        return (
            "Every bag holds every row, so no row is out-of-bag. "
            "Draw with replacement, or make the bags smaller than the table."
        )
    if bags.strata is not None:
        labels = bags.strata[bags.drawable]
        if (np.bincount(labels, is_left_out) < MIN_CLASS_SHARE * np.bincount(labels)).any():
            return (
                "Every balanced bag holds all or most rows of the smallest class, so the "
                "out-of-bag rows lack it. Make the bags smaller, or use more members."
            )
    return None


def blank_if_too_few(bags: Bags, outputs: Floats) -> Floats:
    """Out-of-bag outputs, or NaN for every row where they would give a misleading score."""
    return outputs * np.nan if shortfall(bags, ~np.isnan(outputs[:, 0])) else outputs


@dataclass(frozen=True, eq=False)
class Skill:
    # For each training row. A row is scored with weights that were set without its fold.
    fold_of: Ints
    # Members × folds: the summed out-of-bag loss, and the rows that it was summed over.
    losses: Floats
    rows: Floats
    n_classes: int
    # Each member starts with one row of this loss, which is that of guessing.
    prior_loss: Floats

    def weights(self, without_fold: int | None = None) -> Floats:
        """The log-odds of being right, as in SAMME, or the inverse of the squared error."""
        kept = np.arange(FOLDS) != without_fold
        prior = self.prior_loss[FOLDS if without_fold is None else without_fold]
        error = (self.losses[:, kept].sum(axis=1) + prior) / (self.rows[:, kept].sum(axis=1) + 1)
        if not self.n_classes:
            return prior / error
        odds = (1 - error) / error * max(1, self.n_classes - 1)
        return np.maximum(np.log(odds), MIN_WEIGHT)


def measure_skill(members: Members, bags: Bags, X: Matrix, y: Array) -> Skill:
    units = np.arange(bags.n_rows) if bags.groups is None else bags.groups
    fold_of = (np.random.default_rng(bags.seed).permutation(units.max() + 1) % FOLDS)[units]
    counted = bags.drawable
    in_fold = np.eye(FOLDS)[fold_of[counted]] * _row_weights(bags)[:, None]
    losses, rows, ever_left_out = [], [], np.zeros(bags.n_rows, np.bool_)
    for batch in chunks(range(bags.n_members), MAX_CELLS // bags.n_rows):
        left_out, answers = bags.left_out(batch), members.answers(X, batch)
        ever_left_out |= left_out.any(axis=0)
        left_out, answers = left_out[:, counted], answers[:, counted]
        loss = answers != y[counted] if members.n_classes else (answers - y[counted]) ** 2
        losses.append((loss * left_out) @ in_fold)
        rows.append(left_out @ in_fold)
    if cause := shortfall(bags, ever_left_out):
        raise InputError(f"Weighted voting needs out-of-bag rows. {cause}")
    others = [counted[fold_of[counted] != fold] for fold in range(FOLDS + 1)]
    guessing = [_guessing_loss(y[own], members.n_classes) for own in others]
    return Skill(fold_of, np.vstack(losses), np.vstack(rows), members.n_classes, np.array(guessing))


def _row_weights(bags: Bags) -> Floats:
    """How much each drawable row counts, 1 on average."""
    weights = np.ones(bags.n_rows) if bags.chances is None else bags.chances[bags.drawable]
    if bags.strata is not None:
        # Balanced bags aim at balanced accuracy, so their members are judged by it.
        labels = bags.strata[bags.drawable]
        weights = weights / np.bincount(labels, weights)[labels]
    return weights / weights.mean()


def _guessing_loss(y: Array, n_classes: int) -> float:
    if n_classes:
        return 1 - 1 / max(2, n_classes)
    return (float(y.var()) if len(y) else 0.0) or 1.0
