"""Which learners gain from bagging: the unstable ones."""

import streamlit as st

from bagging_core.ui import controls
from bagging_core.ui.learners.breiman import show_breiman
from bagging_core.ui.learners.gains import show_gains

EXPERIMENTS = {"gains": "Instability and gain", "breiman": "Breiman's 1996 experiment"}

st.title("Which learners gain from bagging?")
experiment = controls.choice("evidence", "Experiment", EXPERIMENTS, "gains", style="bare buttons")
if experiment == "gains":
    show_gains()
else:
    show_breiman()
