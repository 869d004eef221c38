"""What each lesson showed, and every term of the course."""

import streamlit as st

from bagging_core.ui import glossary, navigation, text

st.title("What have you learned?")
text.finding(
    "Bagging grows many unstable models on random bags of the same rows, and lets them vote. "
    "Their accidents cancel out, but a mistake that they all share stays."
)
for lesson in navigation.LESSONS:
    link, point = st.columns([1, 3], vertical_alignment="center")
    link.page_link(f"pages/{lesson.script}.py", label=lesson.label)
    with point:
        text.idea(lesson.point)
text.method(
    "Glossary", "\n".join(f"- **{term}.** {meaning}." for term, meaning in glossary.TERMS.items())
)
