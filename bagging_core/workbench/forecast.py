"""A series' forecast on the page, of an analysis or of a saved model."""

from functools import partial

import streamlit as st

from bagging_core.analysis.figures.forecast import fan_figure, forecast_figure, past_figure
from bagging_core.analysis.forecasting import Backtest
from bagging_core.analysis.outlook import (
    Outlook,
    Sum,
    bagging_sentence,
    fan_of,
    outlook_of,
    past_sentence,
    possible_sums,
    total_sentence,
    usual_horizon,
)
from bagging_core.analysis.result import Analysis
from bagging_core.arrays import Floats
from bagging_core.engine.jobs import Progress
from bagging_core.evaluation.residuals import LEVEL, level_name
from bagging_core.predictor.forecast import Forecast, Forecaster, step_name
from bagging_core.predictor.predictor import Predictions
from bagging_core.tables import Schema, Table
from bagging_core.ui import controls, plots, text, work
from bagging_core.workbench.inputs import final_bytes
from bagging_core.workbench.predicting import HasPredictor, rows_file

_SERIES = "series to forecast"
# The memory for each row of a forecast.
ROW_BYTES = 400


def show_forecast(analysis: Analysis) -> None:
    backtest = work.compute("Forecasting", _backtest, analysis, nbytes=final_bytes(analysis))
    schema, forecaster = analysis.screening.schema, backtest.forecaster
    time = schema.places[forecaster.period.column][0]
    horizon, series, by, outlook, title = _show_ahead(analysis, forecaster, schema, analysis.table)
    st.subheader("How did past forecasts do?", anchor=False)
    text.reading(past_sentence(outlook))
    if outlook.past:
        plots.show(past_figure(outlook, time, title), "past", "Past forecasts over what happened")
    st.subheader("What is bagging for a series?", anchor=False)
    text.reading(
        "Rows in time cannot be drawn one by one. So the series is smoothed, what is left over is "
        "drawn in blocks and added back, and each such copy gets a smoother of its own. "
        + bagging_sentence(backtest)
    )
    fan = work.compute("Bagging a smoother", _fan, analysis, horizon, series)
    if by != "step":
        outlook = work.remember(_outlook, analysis, horizon, series, "step")
    moments, target = forecaster.moments(time, horizon), schema.target.name
    chart = fan_figure(outlook.history, moments, fan, time, target)
    plots.show(chart, "fan", "The members of a bagged smoother")


def show_saved_forecast(model: HasPredictor, names: Table | None) -> None:
    """`names` are rows that may name the series."""
    predictor = model.predictor()
    assert predictor.forecaster
    schema = predictor.schema.named_by(names) if names else predictor.schema
    _show_ahead(model, predictor.forecaster, schema, names)
    text.note("A saved model holds no history, so the band of a sum is that of its rows added up.")


def _show_ahead(
    model: HasPredictor, forecaster: Forecaster, schema: Schema, like: Table | None
) -> tuple[int, int | None, Sum, Outlook, str]:
    time = schema.places[forecaster.period.column][0]
    unit, sums = step_name(forecaster.grid, time), possible_sums(forecaster, time)
    first, second, third = st.columns([1, 2, 2], vertical_alignment="bottom")
    with first:
        help = f"This table's history allows up to {forecaster.longest:,}."
        usual = usual_horizon(forecaster, time)
        label = f"{unit.capitalize()}s ahead"
        horizon = controls.number("horizon", label, 1, forecaster.longest, usual, help)
    nbytes = ROW_BYTES * horizon * len(forecaster.is_current)
    forecast = work.compute("Forecasting", _forecast, model, horizon, nbytes=nbytes)
    if not isinstance(model, Analysis) and like:
        forecast = forecaster.forecast(schema, horizon)
    with second:
        series = _choose_series(forecast)
    by: Sum = "step"
    if sums[1:]:
        with third if forecast.keys else second:
            names = {x: f"By {unit if x == 'step' else x}" for x in sums}
            by = controls.choice("sums", "Sum", names, by, style="bare buttons")
    outlook = work.remember(_outlook, model, horizon, series, by)
    title = schema.target.name + ("" if by == "step" else f" by {by}")
    text.finding(total_sentence(outlook, schema, forecaster, by, horizon))
    chart = forecast_figure(outlook, time, title, level_name(LEVEL))
    plots.show(chart, "forecast", "The history, and the forecast with its interval")
    key = model.key, horizon, like and like.digest
    file = rows_file("forecast", key, Predictions(*forecast.as_table(like)))
    work.download("Download the forecast", file, type="primary")
    with st.container(gap="xsmall"):
        # With its history, the page judges what it shows, further down.
        for note in forecast.notes[isinstance(model, Analysis) :]:
            text.note(note)
    return horizon, series, by, outlook, title


def _choose_series(forecast: Forecast) -> int | None:
    """Not in the link, since the names are the user's."""
    if not forecast.keys:
        return None
    names = (", ".join(map(str, own)) for own in zip(*forecast.keys.values(), strict=True))
    options: dict[int | None, str] = {None: f"The total of all {len(forecast.series):,}"}
    options |= dict(zip(forecast.series.tolist(), names, strict=True))
    place, name = st.session_state.get(_SERIES, (None, ""))
    chosen = place if options.get(place) == name else None
    controls.select("Series", options, chosen, partial(_remember, options))
    return chosen


def _remember(options: dict[int | None, str], series: int | None) -> None:
    st.session_state[_SERIES] = series, options[series]


def _parts(model: HasPredictor) -> tuple[Forecaster, Schema, Backtest | None]:
    if isinstance(model, Analysis):
        return model.backtest().forecaster, model.screening.schema, model.backtest()
    predictor = model.predictor()
    assert predictor.forecaster
    return predictor.forecaster, predictor.schema, None


def _backtest(analysis: Analysis, progress: Progress) -> Backtest:
    return analysis.backtest(progress)


def _forecast(model: HasPredictor, horizon: int, progress: Progress | None = None) -> Forecast:
    forecaster, schema, _ = _parts(model)
    return forecaster.forecast(schema, horizon)


def _outlook(model: HasPredictor, horizon: int, series: int | None, by: Sum) -> Outlook:
    forecaster, schema, backtest = _parts(model)
    time = schema.places[forecaster.period.column][0]
    return outlook_of(forecaster, time, _forecast(model, horizon), series, by, backtest)


def _fan(analysis: Analysis, horizon: int, series: int | None, progress: Progress) -> Floats:
    backtest = analysis.backtest()
    time = analysis.screening.schema.places[backtest.forecaster.period.column][0]
    return fan_of(backtest, series, backtest.forecaster.moments(time, horizon))
