"""Which learners gain from bagging: the unstable ones."""

import streamlit as st

from bagging_core.lessons.learners.view import show_breiman, show_gains
from bagging_core.ui import controls, text

EXPERIMENTS = {"gains": "Instability and gain", "breiman": "Breiman's 1996 experiment"}

st.title("Which learners gain from bagging?")
text.idea(
    """Any kind of model, or **learner**, can be bagged. It is **unstable** if a small change in its
    rows changes its answers a lot, as a tree's do. Bagging averages such changes away, so a stable
    learner, such as a straight line, has little to gain."""
)
experiment = controls.choice("evidence", "Experiment", EXPERIMENTS, "gains", style="bare buttons")
if experiment == "gains":
    show_gains()
else:
    show_breiman()
