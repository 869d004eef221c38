"""The page's two experiments: instability against gain, and Breiman's, run live."""

import streamlit as st

from bagging_core.charts import palette
from bagging_core.charts.base import Figure
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.lessons.learners import breiman, exercises
from bagging_core.lessons.learners.figures import gains_figure, refits_figure, rerun_figure
from bagging_core.lessons.learners.gains import MIN_ROUNDS, Gains, measure_gains, reading, refits
from bagging_core.lessons.rows import narrowed
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.models.screening import telling_features
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data
from bagging_core.ui.exercises import ask
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.wording import ERROR_NAMES

# Past this many training sets × members × cells, a rough picture of this size comes first.
QUICK_CELLS = 2_000_000
FIRST_ROUNDS, FIRST_MEMBERS = MIN_ROUNDS, 5
_GAINS_METHOD = """
Every learner meets the same training sets: fresh samples where the data is generated, and
bootstrap resamples of the training rows where it is not. On each set it is fitted alone, and on
half of them also as a bagged ensemble, at its default setting. All are tested on unseen rows.

**Instability** compares single models from two different training sets. For classes it is the share
of test rows on which they disagree. For numbers it is the root mean square gap between their
answers, divided by the target's standard deviation.

**Gain** is the fall in the error rate or in the mean squared error, as a share of the larger of the
two errors. The whiskers are 95% jackknife intervals, over both the training sets and the test rows.

*Subset* is a linear regression on three features, picked one at a time, so it appears only where
the target is a number. It is unstable when several features are about equally useful. Nearest
neighbours can differ much between fresh samples and still gain little, because bags of one sample
mostly hold the same neighbours.
"""

FIRST_REPEATS = 3
_BREIMAN_METHOD = """
Each repeat draws new rows: 300 to train on and 1,500 to test on for waveform, and 200 and 1,000
for Friedman 1 to 3. The single tree is grown in full and then pruned by cost and complexity, as
far as 10-fold cross-validation advises. The ensembles are of unpruned trees: 50 that vote on
waveform's class, and 25 whose numbers are averaged. The paper gives the mean of 100 repeats.

The paper is Leo Breiman's "Bagging Predictors" (1996). All four problems are in the list of data
on the other pages.
"""


def show_gains() -> None:
    whole = choose_data("friedman-1")
    data = work.remember(narrowed, whole, nbytes=copy_bytes(whole))
    with st.sidebar:
        rounds = controls.slider(
            "resamples", "Training sets", FIRST_ROUNDS, 50, 10, "More sets give shorter whiskers."
        )
        members = controls.notches(
            "gain-members", "Members", (2, 5, 10, 20, 50, 100), 20, "The size of each ensemble."
        )
    run = work.compute if rounds * members * data.X.size <= QUICK_CELLS else work.when_ready
    final = run(
        "Training every learner", measure_gains, data, rounds, members, nbytes=copy_bytes(data)
    )
    gains = final or work.compute(
        "Training",
        measure_gains,
        data,
        FIRST_ROUNDS,
        min(members, FIRST_MEMBERS),
        nbytes=copy_bytes(data),
    )
    text.finding(
        reading(final.learners)
        if final
        else f"A first look, from {gains.rounds} training sets and ensembles of {gains.members}. "
        + work.outlook("The full experiment follows.")
    )
    left, right = st.columns(2, gap="large")
    with left:
        with _title_row():
            st.subheader("Instability against gain", anchor=False)
        plots.show(gains_figure(gains), "gains", "Each learner's gain against its instability")
        text.note(
            f"From {gains.rounds} training sets of about {gains.training.n_rows:,} rows, tested on "
            f"{gains.n_test_rows:,} others. Violet marks a gain too large to be luck."
            + f" Only {len(data.features):,} features are used, picked at random."
            * (data.key != whole.key)
        )
    with right:
        _show_refits(data, gains)
    ask(exercises.MOST_GAIN, final)
    ask(exercises.BEST_IN_THE_END, final)
    text.method("How this is measured", _GAINS_METHOD)


def _show_refits(data: Dataset, gains: Gains) -> None:
    with _title_row():
        st.subheader("How the fits vary", anchor=False)
        options = {False: "Alone", True: "Bagged"}
        bagged = controls.choice("steadied", "Models shown", options, False, style="bare buttons")
    with st.sidebar:
        features = choose_axes(data) if data.classes else _choose_feature(data)
    figure = work.compute("Drawing the fits", _refits_figure, gains, features, bagged)
    plots.show(figure, "refits", "Each learner's fits on several training sets")
    held = " The other features are held at typical values." * (len(data.features) > len(features))
    text.note(
        f"Each line is the {'boundary' if data.classes else 'fit'} from one training set.{held}"
    )


def _title_row() -> DeltaGenerator:
    """Of one height with or without buttons in it, so that the two pictures line up."""
    return st.container(height=44, border=False, horizontal=True, vertical_alignment="center")


def _choose_feature(data: Dataset) -> tuple[int]:
    settings.forget_on_change("refitted features", data.features, "along")
    if len(data.features) == 1:
        return (0,)
    names = {place: feature.name for place, feature in enumerate(data.features)}
    return (controls.choice("along", "Across", names, work.remember(telling_features, data)[0]),)


def _refits_figure(
    gains: Gains, features: tuple[int, ...], bagged: bool, progress: Progress
) -> Figure:
    colour = palette.ENSEMBLE if bagged else palette.SINGLE
    return refits_figure(refits(gains, features, bagged, progress), colour)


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
    text.method("How this is measured", _BREIMAN_METHOD)
