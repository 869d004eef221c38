"""Breiman's experiment, run live beside his published figures."""

import streamlit as st

from bagging_core.lessons.learners import breiman
from bagging_core.lessons.learners.figures.gains import rerun_figure
from bagging_core.ui import controls, plots, text, work
from bagging_core.wording import ERROR_NAMES

FIRST_REPEATS = 3
_METHOD = """
Each repeat draws new rows: 300 to train on and 1,500 to test on for waveform, and 200 and 1,000
for Friedman 1 to 3. The single tree is grown in full and then pruned by cost and complexity, as
far as 10-fold cross-validation advises. The ensembles are of unpruned trees: 50 that vote on
waveform's class, and 25 whose numbers are averaged. The paper gives the mean of 100 repeats.

The paper is Leo Breiman's "Bagging Predictors" (1996). All four problems are in the list of data
on the other pages.
"""


def show_breiman() -> None:
    with st.sidebar:
        repeats = controls.notches(
            "repeats",
            "Repeats",
            (5, 10, 25, 50, breiman.REPEATS),
            25,
            f"How many new samples each figure is the mean of. Breiman took {breiman.REPEATS}.",
        )
    run = st.session_state.get("breiman run", 0)
    final = work.when_ready("Running the experiment", breiman.rerun_all, repeats, run)
    reruns = final or work.compute("Running", breiman.rerun_all, FIRST_REPEATS, run)
    text.finding(
        breiman.reading(final)
        if final
        else f"A first look, from {FIRST_REPEATS} repeats. "
        + work.outlook(f"All {repeats} follow.")
    )
    panels = st.grid(4, min_column_width=220)
    for (source, problem), ours in zip(breiman.PROBLEMS.items(), reruns, strict=True):
        with panels, st.container(gap=None):
            st.subheader(ours.name, anchor=False)
            text.note(ERROR_NAMES[ours.task])
            plots.show(rerun_figure(problem.published, ours), source, f"The errors on {ours.name}")
    st.button(
        "Run it again on new samples",
        type="primary",
        on_click=st.session_state.update,
        args=({"breiman run": run + 1},),
    )
    text.note(f"Whiskers are 95% intervals over our repeats. {breiman.PROVENANCE}")
    text.method("How this is measured", _METHOD)
