"""Anomaly scores over the plane; digits as strips of pictures, and their error as members join."""

import numpy as np
from scipy.ndimage import zoom

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import (
    Figure,
    Trace,
    annotation,
    axis,
    band,
    dots,
    figure,
    hidden_axis,
    line,
)
from bagging_core.charts.images import borders, tinted_image
from bagging_core.charts.plane import backdrop, drawn_rows, placed_image, plane_axes
from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.beyond_labels.anomalies import KINDS, ScoreMap, oddest
from bagging_core.lessons.beyond_labels.denoising import SIDE, Denoised
from bagging_core.models.plane import Plane, positions
from bagging_core.wording import amount

HEIGHT = 360
ZOOM = 5
BANDS = 6
PIXEL = 10
GAP = 9
# A blank pixel keeps this much of the colour, so that each picture shows as a tile.
FAINTEST = 12
# A pixel that is off by a half shows as full ink.
ERROR_GAIN = 4


def score_figure(data: Dataset, plane: Plane, score_map: ScoreMap, count: int) -> Figure:
    """The map is shaded where a new row would not be among the `count` oddest."""
    flagged, points = oddest(score_map.scores, count), positions(data)

    def marks(rows: Ints, name: str, marker: dict[str, object]) -> Trace:
        return dots(
            *(points[rows, 0], points[rows, 1], name, marker),
            customdata=np.column_stack([rows + 1, score_map.scores[rows]]),
            hovertemplate="Row %{customdata[0]}: score %{customdata[1]:.2f}<extra></extra>",
            showlegend=True,
        )

    ordinary = np.setdiff1d(np.union1d(drawn_rows(data), flagged), np.flatnonzero(data.y))
    ring = {"symbol": "circle-open", "color": palette.INK, "size": 15, "line": {"width": 1.3}}
    traces = [marks(ordinary, KINDS[0], {"color": palette.INK, "size": 4, "opacity": 0.6})]
    if data.y.any():
        cross = {"symbol": "x", "color": palette.ANOMALY, "size": 7}
        traces.append(marks(np.flatnonzero(data.y), KINDS[1], cross))
    traces.append(marks(flagged, f"The oddest {len(flagged)}", ring))
    # Halfway between the last row that is flagged and the first that is not.
    threshold = score_map.scores[oddest(score_map.scores, count + 1)[-2:]].mean()
    maps = [] if score_map.map is None else [score_map.map]
    images = [backdrop(plane, _score_image(scores, threshold)) for scores in maps]
    return figure(traces, *plane_axes(plane), HEIGHT, images=images, hovermode="closest")


def _score_image(scores: Floats, threshold: float) -> str:
    """Bands that deepen from the threshold, which is outlined, down to the lowest score."""
    fine = zoom(scores, ZOOM, order=1, mode="nearest", grid_mode=True)
    depth = (threshold - fine) / max(threshold - scores.min(), 1e-9)
    shades = np.ceil(BANDS * depth).clip(0, BANDS)
    shades[borders(shades > 0)] = BANDS + 1
    opacities = [0, *np.linspace(28, 150, BANDS).astype(int), 255]
    return tinted_image(shades, palette.class_colour(0), opacities)


def digits_figure(result: Denoised, ensemble: str, only_errors: bool) -> Figure:
    """A strip of the example digits for each stage, with its error."""
    stages = (
        ("Clean", result.clean, palette.MEMBER),
        ("Noisy", result.noisy, palette.MEMBER),
        ("One model", result.single, palette.SINGLE),
        (ensemble, result.bagged, palette.ENSEMBLE),
    )
    strips, labels = [], []
    for row, (name, images, colour) in enumerate(stages):
        shown = ERROR_GAIN * (images - result.clean) ** 2 if only_errors and row else images
        strip = placed_image(_strip(shown[result.examples], colour), (0, 1), (-row - 0.72, -row))
        strips.append(strip | {"sizing": "contain"})
        error = f": error {amount(result.errors(images).mean())}" if row else ""
        labels.append(
            annotation(f"<b>{name}</b>{error}", 0, -row, xanchor="left", yanchor="bottom")
        )
    x, y = hidden_axis(0, 1), hidden_axis(0.26 - len(stages), 0.26)
    return figure([], x, y, HEIGHT, images=strips, annotations=labels)


def _strip(images: Floats, colour: str) -> str:
    """Ink is opacity, so that it suits both themes."""
    shades = FAINTEST + images.clip(0, 1).reshape(-1, SIDE, SIDE) * (255 - FAINTEST)
    tiles = np.pad(shades.repeat(PIXEL, axis=1).repeat(PIXEL, axis=2), ((0, 0), (0, 0), (0, GAP)))
    return tinted_image(np.hstack(list(tiles))[::-1, :-GAP], colour, range(256))


def error_figure(result: Denoised) -> Figure:
    n_members = len(result.growth)
    sizes = np.arange(1, n_members + 1)
    mean = result.growth.mean(axis=1)
    margin = margin_of_mean(result.growth)
    ends = [0.5, n_members + 0.5]
    traces = [
        band(sizes, mean - margin, mean + margin, palette.ENSEMBLE),
        line(ends, [result.errors(result.noisy).mean()] * 2, "Noisy", palette.MEMBER, "dot"),
        line(ends, [result.errors(result.single).mean()] * 2, "One model", palette.SINGLE, "dash"),
        line(sizes, mean, "Ensemble", palette.ENSEMBLE, mode="lines+markers"),
    ]
    x = axis("Members", range=ends, showgrid=False, **({"dtick": 1} if n_members < 10 else {}))
    y = axis("Mean squared error", rangemode="tozero", hoverformat=".4f")
    return figure(traces, x, y, HEIGHT)
