"""Bagging against its variants and its rivals, on the same folds."""

import streamlit as st

from bagging_core.learners.catalogue import LEARNERS, learners_for
from bagging_core.modelling.recipe import Recipe
from bagging_core.ui import controls
from bagging_core.ui.compare.bag_size import show_bag_size
from bagging_core.ui.compare.standings import show_standings
from bagging_core.ui.data_controls import choose_data
from bagging_core.ui.ensemble_controls import MAX_MEMBERS

EXPERIMENTS = {"methods": "All methods", "bag": "Bagging against pasting"}

st.title("Which ensemble suits this data best?")
data = choose_data("friedman-1")
with st.sidebar:
    labels = {key: learner.label for key, learner in learners_for(data.task).items()}
    learner = controls.choice(
        "learner", "Learner", labels, "tree", "The forest and boosting always use trees."
    )
    knob = LEARNERS[learner].knob
    complexity = controls.notches(
        f"{learner}-complexity", knob.label, knob.values, knob.default, knob.help, knob.describe
    )
    members = controls.slider(
        "members",
        "Members",
        1,
        MAX_MEMBERS,
        Recipe().members,
        "The size of every ensemble but the boosted ones.",
    )
bagging = Recipe(learner, None if complexity == knob.default else complexity, members)

experiment = controls.choice("contest", "Experiment", EXPERIMENTS, "methods", style="bare buttons")
if experiment == "methods":
    show_standings(data, bagging)
else:
    show_bag_size(data, bagging)
