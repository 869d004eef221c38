"""One series or the total, step by step or summed: its history, past forecasts and forecast."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from bagging_core.analysis.forecasting import Backtest
from bagging_core.arrays import Floats, Ints
from bagging_core.evaluation.measures import measured_lead
from bagging_core.models.mix.smoothers import BAGGED_POWER, BAGGED_SMOOTHERS
from bagging_core.models.series.fitting import History, fit_smoothers
from bagging_core.models.series.grid import STEPS
from bagging_core.predictor.forecast import Forecast, Forecaster, span, step_name
from bagging_core.tables.schema import Input, Schema
from bagging_core.wording import amount, quoted

Sum = Literal["step", "day", "week", "month"]
# The fan has so many members, fitted on at most so many of the latest steps.
FAN_MEMBERS, FAN_STEPS = 20, 1_500
USUAL_HORIZONS = {"hour": 48, "day": 28, "week": 13, "month": 12, "quarter": 8, "year": 5}


class PastForecast(NamedTuple):
    # The last moment that it knew; and by period, what it forecast.
    origin: float
    values: pd.Series


@dataclass(frozen=True, eq=False)
class Outlook:
    """Everything is indexed by the moment at which a period starts, and has whole periods only."""

    history: pd.Series
    # With the columns "prediction", "low" and "high".
    ahead: pd.DataFrame
    past: tuple[PastForecast, ...] = ()
    # The mean miss of the past forecasts, and of each guess that repeats known values.
    miss: float | None = None
    guesses: tuple[tuple[str, float], ...] = ()


def usual_horizon(forecaster: Forecaster, time: Input) -> int:
    usual = USUAL_HORIZONS.get(step_name(forecaster.grid, time), 24)
    return min(usual, forecaster.longest, max(forecaster.misses.shape[1], usual // 2))


def possible_sums(forecaster: Forecaster, time: Input) -> list[Sum]:
    longer: list[Sum] = ["day", "week", "month"] if time.kind == "date" else []
    return ["step", *(name for name in longer if STEPS[name] > 1.5 * forecaster.grid.step)]


def period_starts(moments: Floats, by: Sum) -> Floats:
    """Weeks start on Monday."""
    days = np.floor(moments)
    if by == "month":
        months = days.astype("int64").view("M8[D]").astype("M8[M]")
        return months.astype("M8[D]").view("int64") + 0.0
    return {"step": moments, "day": days, "week": days - (days + 3) % 7}[by]


def outlook_of(
    forecaster: Forecaster,
    time: Input,
    forecast: Forecast,
    series: int | None,
    by: Sum,
    backtest: Backtest | None = None,
) -> Outlook:
    """`series` is a position in the grid, or None for the total.

    Without a `backtest`, nothing shows how far misses cancel in a sum, so the bands are added up.
    """
    chosen = slice(None) if series is None else forecast.series == series
    values = {"prediction": forecast.predicted, "low": forecast.low, "high": forecast.high}
    ahead = pd.DataFrame({name: x[:, chosen].sum(axis=1) for name, x in values.items()})
    ahead = ahead.groupby(period_starts(forecast.moments, by)).sum()
    after = forecaster.moments(time, len(forecast.moments) + 1)[-1]
    latest, unfinished = period_starts(np.array([forecaster.grid.end, after]), by)
    if backtest is None:
        return Outlook(pd.Series(dtype=float), ahead.drop([latest, unfinished], errors="ignore"))

    data, history = backtest.tested.validation.data, backtest.history
    is_own = (history.weights > 0) & ((history.series == series) | (series is None))
    moments = np.nan_to_num(data.X[:, history.grid.time])
    starts = period_starts(_step_starts(history, moments) if by == "step" else moments, by)
    known = pd.Series(data.y[is_own]).groupby(starts[is_own]).sum()
    if len(ahead) and ahead.index[0] == latest:
        # The period that is under way.
        ahead.iloc[0] += known.get(latest, 0.0)
        known = known.drop(latest, errors="ignore")
    if by != "step":
        before = moments[history.weights > 0].min() - history.grid.step
        known = known.drop(period_starts(np.array([before]), by), errors="ignore")
    ahead = ahead.drop(unfinished, errors="ignore")
    last_step = forecaster.steps_ahead(len(forecast.moments))[-1]
    tested = _tested_sums(backtest, np.where(is_own, starts, np.nan), last_step)
    tested = tested[tested.index.get_level_values(1).isin(known.index)]
    if tested.empty:
        return Outlook(known, ahead)
    middle = ahead["prediction"]
    ahead = ahead.sub(middle, axis=0).mul(_narrowing(tested)).add(middle, axis=0)
    past = tuple(
        PastForecast(origin, own["ours"].droplevel(0)) for origin, own in tested.groupby(level=0)
    )
    misses = tested[["ours", *backtest.guesses]].sub(tested["actual"], axis=0).abs().mean()
    return Outlook(known, ahead, past, misses.iloc[0], tuple(misses.iloc[1:].items()))


def _step_starts(history: History, moments: Floats) -> Floats:
    """The earliest moment of each row's step, in which series may differ a little."""
    own = pd.Series(np.where(history.weights > 0, moments, np.nan))
    return own.groupby(history.steps).transform("min").to_numpy()


def _tested_sums(backtest: Backtest, starts: Floats, last_step: int) -> pd.DataFrame:
    """By origin and period. Of a period that was under way, the known part counts as forecast."""
    validation, forecaster = backtest.tested.validation, backtest.forecaster
    data, held = validation.data, validation.held_out
    predicted, grid = held.outputs[:, 0], forecaster.grid
    stretch = forecaster.period.stretch(grid.end + backtest.ahead * grid.step)
    halves = forecaster.widths.at(predicted) * stretch
    rows = pd.DataFrame({"ours": predicted, "actual": data.y[held.rows]})
    rows = rows.assign(**{name: x.held_out.outputs[:, 0] for name, x in backtest.guesses.items()})
    values = list(rows)
    squares = ((rows["ours"] - rows["actual"]) / np.where(halves > 0, halves, np.inf)) ** 2
    rows = rows.assign(half=halves, square=squares, count=1)
    found, sizes = {}, pd.Series(starts).value_counts()
    for fold, (train, _) in enumerate(validation.folds):
        own = (held.fold == fold) & (backtest.ahead <= last_step)
        sums = rows[own].groupby(starts[held.rows[own]]).sum()
        known = pd.Series(data.y[train]).groupby(starts[train]).agg(["sum", "size"])
        known = known.reindex(sums.index, fill_value=0)
        sums[values] = sums[values].add(known["sum"], axis=0)
        origin = float(np.fmax.reduce(data.X[train, grid.time]))
        found[origin] = sums[sums["count"] + known["size"] == sizes.reindex(sums.index)]
    return pd.concat(found)


def _narrowing(tested: pd.DataFrame) -> float:
    """A sum's band as a share of its rows' bands: from that of independent misses up to 1."""
    halves = tested["half"].where(tested["half"] > 0, np.inf)
    of_sums = np.mean(((tested["ours"] - tested["actual"]) / halves) ** 2)
    of_rows = tested["square"].sum() / tested["count"].sum()
    least = 1 / tested["count"].mean()
    return float(np.sqrt(np.clip(of_sums / of_rows, least, 1))) if of_rows else 1.0


def total_sentence(
    outlook: Outlook, schema: Schema, forecaster: Forecaster, by: Sum, n: int
) -> str:
    """`n` is the horizon."""
    time, target = schema.places[forecaster.period.column][0], quoted(schema.target.name)
    unit = step_name(forecaster.grid, time) if by == "step" else by
    if outlook.ahead.empty:
        return f"A forecast of {span(n, forecaster.grid, time)} gives no whole {unit}."
    middle, low, high = outlook.ahead.iloc[-1]
    mean = outlook.ahead["prediction"].mean()
    return (
        f"For the next {span(n, forecaster.grid, time)}, {target} is forecast at {amount(mean)} "
        f"{'an' if unit == 'hour' else 'a'} {unit} on average. The last {unit} is at "
        f"{amount(middle)}, probably {amount(low)} to {amount(high)}."
    )


def past_sentence(outlook: Outlook) -> str:
    if outlook.miss is None:
        return "No past forecast covered a whole period of this."
    name, theirs = min(outlook.guesses, key=lambda guess: guess[1])
    scale, count = 10 * abs(outlook.miss - theirs), len(outlook.past)
    return (
        f"Made at {count} earlier date{'s' * (count > 1)}, this forecast missed by "
        f"{amount(outlook.miss, scale)} on average. The better simple guess, repeating {name}, "
        f"missed by {amount(theirs, scale)}."
    )


def fan_of(backtest: Backtest, series: int | None, moments: Floats) -> Floats:
    """Members × moments, of a smoother that is bagged on this series alone, or on the total."""
    history = backtest.history
    is_own = (history.weights > 0) & ((history.series == series) | (series is None))
    steps, places = np.unique(history.steps[is_own], return_inverse=True)
    y, first = np.bincount(places, history.y[is_own]), max(steps[0], steps[-1] + 1 - FAN_STEPS)
    none: Ints = np.zeros(0, np.intp)
    n_steps, kept = int(history.grid.n_steps - first), steps >= first
    grid = replace(history.grid, time=0, key_features=none, keys=np.zeros((1, 0)), n_steps=n_steps)
    own = History(grid, 0 * steps[kept], steps[kept] - first, y[kept], np.ones(kept.sum()))
    members = fit_smoothers(own, BAGGED_POWER, n_members=FAN_MEMBERS)
    return members.answers(moments[:, None], range(FAN_MEMBERS))


def bagging_sentence(backtest: Backtest) -> str:
    kind = next((x for x in backtest.tested.kinds if x.name == BAGGED_SMOOTHERS), None)
    if kind is None:
        return "This is for illustration: the forecast above has no bagged smoother."
    lead = measured_lead(kind.bagged, kind.alone, "mean_absolute_error")
    return (
        f"On later dates, one smoother missed by {lead.theirs} on average and the bagged one by "
        f"{lead.ours}. It has {kind.weight:.0%} of the weight in the forecast above."
    )
