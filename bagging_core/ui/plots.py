"""Charts and galleries in the browser. Unlike `st.plotly_chart`, they keep zoom and tell clicks."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import streamlit as st
from plotly.io.json import to_json_plotly

from bagging_core.charts.base import Figure
from bagging_core.charts.palette import INK, PAPER
from bagging_core.datasets.dataset import Dataset
from bagging_core.ui import assets
from bagging_core.ui.server.startup import PLOTLY_SCRIPT

DRAWING_SECONDS = 0.09
PLAYER_HEIGHT = 36

# Plotly puts its styles in the document's head, which a shadow root would not see.
_chart = st.components.v2.component(
    "chart", js=assets.CHART_SCRIPT, css=assets.read("chart.css"), isolate_styles=False
)
_gallery = st.components.v2.component(
    "gallery", js=assets.read("gallery.js"), css=assets.read("gallery.css")
)


class Click(NamedTuple):
    x: float
    y: float
    # The size of one screen pixel in the units of each axis.
    pixel_x: float
    pixel_y: float


def show(
    figure: Figure,
    key: str,
    description: str,
    on_click: Callable[[Click], None] | None = None,
    zoom: str | None = None,
    answer: str = "",
) -> None:
    """Draw a figure. One with frames gets a play button and a scrubber, and rests on its last.

    `description` is for screen readers, and the title when it is enlarged. Charts with the same
    `zoom` zoom together, and keep their zoom for as long as it stays the same. `on_click` runs
    before the page does. The enlarged chart hides the page, so it repeats the `answer` to a click.
    """
    name, key, is_animated = key, f"chart-{key}", bool(figure.get("frames"))
    height = figure["layout"]["height"] + PLAYER_HEIGHT * is_animated

    def clicked() -> None:
        click = st.session_state[key].get("click")
        if on_click is not None and click:
            on_click(Click(*map(float, click)))

    data = {
        "figure": to_json_plotly(figure),
        "height": height,
        "animated": is_animated,
        "name": name,
        "description": description,
        "answer": answer,
        "clickable": on_click is not None,
        "zoom": zoom,
        "script": PLOTLY_SCRIPT,
        "ink": INK,
        "paper": PAPER,
    }
    # With its height known beforehand, the page does not jump when the chart arrives.
    _chart(key=key, data=data, height=height, on_click_change=clicked)


def zoom_key(data: Dataset) -> str:
    """Zoom lasts for as long as the picture is of the same features of the same source."""
    return repr((data.name, [feature.name for feature in data.features]))


def side_by_side(*charts: tuple[Figure, str, str]) -> None:
    """Each chart is a figure, its key and its description."""
    for column, chart in zip(st.columns(len(charts), gap="medium"), charts, strict=True):
        with column:
            show(*chart)


def let_the_browser_draw() -> None:
    """A short pause. While more of the page keeps arriving, a browser puts off painting."""
    time.sleep(DRAWING_SECONDS)


def gallery(
    pictures: Mapping[int, tuple[str, str]], picked: int, key: str, on_pick: Callable[[int], Any]
) -> None:
    """Buttons that each show a picture (a data URL) and a caption."""

    def pick() -> None:
        number = st.session_state[key].get("pick")
        if number is not None:
            on_pick(int(number))

    tiles = [[number, *picture] for number, picture in pictures.items()]
    _gallery(key=key, data={"tiles": tiles, "picked": picked}, on_pick_change=pick)
