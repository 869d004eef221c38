"""The dates that a table covered, and how much wider an interval gets beyond them."""

from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.losses import weighted_quantile
from bagging_core.evaluation.residuals import LEVELS, Widths, held_out_residuals
from bagging_core.tables.schema import Schema
from bagging_core.wording import counted

# A test of a few periods cannot rule out a slow drift, nor tell how long a quick one lasts.
_GROWTHS, _USUAL_GROWTH, _GROWTH_PULL = np.geomspace(0.2, 30, 14), 2.0, 0.001
_POWERS, _USUAL_POWER, _POWER_PULL = np.linspace(0, 1, 5), 0.6, 0.02
# Added to a prediction's size, as a share of the mean one, so that zero has an interval too.
_OFFSET = 0.1
# The margin's factors, and the steepest trend in the logarithm of misses from period to period.
_LASTING, _SCATTER, _CARRIED, _STEEPEST = 0.35, 0.4, 1.5, 0.3
# A miss lasts if it is the mean of one of so many blocks of a period.
_BLOCKS = 3
_TINY = 1e-300


@dataclass(frozen=True)
class Period:
    # The column whose first feature is the time, and its least and greatest value.
    column: str
    first: float
    last: float
    # How far ahead the test on later rows looked.
    reach: float
    # What each such distance adds to an interval's squared width, as a share of it.
    growth: float

    def moments(self, schema: Schema, X: Floats) -> Floats:
        return X[:, schema.places[self.column][1]]

    def beyond(self, moments: Floats) -> Floats:
        """How far each lies outside the period; NaN where it is blank."""
        return np.maximum(np.maximum(moments - self.last, self.first - moments), 0)

    def stretch(self, moments: Floats) -> Floats:
        """The factor for each row's interval."""
        return np.sqrt(1 + self.growth * np.nan_to_num(self.beyond(moments)) / self.reach)

    def notes(self, moments: Floats, has_intervals: bool) -> list[str]:
        beyond = np.nan_to_num(self.beyond(moments))
        if not (count := int(np.count_nonzero(beyond))):
            return []
        where = "outside the table's dates" if (moments < self.first).any() else "after the table"
        note = f"{counted(count, 'row')} {'lies' if count == 1 else 'lie'} {where}"
        if has_intervals:
            most = float(self.stretch(moments).max() - 1)
            note += ", where intervals widen with the distance"
            note += f", here by up to {most:.0%}" * (most >= 0.005)
        if (times := beyond.max() / self.reach) >= 1.5:
            return [f"{note}. The farthest is {times:,.1f} times as far out as any test looked."]
        return [f"{note}."]


def period_of(later: CrossValidation) -> Period | None:
    """None unless the test went by time, and the time is among the features."""
    data = later.data
    if data.time is None or data.split != "time" or data.time_column is None:
        return None
    ahead = days_ahead(later)
    reach, growth = 2 * float(np.median(ahead)), _USUAL_GROWTH
    if data.classes is None:
        misses = np.abs(data.y[later.held_out.rows] - later.held_out.outputs[:, 0])
        growth = _growth(misses, ahead / reach, later.held_out.fold)
    moments = data.X[:, data.positions[data.time_column][0]]
    first, last = float(np.nanmin(moments)), float(np.nanmax(moments))
    return Period(data.time_column, first, last, reach, growth)


def days_ahead(later: CrossValidation) -> Floats:
    """How long after its training rows each held-out row lies."""
    time, held = later.data.time, later.held_out
    assert time is not None
    ends = np.array([np.fmax.reduce(time[train]) for train, _ in later.folds])
    return time[held.rows] - ends[held.fold]


def prediction_widths(validation: CrossValidation) -> Widths:
    """By time, they are those at the table's last date, from which a `Period` stretches them."""
    widths = held_out_residuals(validation).widths
    if not (period := period_of(validation)):
        return widths
    data, held = validation.data, validation.held_out
    predicted, weights = held.outputs[:, 0], data.weights_of(held.rows)
    ahead = days_ahead(validation)
    errors = (data.y[held.rows] - predicted) / period.stretch(period.last + ahead)
    block = (_BLOCKS * ahead / period.reach).clip(0, _BLOCKS - 1).astype(np.intp)
    blocks, misses = _BLOCKS * held.fold + block, np.abs(errors)
    powers = _POWERS if data.y.min() >= 0 else _POWERS[:1]

    def calibrate(rows: Bools) -> Widths:
        own = predicted[rows], errors[rows], weights[rows], blocks[rows]
        return _calibrate(widths, *own, powers)

    inside = np.zeros(len(LEVELS) + 1)
    for fold in range(1, held.fold.max() + 1):
        earlier, own = calibrate(held.fold < fold), held.fold == fold
        least = np.searchsorted(earlier.halves[0], misses[own] / earlier.factors(predicted[own]))
        inside += np.bincount(least, weights[own], len(inside))
    coverages = (inside.cumsum()[:-1] / inside.sum()).clip(0, 1) if inside.any() else None
    return replace(calibrate(held.fold >= 0), coverages=coverages)


def _growth(misses: Floats, distances: Floats, fold: Ints) -> float:
    """The likeliest under Laplace's law, where each tested period has a scale of its own."""

    def cost(growth: float) -> float:
        stretch = np.sqrt(1 + growth * distances)
        scales = stretch * (np.bincount(fold, misses / stretch) / np.bincount(fold))[fold]
        doubt = _GROWTH_PULL * np.log(growth / _USUAL_GROWTH) ** 2
        return float(np.average(np.log(scales + _TINY), weights=fold + 1) + doubt)

    return float(min(_GROWTHS, key=cost))


def _calibrate(
    like: Widths, predicted: Floats, errors: Floats, weights: Floats, blocks: Ints, powers: Floats
) -> Widths:
    """Misses grow with a power of the prediction, also past all that were tested."""
    # The latest periods are most like the next.
    weights, misses = weights * (blocks // _BLOCKS + 1) ** 2, np.abs(errors)
    offset = float(_OFFSET * np.abs(predicted).mean()) or 1.0
    sizes = np.abs(predicted) + offset

    def cost(power: float) -> float:
        scales = sizes**power * np.average(misses / sizes**power, weights=weights)
        doubt = _POWER_PULL * (power - _USUAL_POWER) ** 2
        return float(np.average(np.log(scales + _TINY), weights=weights) + doubt)

    power = float(min(powers, key=cost))
    relative = errors / sizes**power
    halves = _margin(relative, weights, blocks) * weighted_quantile(
        np.abs(relative), LEVELS, weights
    )
    return replace(like, edges=np.empty(0), halves=halves[None], offset=offset, power=power)


def _margin(errors: Floats, weights: Floats, blocks: Ints) -> float:
    """For the next period, which may differ from all that were tested.

    It carries on their trend in the size of misses, and allows for their scatter about that and
    for misses that last, of which they hold few examples.
    """
    if not errors.any():
        return 1.0
    errors = errors / np.abs(errors).max()
    lasting = (np.bincount(blocks, errors) / np.bincount(blocks).clip(1))[blocks]
    share = np.sqrt(min(1, weights @ lasting**2 / (weights @ errors**2)))
    sizes = np.bincount(blocks // _BLOCKS, np.abs(errors)) / np.bincount(blocks // _BLOCKS)
    logs, order = np.log(sizes + 0.01 * sizes.mean()), np.arange(len(sizes)) - (len(sizes) - 1) / 2
    trend = order @ logs / (order @ order or 1)
    margin = 1 + _LASTING * share + _SCATTER * min(1, (logs - trend * order).std())
    return float(margin * np.exp(_CARRIED * np.clip(trend, -_STEEPEST, _STEEPEST)))
