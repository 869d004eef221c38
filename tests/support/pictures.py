"""What a part of the drawn page looks like."""

import io

import numpy as np
from PIL import Image

from bagging_core.charts.palette import channels


def pixels_like(picture, colour):
    """How many pixels are near this colour, in a locator's screenshot or in a PNG's bytes."""
    png = picture if isinstance(picture, bytes) else picture.screenshot()
    pixels = np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), int)
    return int((np.abs(pixels - channels(colour)).max(axis=2) < 30).sum())
