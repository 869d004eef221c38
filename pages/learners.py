"""Which learners gain from bagging: the unstable ones."""

import streamlit as st

from bagging_core.lessons.learners.view import show_breiman, show_gains
from bagging_core.ui import controls, text

EXPERIMENTS = {"gains": "Instability and gain", "breiman": "Breiman's 1996 experiment"}

st.title("Which learners gain from bagging?")
text.idea(
    """A learner is **unstable** if a small change in its training rows changes its answers a lot.
    Bagging averages such changes away, so a stable learner has little to gain. Leo Breiman made
    this point when he proposed bagging in 1996."""
)
experiment = controls.choice("evidence", "Experiment", EXPERIMENTS, "gains", style="bare buttons")
if experiment == "gains":
    show_gains()
else:
    show_breiman()
