"""Which learners gain from bagging: the unstable ones."""

import streamlit as st

from bagging_core.lessons.learners.view.breiman import show_breiman
from bagging_core.lessons.learners.view.gains import show_gains
from bagging_core.ui import controls

EXPERIMENTS = {"gains": "Instability and gain", "breiman": "Breiman's 1996 experiment"}

st.title("Which learners gain from bagging?")
experiment = controls.choice("evidence", "Experiment", EXPERIMENTS, "gains", style="bare buttons")
if experiment == "gains":
    show_gains()
else:
    show_breiman()
