"""Charts of where the held-out predictions go wrong."""

import numpy as np

from bagging_core.analysis.classes import ClassCurves, Confusion
from bagging_core.analysis.figures.scores import MARGIN
from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, figure, named_axis, plain
from bagging_core.charts.traces import Trace, band, dots, heatmap, line
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.residuals import Residuals
from bagging_core.wording import counted

MAX_POINTS = 2_000
MAX_WRITTEN_CLASSES = 12
CURVE_HEIGHT = 300


def confusion_figure(confusion: Confusion) -> Figure:
    counts, names = confusion.counts, list(confusion.classes)
    # Shaded by the share of each actual class, so that a rare one still shows.
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    colours = [palette.faded(palette.ENSEMBLE, opacity) for opacity in (0.06, 0.7)]
    cells = heatmap(shares.tolist(), (0, 1), colours, text=counts.tolist()) | {
        "texttemplate": "%{text:,}" if len(names) <= MAX_WRITTEN_CLASSES else "",
        "textfont": {"color": palette.INK, "size": 14},
        "hovertemplate": "%{x} for %{y}: %{text:,}<extra></extra>",
    }
    actual = named_axis(names, "Actual", autorange="reversed")
    height = int(np.clip(140 + 36 * len(names), 280, 640))
    return figure([cells], named_axis(names, "Predicted"), actual, height)


def roc_figure(curves: ClassCurves, chosen: tuple[float, float] | None) -> Figure:
    traces = [
        _guide([0, 1], [0, 1], "Guessing"),
        line(curves.roc[:, 0], curves.roc[:, 1], "Ensemble", palette.ENSEMBLE, showlegend=False),
    ]
    return _unit_square(traces, chosen, "Other rows flagged by mistake", "Found (recall)")


def precision_recall_figure(curves: ClassCurves, chosen: tuple[float, float] | None) -> Figure:
    recall, precision = curves.precision_recall.T
    curve = line(recall, precision, "Ensemble", palette.ENSEMBLE, showlegend=False)
    curve["line"]["shape"] = "hv"
    traces = [_guide([0, 1], [curves.share] * 2, "Guessing"), curve]
    return _unit_square(traces, chosen, "Found (recall)", "Right when flagged (precision)")


def calibration_figure(curves: ClassCurves, fewest_rows: int) -> Figure:
    given, happened, rows = curves.calibration[curves.calibration[:, 2] >= fewest_rows].T
    marker = {"color": palette.ENSEMBLE, "size": 6 + 14 * np.sqrt(rows / rows.max(initial=1))}
    hover = "%{text:,} rows: %{x:.0%} given, %{y:.0%} happened<extra></extra>"
    points = dots(given, happened, "Ensemble", marker, text=rows.tolist(), hovertemplate=hover)
    traces = [_guide([0, 1], [0, 1], "Perfect"), points | {"cliponaxis": False}]
    return _unit_square(traces, None, "Probability given", "How often it happened")


def predicted_figure(errors: Residuals, target: str, n_bins: int | None) -> Figure:
    points = _points(errors.predicted, errors.actual, n_bins)
    ends = np.quantile([points["x"], points["y"]], (0, 1))
    traces = [points, _guide(ends, ends, "Perfect")]
    return figure(traces, axis("Predicted"), axis(f"Actual {plain(target, 30)}"))


def residual_figure(errors: Residuals, n_bins: int | None) -> Figure:
    points = _points(errors.predicted, errors.actual - errors.predicted, n_bins)
    grid = np.linspace(points["x"].min(), points["x"].max(), 200)
    low, high = errors.widths.interval(grid)
    interval = band(grid, low - grid, high - grid, palette.OUT_OF_BAG)
    traces = [
        interval | {"name": "90% interval", "showlegend": True},
        points,
        _guide(grid[[0, -1]], [0, 0], "Perfect"),
    ]
    return figure(traces, axis("Predicted"), axis("Actual less predicted"))


def _points(x: Floats, y: Floats, n_bins: int | None) -> Trace:
    """A dot for each row, or for each of `n_bins` equally full bins along x."""
    pale = palette.faded(palette.ENSEMBLE, 0.5)
    if n_bins is None:
        rows = at_most(np.arange(len(x)), MAX_POINTS)
        marker = {"color": pale, "size": 6 if len(x) < 600 else 4}
        return dots(x[rows], y[rows], "Held-out rows", marker, hoverinfo="x+y")
    bins = np.array_split(np.argsort(x, kind="stable"), n_bins)
    across, up, spreads = np.array([(x[own].mean(), y[own].mean(), y[own].std()) for own in bins]).T
    name = f"Mean ± SD in {counted(n_bins, 'bin')}"
    marker = {"color": palette.ENSEMBLE, "size": 9}
    error_bars = {"array": spreads, "color": pale, "width": 0}
    return dots(across, up, name, marker, error_y=error_bars, hoverinfo="x+y")


def _guide(x: object, y: object, name: str) -> Trace:
    return line(x, y, name, palette.MEMBER, "dash", hoverinfo="skip")


def _unit_square(traces: list[Trace], chosen: tuple[float, float] | None, x: str, y: str) -> Figure:
    if chosen is not None:
        marker = {"color": palette.INK, "size": 10}
        traces.append(dots(chosen[:1], chosen[1:], "As predicted", marker, cliponaxis=False))
    shares = {"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.25}
    return figure(traces, axis(x, **shares), axis(y, **shares), CURVE_HEIGHT, margin=MARGIN)
