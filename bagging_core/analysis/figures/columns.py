"""One column of the table as a small panel."""

from typing import Any

import numpy as np

from bagging_core.analysis.columns import look_at
from bagging_core.analysis.figures.panels import Panel
from bagging_core.charts import palette
from bagging_core.charts.base import axis, figure, named_axis, plain
from bagging_core.charts.traces import bars, line
from bagging_core.datasets.dataset import Dataset
from bagging_core.wording import amount, quoted

MAX_TICKS = 6


def column_panel(data: Dataset, column: str, position: int, key: str) -> Panel:
    look, is_target = look_at(data, column, position), column == data.target
    places, names = list(range(len(look.names))), [plain(name) for name in look.names]
    pale = palette.faded(palette.MEMBER, 0.45)
    traces = [
        bars(
            places,
            look.counts,
            pale,
            hovertext=names,
            hovertemplate="%{hovertext}: %{y:,} rows<extra></extra>",
        )
    ]
    across = named_axis([name.removesuffix("–") for name in look.names])
    if look.feature.levels is None and len(places) > MAX_TICKS:
        # The last tick may be that of the blanks.
        kept = slice((len(places) - 1) % (step := -(-len(places) // MAX_TICKS)), None, step)
        across |= {"tickvals": across["tickvals"][kept], "ticktext": across["ticktext"][kept]}
    show = amount if data.classes is None else "{:.0%}".format
    sentence = f"Blank in {look.blank:.1%} of the rows." if look.blank else "No gaps."
    layout: dict[str, Any] = {"showlegend": False, "bargap": 0.08}
    if not is_target and not np.isnan(look.means).all():
        mode = "markers" if look.feature.levels or look.blank else "lines+markers"
        formats = {} if data.classes is None else {"tickformat": ".0%", "rangemode": "tozero"}
        traces.append(
            line(
                places, look.means, "Target", palette.ENSEMBLE, mode=mode, yaxis="y2", hoverinfo="y"
            )
        )
        layout["yaxis2"] = axis(
            overlaying="y",
            side="right",
            showgrid=False,
            automargin=True,
            tickmode="auto",
            tickfont={"color": palette.ENSEMBLE},
            **formats,
        )
        what = (
            "The mean target"
            if data.classes is None
            else f"The share of {quoted(data.classes[position])}"
        )
        sentence += (
            f" {what} runs from {show(np.nanmin(look.means))} to {show(np.nanmax(look.means))}."
        )
    title = f"{column} (the target)" if is_target else column
    return Panel(key, title, sentence, figure(traces, across, axis(showgrid=False), 190, **layout))
