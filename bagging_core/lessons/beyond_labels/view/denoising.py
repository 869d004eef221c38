"""Noisy digits, cleaned by one model and by a bagged ensemble."""

import streamlit as st

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.datasets.catalogue import SOURCES
from bagging_core.lessons.beyond_labels import denoising
from bagging_core.lessons.beyond_labels.denoising import TRAINING_IMAGES
from bagging_core.lessons.beyond_labels.figures import (
    digit_strip,
    error_figure,
    strip_shape,
)
from bagging_core.ui import controls, plots, text, work

# A pixel that is off by a half shows as full ink.
ERROR_GAIN = 4
_METHOD = f"""
Kernel PCA finds the {denoising.COMPONENTS} main curved directions along which {TRAINING_IMAGES}
noisy images vary. It never sees a clean image or a label. A new image is projected on those
directions, which drops much of its noise, and is then mapped back to pixels. The result is called
its *pre-image*.

The way back is learned from noisy images too, so it is unstable: other training images give another
pre-image. Each member fits its own kernel PCA on a bag, and the ensemble takes the mean of their
pre-images, pixel by pixel.

Errors are against the clean images, with pixels from 0 to 1. The band is a 95% interval over the
images. The kernel is Gaussian with gamma {denoising.GAMMA}, and the way back is a kernel ridge
regression with alpha {denoising.ALPHA}.
"""


def show_digits() -> None:
    with st.sidebar:
        noise = controls.slider(
            "pixel-noise",
            "Noise",
            0.0,
            0.6,
            0.25,
            "The standard deviation of what is added to each pixel. Full ink is 1.",
            0.05,
        )
        members = controls.slider(
            "denoisers", "Members", 1, 50, 20, "How many models are fitted, each on its own bag."
        )
        bag = controls.slider(
            "bag-images",
            "Images in each bag",
            100,
            TRAINING_IMAGES,
            TRAINING_IMAGES,
            "How many of the training images each member draws, with replacement.",
            50,
            f"%d of {TRAINING_IMAGES}",
        )
        seed = controls.number(
            "image-seed", "Image seed", 0, 999_999, 0, "Another seed draws other images and noise."
        )
        text.note(f"Digits by {SOURCES['digits'].credit}.")
    result = work.compute("Denoising", denoising.denoise, noise, members, bag, seed)
    text.finding(denoising.reading(result))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        strips = st.container()
        only_errors = controls.toggle(
            "only-errors",
            "Show only the errors",
            False,
            "Each pixel's squared error, in place of its ink.",
        )
    with strips:
        _strip("Clean", "", result.clean[result.examples], "inherit")
        for name, images, colour in (
            ("Noisy", result.noisy, "inherit"),
            ("One model", result.single, palette.SINGLE),
            (f"Ensemble of {members}", result.bagged, palette.ENSEMBLE),
        ):
            shown = ERROR_GAIN * (images - result.clean) ** 2 if only_errors else images
            error = f"error {result.errors(images).mean():.3f}"
            _strip(name, error, shown[result.examples], colour)
    with right:
        plots.show(error_figure(result), "denoising", "The error against the number of members")
    text.method("The method", _METHOD)


def _strip(name: str, remark: str, images: Floats, colour: str) -> None:
    """Not a chart, whose height would stay the same as the pictures shrink with the page."""
    # As a mask over the text colour, the ink suits both themes.
    ink = f"background: currentColor; mask: url({digit_strip(images)}) 0 0 / 100% 100%"
    st.html(
        f'<div style="display: flex; justify-content: space-between">'
        f'<b style="color: {colour}">{name}</b><span>{remark}</span></div>'
        f'<div role="img" aria-label="The digits: {name}" '
        f'style="aspect-ratio: {strip_shape(len(images))}; {ink}"></div>'
    )
