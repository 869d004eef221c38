"""Anomaly scores over the plane, with the oddest rows ringed."""

import numpy as np
from scipy.ndimage import zoom

from bagging_core.arrays import Floats, Ints
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, Trace, dots, figure
from bagging_core.charts.images import palette_image
from bagging_core.charts.plane import HEIGHT, backdrop, drawn_rows, plane_axes
from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.beyond_labels.anomalies import KINDS, ScoreMap, oddest
from bagging_core.modelling.plane import Plane, positions

ZOOM = 5
BANDS = 6


def score_figure(data: Dataset, plane: Plane, score_map: ScoreMap, count: int) -> Figure:
    """The map is shaded where a new row would not be among the `count` oddest."""
    flagged, points = oddest(score_map.scores, count), positions(data)

    def marks(rows: Ints, name: str, marker: dict[str, object]) -> Trace:
        return dots(
            *(points[rows, 0], points[rows, 1], name, marker),
            customdata=score_map.scores[rows],
            hovertemplate="Score %{customdata:.2f}",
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
    image = _score_image(
        score_map.map, score_map.scores[oddest(score_map.scores, count + 1)[-2:]].mean()
    )
    return figure(
        traces, *plane_axes(plane), HEIGHT, images=[backdrop(plane, image)], hovermode="closest"
    )


def _score_image(scores: Floats, threshold: float) -> str:
    """Bands that deepen from the threshold, which is outlined, down to the lowest score."""
    fine = zoom(scores, ZOOM, order=1, mode="nearest", grid_mode=True)
    depth = (threshold - fine) / max(threshold - scores.min(), 1e-9)
    shades = np.ceil(BANDS * depth).clip(0, BANDS)
    inside = shades > 0
    shades[1:][inside[1:] != inside[:-1]] = BANDS + 1
    shades[:, 1:][inside[:, 1:] != inside[:, :-1]] = BANDS + 1
    opacities = [0, *np.linspace(28, 150, BANDS).astype(int), 255]
    colours = [(*palette.channels(palette.class_colour(0)), opacity) for opacity in opacities]
    return palette_image(shades, np.array(colours, np.uint8).tobytes())
