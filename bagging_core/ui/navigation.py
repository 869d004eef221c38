"""The pages as a short course, and the frame around whichever one is open."""

from typing import NamedTuple

import streamlit as st

from bagging_core.errors import InputError
from bagging_core.ui import assets, exercises, settings, text, work
from bagging_core.ui.data_controls import DATA_SETTINGS
from bagging_core.ui.server import startup, visitors


class CoursePage(NamedTuple):
    # Its script in pages/. With hyphens for underscores, this is also its link.
    script: str
    title: str
    menu: str = ""
    # What the recap says of a lesson.
    point: str = ""
    is_optional: bool = False

    @property
    def label(self) -> str:
        number = f"{LESSONS.index(self) + 1} · " if self in LESSONS else ""
        return number + self.title + " (optional)" * self.is_optional


MENU = "Lessons"
LESSONS = (
    CoursePage(
        "bags",
        "Bags",
        MENU,
        "A **bag** repeats some rows and leaves out about a third, which then test its model.",
    ),
    CoursePage(
        "averaging",
        "Why averaging works",
        MENU,
        "Errors cancel in an average, the more so the more **independent** they are.",
    ),
    CoursePage(
        "bias_variance",
        "Bias and variance",
        MENU,
        "Bagging lowers **variance**. It hardly changes **bias**, and cannot touch **noise**.",
    ),
    CoursePage(
        "learners",
        "Which learners gain",
        MENU,
        "**Unstable** models such as trees gain the most. A straight line gains next to nothing.",
    ),
    CoursePage(
        "forests",
        "Random forests",
        MENU,
        "A **random forest** hides some features from each split, so its trees differ more.",
    ),
    CoursePage(
        "subspaces",
        "Subspaces",
        MENU,
        "Among thousands of **features**, it can pay to give each member only a few.",
        is_optional=True,
    ),
    CoursePage(
        "boosting",
        "Bagging and boosting",
        MENU,
        "**Boosting** mends models that are too simple, but wrong labels can mislead it.",
        is_optional=True,
    ),
    CoursePage(
        "compare",
        "Compare",
        MENU,
        "No ensemble wins on all data, so test them on yours by **cross-validation**.",
        is_optional=True,
    ),
    CoursePage(
        "beyond_labels",
        "Beyond labels",
        MENU,
        "Bagging also helps where nothing is predicted: in finding odd rows, and cleaning images.",
        is_optional=True,
    ),
)
PLAYGROUND, YOUR_DATA = CoursePage("playground", "Playground"), CoursePage("your_data", "Your data")
START, RECAP = CoursePage("start", "Start here"), CoursePage("recap", "Recap", MENU)
# The pages that have controls and charts.
COURSE = (PLAYGROUND, *LESSONS, YOUR_DATA)
PAGES = (START, PLAYGROUND, *LESSONS, RECAP, YOUR_DATA)


def show_current_page() -> None:
    st.set_page_config(page_icon=assets.ICON, layout="wide")
    pages: list[st.Page] = []
    menus: dict[str, list[st.Page]] = {}
    for stop in PAGES:
        script, link = f"pages/{stop.script}.py", stop.script.replace("_", "-")
        pages.append(st.Page(script, title=stop.label, url_path=link, default=stop == PLAYGROUND))
        menus.setdefault(stop.menu, []).append(pages[-1])
    current = st.navigation(menus, position="top")
    place = pages.index(current)
    st.set_page_config(page_title=f"{PAGES[place].title} · Bagging Lab")
    st.logo(assets.LOGO, size="large")
    st.html(f"<style>{assets.read('page.css')}{_place_in_course(PAGES[place])}</style>")
    overlay = st.container(key="overlay")
    with overlay:
        visitors.link_to_tab()
    work.begin_run(overlay.empty())
    exercises.note_page(current.url_path)
    # Only the data follows a visitor between the lessons and a real analysis.
    settings.enter_area("analysis" if PAGES[place] == YOUR_DATA else "lessons", DATA_SETTINGS)
    try:
        with st.container(key="page"):
            _wait_for_engine()
            _run(current)
            _link_onwards(pages, place + 1)
        with overlay:
            settings.show_in_link(current.url_path)
        work.finish_run()
    except InputError as error:
        text.problem(str(error))


def _place_in_course(stop: CoursePage) -> str:
    """A style that page.css writes after a lesson's title."""
    if stop not in LESSONS:
        return ""
    words = f"Lesson {LESSONS.index(stop) + 1} of {len(LESSONS)}" + ", optional" * stop.is_optional
    return f':root {{ --place-in-course: "{words}"; }}'


def _link_onwards(pages: list[st.Page], place: int) -> None:
    if place < len(pages):
        with st.container(horizontal=True):
            label = f"Next: {pages[place].title}"
            st.page_link(pages[place], label=label, icon=":material/arrow_forward:")
            if PAGES[place].is_optional:
                st.page_link(pages[PAGES.index(RECAP)], label="Skip to the recap")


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
