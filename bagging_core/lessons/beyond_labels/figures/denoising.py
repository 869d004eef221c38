"""Digits as strips of pictures, and their error as members join."""

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.base import Figure, axis, band, figure, line
from bagging_core.charts.images import palette_image
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.beyond_labels.denoising import SIDE, Denoised

PIXEL = 10
GAP = 9
# A blank pixel keeps this much of the colour, so that each picture shows as a tile.
FAINTEST = 12


def digit_strip(images: Floats) -> str:
    """A data URL of the images side by side. Ink is opacity, so that it can mask any colour."""
    shades = FAINTEST + images.clip(0, 1).reshape(-1, SIDE, SIDE) * (255 - FAINTEST)
    tiles = np.pad(shades.repeat(PIXEL, axis=1).repeat(PIXEL, axis=2), ((0, 0), (0, 0), (0, GAP)))
    colours = [(0, 0, 0, opacity) for opacity in range(256)]
    return palette_image(np.hstack(list(tiles))[::-1, :-GAP], np.array(colours, np.uint8).tobytes())


def strip_shape(n_images: int) -> float:
    """A strip's width over its height."""
    return n_images + (n_images - 1) * GAP / (SIDE * PIXEL)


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
    return figure(traces, x, y, 400)
