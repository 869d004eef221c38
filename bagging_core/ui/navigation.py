"""The pages as a short course, and the frame around whichever one is open."""

from typing import NamedTuple

import streamlit as st

from bagging_core.errors import InputError
from bagging_core.ui import assets, exercises, settings, text, work
from bagging_core.ui.server import startup, visitors


class CoursePage(NamedTuple):
    # Its script in pages/. With hyphens for underscores, this is also its link.
    script: str
    title: str
    menu: str = ""


WHY, BEYOND = "Why it works", "Rivals and variants"
COURSE = (
    CoursePage("playground", "Playground"),
    CoursePage("bags", "Bags", WHY),
    CoursePage("averaging", "Why averaging works", WHY),
    CoursePage("bias_variance", "Bias and variance", WHY),
    CoursePage("learners", "Which learners gain", WHY),
    CoursePage("forests", "Random forests", BEYOND),
    CoursePage("subspaces", "Subspaces", BEYOND),
    CoursePage("boosting", "Bagging and boosting", BEYOND),
    CoursePage("compare", "Compare", BEYOND),
    CoursePage("beyond_labels", "Beyond labels", BEYOND),
    CoursePage("your_data", "Your data"),
)


def show_current_page() -> None:
    st.set_page_config(page_icon=assets.ICON, layout="wide")
    pages: list[st.Page] = []
    menus: dict[str, list[st.Page]] = {}
    for script, title, menu in COURSE:
        link = script.replace("_", "-")
        pages.append(st.Page(f"pages/{script}.py", title=title, url_path=link, default=not pages))
        menus.setdefault(menu, []).append(pages[-1])
    current = st.navigation(menus, position="top")
    st.set_page_config(page_title=f"{current.title} · Bagging Lab")
    st.logo(assets.LOGO, size="large")
    st.html(f"<style>{assets.read('page.css')}</style>")
    overlay = st.container(key="overlay")
    with overlay:
        visitors.link_to_tab()
    work.begin_run(overlay.empty())
    exercises.note_page(current.url_path)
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
        if not startup.engine_ready().done():
            with st.spinner("Loading the engine. The first start compiles it, in under a minute."):
                startup.engine_ready().result()


def _run(page: st.Page) -> None:
    try:
        page.run()
    except work.PageEnded:
        pass
    except InputError as error:
        text.problem(str(error))
