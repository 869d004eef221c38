"""The pages as a short course, and the frame around whichever one is open."""

from typing import NamedTuple

import streamlit as st

from bagging_core.errors import InputError
from bagging_core.ui import assets, server, settings, text, work


class Stop(NamedTuple):
    # Its script in pages/. With hyphens for underscores, this is also its link.
    script: str
    title: str
    menu: str = ""


WHY, BEYOND = "Why it works", "Rivals and variants"
COURSE = (
    Stop("playground", "Playground"),
    Stop("bags", "Bags", WHY),
    Stop("averaging", "Why averaging works", WHY),
    Stop("bias_variance", "Bias and variance", WHY),
    Stop("learners", "Which learners gain", WHY),
    Stop("compare", "Compare", BEYOND),
    Stop("boosting", "Bagging and boosting", BEYOND),
    Stop("subspaces", "Subspaces", BEYOND),
    Stop("beyond_labels", "Beyond labels", BEYOND),
    Stop("your_data", "Your data"),
)


def show_current_page() -> None:
    st.set_page_config(page_icon=assets.ICON, layout="wide")
    pages = [
        st.Page(
            f"pages/{stop.script}.py",
            title=stop.title,
            url_path=stop.script.replace("_", "-"),
            default=stop is COURSE[0],
        )
        for stop in COURSE
    ]
    menus: dict[str, list[st.Page]] = {}
    for stop, page in zip(COURSE, pages, strict=True):
        menus.setdefault(stop.menu, []).append(page)
    current = st.navigation(menus, position="top")
    st.set_page_config(page_title=f"{current.title} · Bagging Lab")
    st.logo(assets.LOGO, size="large")
    st.html(f"<style>{assets.read('page.css')}</style>")
    overlay = st.container(key="overlay")
    work.begin_run(overlay.empty())
    try:
        with st.container(key="page"):
            _wait_for_engine()
            _run(current)
            following = pages[pages.index(current) + 1 :]
            if following:
                label = f"Next: {following[0].title}"
                st.page_link(following[0], label=label, icon=":material/arrow_forward:")
        with overlay:
            settings.show_in_link(current.url_path)
        work.finish_run()
    except InputError as error:
        text.problem(str(error))


def _wait_for_engine() -> None:
    with st.empty():
        if not server.engine_ready().done():
            with st.spinner("Loading the engine. The first start compiles it, in under a minute."):
                server.engine_ready().result()


def _run(page: st.Page) -> None:
    try:
        page.run()
    except InputError as error:
        text.problem(str(error))
