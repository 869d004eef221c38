"""The parts of the Bags page."""

import streamlit as st

from bagging_core.charts.base import Figure
from bagging_core.charts.images import map_image
from bagging_core.lessons.bags import figures, study
from bagging_core.lessons.rows import Projection
from bagging_core.models.maps import SMALL, map_of
from bagging_core.models.memory import (
    map_bytes,
)
from bagging_core.models.plane import positions
from bagging_core.ui import controls, plots, text, work

_PAIRS = 20_000
_WAYS = {"bagging": "With replacement", "pasting": "Without replacement"}


def show_drawings(drawings: tuple[study.Drawing, study.Drawing], projection: Projection) -> None:
    text.finding(study.read_bags(*drawings))
    for column, (way, title), drawing in zip(
        st.columns(2, gap="large"), _WAYS.items(), drawings, strict=True
    ):
        with column, st.container(gap="xxsmall"):
            st.subheader(f"{title}: {way}", anchor=False)
            plots.show(
                work.remember(
                    _picture, drawing, projection, nbytes=map_bytes(projection.training) // 2
                ),
                way,
                f"Bags drawn {title.lower()}",
            )
            text.note(study.read_vote(drawing, projection))
    with st.container():
        if figures.fits_as_balls(drawings[0]):
            text.note(
                f"Each ball is a training row, with its {projection.plane.target} below it. A "
                "ringed ball is a repeat. The dot in each model is the test row that they all "
                "vote on."
            )


def show_coverage(bagging: study.Drawing, seed: int) -> None:
    n_balls, size = bagging.counts.shape[1], bagging.draws.shape[1]
    text.reading(study.read_coverage(bagging))
    by_size = work.remember(study.coverage_by_size, n_balls, max(size, 3 * n_balls), seed)
    by_rows = work.remember(study.coverage_by_rows, seed)
    plots.side_by_side(
        (figures.coverage_by_size_figure(by_size), "by-size", "Coverage by bag size"),
        (figures.coverage_by_rows_figure(by_rows), "by-rows", "Coverage by table size"),
    )
    text.note(
        f"Each dot is the mean of {study.SIMULATED_BAGS} bags, with their standard deviation. The "
        "line is 1 − (1 − 1/rows) to the power of the draws."
    )


def show_potatoes(seed: int) -> None:
    left, right = st.columns([1, 3], gap="medium", vertical_alignment="center")
    with left:
        help = f"They hold {study.SMALLEST_SACK} potatoes, one more, and so on."
        n_sacks = controls.slider("sacks", "Sacks", 2, 10, 7, help)
    grids = [study.all_pairs(n_sacks, replace) for replace in (True, False)]
    curves = [work.remember(study.covariances, n_sacks, way, _PAIRS, seed) for way in (True, False)]
    with right:
        text.reading(study.read_potatoes(grids[0], grids[1], curves[1]))
    for column, (way, title), grid in zip(
        st.columns(2, gap="large"), _WAYS.items(), grids, strict=True
    ):
        with column:
            st.subheader(f"{title}: {len(grid.pairs)} pairs", anchor=False)
            plots.show(figures.pairs_figure(grid), f"pairs-{way}", f"All pairs {title.lower()}")
    text.note(
        "Each cell is one possible pair: positive if both sacks are heavier than average or both "
        "lighter, and negative if they differ. The covariance is the mean of the cells. Below, the "
        "more sacks there are, the less it matters whether one is put back. Lines are exact, and "
        "dots are simulated, with 95% intervals."
    )
    plots.show(
        figures.covariances_figure(*curves), "fading", "The covariance by the population's size"
    )


def _picture(drawing: study.Drawing, projection: Projection) -> Figure:
    if not figures.fits_as_balls(drawing):
        return figures.counts_figure(drawing)
    model, plane = drawing.model, projection.plane
    maps = [map_of(model, plane, SMALL, range(k, k + 1)) for k in range(model.recipe.members)]
    question = positions(projection.test)[drawing.question]
    return figures.balls_figure(drawing, [map_image(outputs, plane, question) for outputs in maps])
