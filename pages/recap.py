"""What each lesson showed, and every term of the course."""

import streamlit as st

from bagging_core.ui import glossary, navigation, text

st.title("What have you learned?")
text.finding(
    "Bagging grows many unstable models on random bags of the same rows, and lets them vote. "
    "Their accidents cancel out, but a mistake that they all share stays."
)
cards = st.grid(3, min_column_width=280)
for lesson in navigation.LESSONS:
    with cards, st.container(border=True, gap="xxsmall", height="stretch"):
        st.page_link(f"pages/{lesson.script}.py", label=f":primary[**{lesson.label}**]")
        text.idea(lesson.point)
text.method(
    "Glossary", "\n".join(f"- **{term}.** {meaning}." for term, meaning in glossary.TERMS.items())
)
