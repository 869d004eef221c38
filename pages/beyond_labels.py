"""Bagging where there is nothing to predict: finding odd rows, and cleaning noisy images."""

import streamlit as st

from bagging_core.lessons.beyond_labels.view import show_digits, show_odd_rows
from bagging_core.ui import controls

st.title("Does bagging help when there is nothing to predict?")
tasks = {"anomalies": "Find anomalies", "denoising": "Clean up images"}
if controls.choice("unlabelled", "Task", tasks, "anomalies", style="bare buttons") == "anomalies":
    show_odd_rows()
else:
    show_digits()
