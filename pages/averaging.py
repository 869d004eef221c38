"""Why combining helps, without any model: coffee machines, a crowd, and the voting rules."""

import streamlit as st

from bagging_core.lessons.averaging.view import show_machines, show_voters, show_voting_rules

st.title("Why is an average steadier than its parts?")
show_machines()

st.header("Can a mediocre crowd beat an expert?", anchor=False)
show_voters()

st.header("Does it matter how the votes are counted?", anchor=False)
show_voting_rules()
