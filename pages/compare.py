"""Bagging against its variants and boosting, on the same folds."""

import streamlit as st

from bagging_core.lessons.compare.view import show_bag_size, show_ranking
from bagging_core.models.recipe import Recipe
from bagging_core.ui import controls, text
from bagging_core.ui.data_controls import choose_scored_data
from bagging_core.ui.ensemble_controls import choose_complexity, choose_learner, choose_members

EXPERIMENTS = {"methods": "All methods", "bag": "Bagging against pasting"}

st.title("Which ensemble suits this data best?")
text.idea(
    """Ensembles differ in what each member gets to see, and no kind wins on all data.
    **Cross-validation** compares them fairly: each is tested on the same **folds**, parts of the
    table that are held out in turn."""
)
data = choose_scored_data("friedman-1")
with st.sidebar:
    learner = choose_learner(data, help="The forest and boosting always use trees.")
    complexity = choose_complexity(learner)
    members = choose_members(
        Recipe().members, "The size of every ensemble but the boosted ones and the mix."
    )
bagging = Recipe(learner, complexity, members)

experiment = controls.choice("contest", "Experiment", EXPERIMENTS, "methods", style="bare buttons")
if experiment == "methods":
    show_ranking(data, bagging)
else:
    show_bag_size(data, bagging)
