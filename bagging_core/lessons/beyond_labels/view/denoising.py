"""Noisy digits, cleaned by one model and by a bagged ensemble."""

import streamlit as st

from bagging_core.datasets.catalogue import SOURCES
from bagging_core.lessons.beyond_labels import denoising, exercises
from bagging_core.lessons.beyond_labels.denoising import TRAINING_IMAGES
from bagging_core.lessons.beyond_labels.figures import digits_figure, error_figure
from bagging_core.lessons.readings import ensemble_name
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.exercises import ask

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
    text.idea(
        """A **denoiser** learns from noisy images what digits usually look like, and pulls a new
        image towards that. What it learns depends on the luck of its images, just as a tree does.
        So the mean of several denoisers, each on its own bag, is cleaner."""
    )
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
        only_errors = controls.toggle(
            "only-errors", "Show only the errors", False, "Each pixel's squared error, as ink."
        )
        text.note(f"Digits by {SOURCES['digits'].credit}.")
    result = work.compute("Denoising", denoising.denoise, noise, members, bag, seed)
    text.finding(denoising.reading(result))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        digits = digits_figure(result, ensemble_name(members, "model"), only_errors)
        plots.show(digits, "digits", "Noisy digits, cleaned by one model and by the ensemble")
    with right:
        plots.show(error_figure(result), "denoising", "The error against the number of members")
    ask(exercises.ONE_MEMBER, result)
    text.method("The method", _METHOD)
