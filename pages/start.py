"""Bagging for someone who has never met a decision tree."""

import streamlit as st

from bagging_core.lessons.start.view import show_story

st.title("Will Zoe pass her exam?")
show_story()
