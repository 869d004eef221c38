"""What subspaces do for each learner, and at each size."""

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS
from bagging_core.lessons.subspaces import study
from bagging_core.lessons.subspaces.figures import learners_figure, sizes_figure
from bagging_core.ui import controls, plots, text, work


def show_learners(data: Dataset, members: int, size: int) -> None:
    contrasts = work.compute("Testing every learner", study.by_learner, data, members, size)
    text.finding(study.learners_reading(contrasts, size))
    plots.show(
        learners_figure(contrasts, data.task), "learners", "Each learner's gain from subspaces"
    )
    text.note(
        "Each gain is over one model that sees every feature, on the same folds. Lines are 95% "
        "intervals, and a dot is filled where its line does not reach zero."
    )


def show_sizes(data: Dataset, members: int, size: int) -> None:
    names = {key: LEARNERS[key].short_label for key in study.swept_learners(data)}
    with st.container():
        learner = controls.choice("swept", "Learner", names, DEFAULT_LEARNER, style="bare buttons")
    contrasts = work.compute("Testing every size", study.by_size, data, learner, members)
    text.finding(study.sizes_reading(contrasts, learner))
    plots.show(sizes_figure(contrasts, size, data.task), "sizes", "The gain by the subspaces' size")
