"""Why combining helps, without any model: coffee machines, a crowd, and the voting rules."""

import streamlit as st

from bagging_core.lessons.averaging.view import show_machines, show_voters, show_voting_rules
from bagging_core.ui import text

st.title("Why is an average steadier than its parts?")
show_machines()

text.section("Can a mediocre crowd beat an expert?", "crowd")
show_voters()

text.section("Does it matter how the votes are counted?", "voting")
show_voting_rules()
