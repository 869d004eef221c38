"""A series' forecast, its past forecasts over what happened, and a bagged smoother's fan."""

from typing import Any

import numpy as np
import pandas as pd

from bagging_core.analysis.outlook import Outlook
from bagging_core.arrays import Floats
from bagging_core.charts.base import Figure, Trace, axis, band, figure, line, plain
from bagging_core.charts.palette import ENSEMBLE, MEMBER, OUT_OF_BAG, SINGLE, TRUTH, faded
from bagging_core.tables.columns.time_parts import as_timestamps
from bagging_core.tables.schema import Input

# The history that is shown: so many times the forecast's length, within these bounds.
SHOWN_LENGTHS, LEAST_SHOWN, MOST_SHOWN = 4, 24, 2_000
PANEL_GAP, DOTTED_POINTS = 0.02, 15


def _places(moments: Any, time: Input) -> Any:
    moments = np.asarray(moments, float)
    return as_timestamps(moments).astype(str).to_numpy() if time.kind == "date" else moments


def _curve(values: pd.Series, time: Input, name: str, colour: str, **options: Any) -> Trace:
    """A few points are marked, since one alone makes no line."""
    mode = "lines+markers" if len(values) <= DOTTED_POINTS else "lines"
    hover = f"%{{x}}<br>{name}: %{{y:,.6~r}}<extra></extra>"
    return line(
        _places(values.index, time),
        values.to_numpy(),
        name,
        colour,
        mode=mode,
        marker={"size": 4},
        hovertemplate=hover,
        **options,
    )


def _recent(history: pd.Series, n_ahead: int, time: Input) -> list[Trace]:
    shown = history.tail(int(np.clip(SHOWN_LENGTHS * n_ahead, LEAST_SHOWN, MOST_SHOWN)))
    return [_curve(shown, time, "What happened", TRUTH, width=1.4)] if len(shown) else []


def forecast_figure(outlook: Outlook, time: Input, title: str, level: str) -> Figure:
    ahead = outlook.ahead
    places = _places(ahead.index, time)
    shade = band(places, ahead["low"], ahead["high"], ENSEMBLE)
    traces = [
        *_recent(outlook.history, len(ahead), time),
        _curve(ahead["prediction"], time, "Forecast", ENSEMBLE),
        shade
        | {"name": f"{level}% interval", "showlegend": True, "fillcolor": faded(ENSEMBLE, 0.26)},
    ]
    if len(ahead) == 1:
        traces[-1] |= {"mode": "lines", "line": {"color": faded(ENSEMBLE, 0.3), "width": 12}}
    return figure(traces, axis(plain(time.name)), axis(plain(title)), height=360)


def past_figure(outlook: Outlook, time: Input, title: str) -> Figure:
    """A panel for each past forecast, all on one scale."""
    traces, axes, history = [], {}, outlook.history
    width = (1 + PANEL_GAP) / len(outlook.past)
    for place, (origin, values) in enumerate(outlook.past):
        name = f"{place + 1}" if place else ""
        shown = history[history.index <= values.index[-1]].tail(max(2 * len(values), 6))
        own: dict[str, Any] = {"xaxis": f"x{name}", "showlegend": not place}
        traces += [
            _curve(shown, time, "What happened", TRUTH, width=1.2, **own),
            _curve(values, time, "Past forecast", OUT_OF_BAG, width=2, **own),
        ]
        (tick,) = _places([origin], time)
        label = tick[:10] if time.kind == "date" else f"{tick:g}"
        domain = [place * width, min(1.0, (place + 1) * width - PANEL_GAP)]
        axes[f"xaxis{name}"] = axis(domain=domain, tickvals=[tick], ticktext=[label], anchor="y")
    return figure(traces, axes.pop("xaxis"), axis(plain(title)), height=280, **axes)


def fan_figure(history: pd.Series, moments: Floats, fan: Floats, time: Input, title: str) -> Figure:
    places = _places(moments, time)
    members = [
        line(
            places, own, "Members", faded(MEMBER, 0.55), width=1, showlegend=not k, hoverinfo="skip"
        )
        for k, own in enumerate(fan[1:])
    ]
    traces = [
        *_recent(history, len(moments) // 3, time),
        *members,
        _curve(pd.Series(fan[0], moments), time, "One smoother", SINGLE, width=1.6, dash="dot"),
        _curve(pd.Series(fan.mean(axis=0), moments), time, "Bagged", ENSEMBLE, width=2),
    ]
    return figure(traces, axis(plain(time.name)), axis(plain(title)), height=300)
