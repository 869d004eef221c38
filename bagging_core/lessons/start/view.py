"""The story's player. The browser gets every step at once, so a step needs no server."""

from typing import Any

import streamlit as st

from bagging_core.charts import palette
from bagging_core.lessons.start import figures
from bagging_core.lessons.start.steps import story
from bagging_core.ui import assets, glossary, work

_player = st.components.v2.component(
    "story",
    html=assets.read("story.html"),
    js=assets.read("story.js"),
    css=assets.read("story.css"),
    # The terms take their style from the page.
    isolate_styles=False,
)


def show_story() -> None:
    if _player(key="story", data=work.remember(_script), on_end_change=lambda: None).end:
        st.switch_page("pages/playground.py")


def _script() -> dict[str, Any]:
    steps = [
        step._asdict()
        | {"words": glossary.defined(step.words), "shares": step.shares.round(2).ravel().tolist()}
        for step in story()
    ]
    colours = {"pass": palette.CLASSES[0], "fail": palette.CLASSES[1], "ensemble": palette.ENSEMBLE}
    return {"steps": steps, "frame": figures.frame(), "colours": colours}
