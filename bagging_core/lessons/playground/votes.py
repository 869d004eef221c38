"""Every member's answer at one place, and how far a model moves when its rows change."""

from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.ensemble.committee import MAX_CELLS, decide
from bagging_core.engine.jobs import chunks
from bagging_core.models.model import Fit
from bagging_core.models.plane import Plane, positions

REACH_PIXELS = 7


@dataclass(frozen=True, eq=False)
class Votes:
    point: Floats
    # Each member's class position or number.
    answers: Floats
    # The combined class position or number of those who vote; NaN if nobody does.
    outcome: float
    # The voting rule, and the share of the combined vote that each class got under it.
    rule: str
    shares: Floats
    # For a training row: its number from 0, its own target, and who may not vote, having seen it.
    row: int | None = None
    actual: float | None = None
    holders: Ints | None = None

    @property
    def voters(self) -> Ints:
        return np.delete(np.arange(len(self.answers)), [] if self.holders is None else self.holders)


def votes_at(model: Fit, plane: Plane, x: float, y: float) -> Votes:
    point = np.array([[x, y]])
    X = plane.rows_at(point)
    outcome, outputs = float(model.predict(X)[0]), model.outputs(X)[0]
    return Votes(point[0], model.answers(X)[:, 0], outcome, model.recipe.voting, outputs)


def votes_on_row(model: Fit, row: int) -> Votes:
    training, n_members = model.training, model.recipe.members
    batches = chunks(range(n_members), MAX_CELLS // training.n_rows)
    left_out = np.concatenate([model.ensemble.bags_.left_out(batch)[:, row] for batch in batches])
    outputs = next(model.training_stages([n_members]))[row]
    outcome = float(decide(outputs, training.classes is not None)) if left_out.any() else np.nan
    return Votes(
        positions(training)[row],
        model.answers(training.X[[row]])[:, 0],
        outcome,
        model.recipe.voting,
        outputs,
        row,
        float(training.y[row]),
        np.flatnonzero(~left_out),
    )


def row_under(points: Floats, place: tuple[float, float], pixel: tuple[float, float]) -> int | None:
    """The nearest of the points, if it is within a few pixels of the place."""
    distances = np.nan_to_num(np.hypot(*((points - place) / pixel).T), nan=np.inf)
    return int(distances.argmin()) if distances.min() <= REACH_PIXELS else None


def changes(before: Floats, after: Floats) -> Floats:
    """At each pixel of two maps, 1 if the class differs, or the distance between the numbers."""
    if before.shape[-1] == 1:
        return np.abs(after - before)[..., 0]
    return (before.argmax(axis=-1) != after.argmax(axis=-1)).astype(np.float64)
