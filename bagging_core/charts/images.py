"""Maps as small PNG files. A browser draws them several times as fast as a heatmap."""

import base64
import io
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.charts.palette import CLASSES, ENSEMBLE, INK, MEMBER, NUMBERS, PAPER, channels
from bagging_core.models.plane import Plane

# The palette holds this many strengths of each class, and then the boundary's colour.
STRENGTHS = 24
BOUNDARY = STRENGTHS * len(CLASSES)
# Maps smaller than this are too coarse to outline.
OUTLINED_SIZE = 150
CURVE_PIXELS = 160


def map_image(outputs: Floats, plane: Plane, marked: Floats | None = None) -> str:
    """A data URL. Colours are translucent, so that one picture serves both themes."""
    image = _picture(outputs, plane)
    if marked is not None and not np.isnan(marked).any():
        (left, right), (bottom, top) = plane.x_range, plane.y_range
        x, y = (marked[0] - left) / (right - left), (top - marked[1]) / (top - bottom)
        image, size = image.convert("RGBA"), image.width
        ImageDraw.Draw(image).circle((x * size, y * size), size / 13, INK, PAPER, size // 40)
    return _data_url(image)


def highlight_image(mask: Array) -> str:
    return palette_image(mask, [(0, 0, 0, 0), (*channels(ENSEMBLE), 220)])


def palette_image(shades: Array, rgba: Any) -> str:
    """`shades`, with the bottom row first, index the colours in `rgba`."""
    return _data_url(_indexed(shades, rgba))


def tinted_image(shades: Array, colour: str, opacities: Any) -> str:
    """In one colour, whose `opacities`, from 0 to 255, the `shades` index."""
    return palette_image(shades, [(*channels(colour), opacity) for opacity in opacities])


def borders(labels: Array) -> Bools:
    """The pixels of one or more pictures that differ from the one below or to the left."""
    is_border = np.zeros(labels.shape, np.bool_)
    is_border[..., 1:, :] = labels[..., 1:, :] != labels[..., :-1, :]
    is_border[..., 1:] |= labels[..., 1:] != labels[..., :-1]
    return is_border


def _picture(outputs: Floats, plane: Plane) -> Image.Image:
    if plane.is_curve:
        return _curve_image(outputs[:, 0], plane)
    if plane.classes is None:
        low, high = plane.target_range
        shades = ((outputs[:, :, 0] - low) * (255 / (high - low))).clip(0, 255)
        return _indexed(shades, _number_palette())
    winner = np.zeros(outputs.shape[:2], np.int16)
    first, second = np.zeros(winner.shape), np.zeros(winner.shape)
    for label in range(outputs.shape[2]):
        share = np.ascontiguousarray(outputs[:, :, label])
        np.putmask(winner, share > first, label)
        np.maximum(second, np.minimum(share, first), out=second)
        np.maximum(first, share, out=first)
    strength = ((first - second) * (STRENGTHS - 0.01)).astype(np.int16)
    shades = winner % len(CLASSES) * STRENGTHS + strength
    if len(winner) >= OUTLINED_SIZE:
        shades[borders(winner)] = BOUNDARY
    return _indexed(shades, _class_palette())


def _indexed(shades: Array, rgba: Any) -> Image.Image:
    image = Image.fromarray(shades[::-1].astype(np.uint8))
    image.putpalette(np.asarray(rgba).astype(np.uint8).tobytes(), "RGBA")
    return image


@cache
def _class_palette() -> Array:
    opacities = np.linspace(6, 84, STRENGTHS).astype(int)
    colours = [(*channels(colour), opacity) for colour in CLASSES for opacity in opacities]
    return np.array([*colours, (104, 108, 128, 255)])


@cache
def _number_palette() -> Array:
    stops = np.array([(*channels(colour), 105) for colour in NUMBERS])
    places = np.linspace(0, len(stops) - 1, 256)
    blended = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(blended)


def _curve_image(values: Floats, plane: Plane) -> Image.Image:
    bottom, top = plane.y_range
    heights = ((top - values) / (top - bottom)).clip(-1, 2)
    points = CURVE_PIXELS * np.column_stack([np.linspace(0, 1, len(values)), heights])
    image = Image.new("RGBA", (CURVE_PIXELS, CURVE_PIXELS))
    ImageDraw.Draw(image).line(points.ravel().tolist(), MEMBER, width=3)
    return image


def _data_url(image: Image.Image) -> str:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=1)
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
