"""The ensemble as it grows."""

import streamlit as st

from bagging_core.charts.base import Figure
from bagging_core.evaluation.holdout import growing_sizes
from bagging_core.lessons.playground import readings
from bagging_core.lessons.playground.figures import error_curves, growing_map
from bagging_core.lessons.playground.view.models import View
from bagging_core.models.maps import growing_maps
from bagging_core.models.model import Fit
from bagging_core.models.plane import Plane
from bagging_core.ui import plots, text, work

FRAMES = 14


def show_growth(single: View, bagged: View) -> None:
    text.finding(readings.growth(bagged.scores))
    left, right = st.columns(2)
    with left:
        figure = error_curves(bagged.scores, single.scores, single.model.recipe.single_name)
        plots.show(figure, "errors", "Error against the number of members")
    with right:
        animation = work.remember(_animation, bagged.model, bagged.projection.plane)
        plots.show(animation, "growing", "The ensemble's predictions as members join")


def _animation(model: Fit, plane: Plane) -> Figure:
    sizes = growing_sizes(model.recipe.members, FRAMES)
    return growing_map(plane, sizes, growing_maps(model, plane, sizes))
