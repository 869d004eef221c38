"""Noisy digits, cleaned by one model and by a bagged ensemble."""

import streamlit as st

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts.denoising import digit_strip, error_figure
from bagging_core.datasets.catalogue import SOURCES
from bagging_core.studies import denoising
from bagging_core.studies.denoising import TRAINING_IMAGES, Denoised
from bagging_core.ui import controls, plots, text, work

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
    left, right = st.columns([5, 3], gap="large")
    with left:
        _strip(result, "Clean", result.clean, palette.MEMBER)
        _strip(result, "Noisy", result.noisy, palette.MEMBER)
        _strip(result, "One model", result.single, palette.SINGLE)
        _strip(result, f"Ensemble of {members}", result.bagged, palette.ENSEMBLE)
    with right:
        plots.show(error_figure(result), "denoising", "The error against the number of members")
    with st.expander("The method"):
        st.markdown(_METHOD)


def _strip(result: Denoised, name: str, images: Floats, colour: str) -> None:
    """Not a chart, whose height would stay the same as the pictures shrink with the page."""
    error = "" if images is result.clean else f"error {result.errors(images).mean():.3f}"
    st.html(
        f'<figure style="margin: 0"><figcaption style="display: flex; '
        f'justify-content: space-between"><b>{name}</b><span>{error}</span></figcaption>'
        f'<img alt="The digits 0 to 9: {name}" style="display: block; width: 100%" '
        f'src="{digit_strip(images[result.examples], colour)}"></figure>'
    )
