"""Whom to call, as a panel."""

from bagging_core.analysis.decisions import Decision, GainsCurve, decision_sentence, gains_curve
from bagging_core.analysis.figures.panels import Panel
from bagging_core.analysis.figures.scores import MARGIN
from bagging_core.analysis.result import Analysis
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure, plain
from bagging_core.charts.traces import dots, line
from bagging_core.wording import quoted


def calls_panel(analysis: Analysis, position: int | None = None) -> Panel:
    """`position` is the class to find, where no stakes name it."""
    position = analysis.positive if position is None else position
    curve, title = gains_curve(analysis.validation, position), "Whom to call first?"
    if curve is None:
        return Panel("gains", title, "No held-out row has this class.", None)
    label, found = quoted(curve.label), curve.at(0.1)
    sentence = (
        f"The top 10% holds {found:.0%} of the rows of {label}, {10 * found:.1f} times chance."
    )
    decision = analysis.decision
    if decision is not None:
        sentence += f" {decision_sentence(decision, analysis.data.n_rows)}"
    return Panel("gains", title, sentence, _gains_figure(curve, decision))


def _gains_figure(curve: GainsCurve, decision: Decision | None) -> Figure:
    hover = "The top %{x:.0%} holds %{y:.0%}<extra></extra>"
    name, x, y = "Top 10%", 0.1, curve.at(0.1)
    if decision is not None:
        name, x, y = "Picked", decision.picked, decision.found
    traces = [
        line(curve.picked, curve.found, "Ensemble", palette.ENSEMBLE, hovertemplate=hover),
        line([0, 1], [0, 1], "At random", palette.MEMBER, "dash", hoverinfo="skip"),
        line(
            [0, curve.share, 1], [0, 1, 1], "Perfect", palette.MEMBER, "dot", 1.5, hoverinfo="skip"
        ),
        dots(
            [x],
            [y],
            name,
            {"color": palette.INK, "size": 11},
            hovertemplate=hover,
            cliponaxis=False,
        ),
    ]
    shares = {"range": [-0.01, 1.02], "tickformat": ".0%"}
    across = axis("Rows picked, the likeliest first", **shares)
    return figure(
        traces,
        across,
        axis(f"Rows of {plain(curve.label, 20)} found", **shares),
        340,
        margin=MARGIN,
    )
