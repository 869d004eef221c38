"""A series' forecaster, and its past forecasts beside the guesses that repeat known values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from bagging_core.analysis.result import Analysis, Finding
from bagging_core.analysis.scoring import Tested, validate_plan, with_mix
from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import Fold
from bagging_core.evaluation.measures import measured, measured_lead
from bagging_core.models.series.fitting import History
from bagging_core.models.series.grid import SEASONS, STEPS, Grid
from bagging_core.predictor.forecast import Forecaster, span, time_columns
from bagging_core.predictor.period import days_ahead, period_of, prediction_widths
from bagging_core.tables.schema import Input
from bagging_core.wording import quoted

# A series has ended after a silence of this share of the history, or of so many of its usual gaps.
RECENT_SHARE, RECENT_GAPS, LEAST_SILENCE = 0.1, 28, 3
# A step of the week with no row in so many weeks is one on which nothing is recorded.
LEAST_WEEKS, LOOKED_WEEKS = 3, 52
MEAN_MISS = "mean_absolute_error"


@dataclass(frozen=True, eq=False)
class Backtest:
    forecaster: Forecaster
    tested: Tested
    guesses: dict[str, CrossValidation]
    history: History
    # For each held-out row, its steps after the training rows.
    ahead: Ints


def why_no_forecast(analysis: Analysis) -> str | None:
    prepared, target = analysis.prepared, quoted(analysis.data.target)
    if analysis.classes is not None:
        return f"A forecast is of a number, and {target} has classes."
    if (later := _later(analysis)) is None:
        return (
            "The table is no series: no column that the model uses says when each row was. If one "
            "does, name it as the time (--time)."
        )
    data, time = later.scenario.data, _time(analysis)
    is_alone = set(data.columns) <= set(time_columns(time))
    if prepared.is_series or (is_alone and len(np.unique(np.asarray(data.time))) == data.n_rows):
        return None
    return (
        f"The table is no series. A forecast needs one row for each {quoted(time.name)} at regular "
        "steps, or one for each shop, product or the like, and at least ten steps. Sum the rows "
        "that way, or predict a file of later rows instead."
    )


def opens_on_forecast(analysis: Analysis) -> bool:
    return analysis.data.is_dated and why_no_forecast(analysis) is None


def _later(analysis: Analysis) -> Tested | None:
    """The test on later rows that has the headline's columns."""
    wanted = analysis.headline.without, analysis.headline.with_extremes
    alike = (x for x in analysis.tested if (x.scenario.without, x.scenario.with_extremes) == wanted)
    return next((x for x in alike if x.scenario.data.is_dated), None)


def _time(analysis: Analysis) -> Input:
    return analysis.screening.schema.places[analysis.prepared.time_column or ""][0]


def run_backtest(analysis: Analysis, progress: Progress = silent) -> Backtest:
    """Where the table has other columns, a model is fitted without them."""
    if reason := why_no_forecast(analysis):
        raise InputError(reason)
    tested, time = _later(analysis), _time(analysis)
    assert tested
    data, known = tested.scenario.data, {*time_columns(time), *tested.scenario.data.series_columns}
    if set(data.columns) - known:
        data = data.select([k for k, x in enumerate(data.features) if x.column in known])
        scenario = replace(tested.scenario, data=data)
        tested = validate_plan(scenario, analysis.plan, part(progress, 0, 0.2))
    if analysis.is_mixed and not tested.improves_on_ensemble:
        tested = with_mix(tested, analysis.setup, part(progress, 0.2, 0.9))
    validation, history = tested.validation, History.of(data)
    held, ahead = validation.held_out, _steps_ahead(validation, history.grid)
    guesses = repeating_guesses(validation, history, time)
    weights = data.weights_of(held.rows)
    sums = [
        np.bincount(ahead, weights * np.abs(x.held_out.outputs[:, 0] - data.y[held.rows]))
        for x in (validation, *guesses.values())
    ]
    counts = np.bincount(ahead, weights).cumsum()
    # Steps before the first that was tested get its miss.
    firsts = np.maximum(np.arange(1, len(counts)), ahead.min())
    places, period = analysis.screening.schema.features, period_of(validation)
    assert period
    forecaster = Forecaster(
        tuple(map(places.index, data.features)),
        tested.model(part(progress, 0.9, 1)),
        prediction_widths(validation),
        period,
        history.grid,
        _are_current(history),
        _open_steps(history) if time.kind == "date" else np.ones(1, np.bool_),
        tuple(guesses),
        np.cumsum(sums, axis=1)[:, firsts] / counts[firsts],
    )
    return Backtest(forecaster, tested, guesses, history, ahead)


def _steps_ahead(validation: CrossValidation, grid: Grid) -> Ints:
    return np.rint(days_ahead(validation) / grid.step).clip(1, grid.n_steps).astype(np.intp)


def _are_current(history: History) -> Bools:
    is_filled, n_steps = history.counts > 0, history.grid.n_steps
    n_adjacent = np.maximum(np.sum(is_filled[:, 1:] & is_filled[:, :-1], axis=1), 1)
    # Not the mean gap, which a long pause would swamp.
    gaps = is_filled.sum(axis=1) / n_adjacent
    allowed = np.minimum(RECENT_SHARE * n_steps, RECENT_GAPS * gaps).clip(LEAST_SILENCE)
    return is_filled.any(axis=1) & (is_filled[:, ::-1].argmax(axis=1) < allowed)


def _open_steps(history: History) -> Bools:
    grid, week = history.grid, STEPS["week"] / history.grid.step
    n_slots = round(week)
    if n_slots < 2 or not np.isclose(week, n_slots) or grid.n_steps < LEAST_WEEKS * n_slots:
        return np.ones(1, np.bool_)
    ahead = np.flatnonzero(history.counts.any(axis=0)) + 1 - grid.n_steps
    counts = np.bincount(ahead[ahead > -LOOKED_WEEKS * n_slots] % n_slots, minlength=n_slots)
    return counts >= np.median(counts[counts > 0]) / 10


def repeating_guesses(
    validation: CrossValidation, history: History, time: Input
) -> dict[str, CrossValidation]:
    """On the same folds: the last value, and the last at the same place in each season."""
    data, grid, lags = validation.data, history.grid, {"the last value": 1}
    for name in SEASONS if time.kind == "date" else ():
        if 2 <= (lag := round(STEPS[name] / grid.step)) < grid.n_steps / 2:
            lags["the same time " + ("the day before" if name == "day" else f"last {name}")] = lag
    return {
        name: CrossValidation.of_outputs(
            data, validation.folds, [_repeated(history, x, lag)[:, None] for x in validation.folds]
        )
        for name, lag in lags.items()
    }


def _repeated(history: History, fold: Fold, lag: int) -> Floats:
    """A series with no such value gets its last one, and a new series the mean."""
    train, test = fold
    train = train[np.argsort(history.steps[train], kind="stable")]
    found = np.full(len(test), history.y[train].mean())
    for own in (1, lag):
        slots = history.series * own + history.steps % own
        latest = np.full(slots.max() + 1, -1)
        np.maximum.at(latest, slots[train], np.arange(len(train)))
        found = np.where(latest[slots[test]] >= 0, history.y[train[latest[slots[test]]]], found)
    return found


def best_repeating_guess(analysis: Analysis) -> tuple[str, CrossValidation]:
    guesses = repeating_guesses(analysis.validation, History.of(analysis.data), _time(analysis))
    return min(guesses.items(), key=lambda pair: measured(pair[1], MEAN_MISS).mean)


def series_findings(analysis: Analysis) -> Iterator[Finding]:
    """The headline of a series: its miss in the target's units, beside the better guess."""
    validation, data, time = analysis.validation, analysis.data, _time(analysis)
    history = History.of(data)
    name, guess = best_repeating_guess(analysis)
    lead = measured_lead(validation, guess, MEAN_MISS)
    reach = span(int(_steps_ahead(validation, history.grid).max()), history.grid, time)
    given = ", given the other columns" * _has_other_columns(data, time)
    yield Finding(
        f"On later dates, up to {reach} ahead, the ensemble misses {quoted(data.target)} by "
        f"{lead.ours} on average{given}. Repeating {name} misses by {lead.theirs}.",
        is_headline=True,
    )
    if lead.low > 0:
        yield Finding("That lead is beyond chance.")
    elif lead.mean > 0 and not lead.is_level:
        yield Finding("That lead could be chance.", caution=True)
    else:
        yield Finding(f"The ensemble is no better than repeating {name}.", caution=True)


def _has_other_columns(data: Dataset, time: Input) -> bool:
    return bool(set(data.columns) - {*time_columns(time), *data.series_columns})
