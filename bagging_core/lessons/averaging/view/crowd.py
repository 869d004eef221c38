"""A crowd's majority beside one expert."""

import streamlit as st

from bagging_core.lessons.averaging import crowd
from bagging_core.lessons.averaging.figures import majority_figure, votes_figure
from bagging_core.ui import controls, plots, text, work

_METHOD = r"""
If $B$ voters are independent and each is right with probability $p$, their majority is right with
probability

$$
\sum_{k > B/2} \binom{B}{k} \, p^k (1 - p)^{B - k}
$$

This is Condorcet's jury theorem: the sum tends to 1 if $p$ is above a half, and to 0 if it is
below.

Correlated voters answer in turn, and lean towards the answers so far (Pólya's urn). Each is still
right with probability $p$, but the count of right answers is beta-binomial, and the majority
levels off at a limit. The curve is exact, and the dots come from playing out the questions.
"""


def show_voters() -> None:
    st.markdown(
        f"Classes cannot be mixed, but they can be put to a vote. A crowd and one expert answer "
        f"the same {crowd.QUESTIONS:,} yes-or-no questions."
    )
    with st.grid(4, min_column_width=150, gap="medium"):
        voters = controls.notches(
            "voters", "Voters", crowd.SIZES, 11, "Always an odd number, so that no vote is tied."
        )
        skill = _chance("voter-skill", "Each voter is right", 0.05, 0.6, "Try it below 50%.")
        correlation = controls.slider(
            "voter-correlation",
            "Voters' correlation",
            0.0,
            1.0,
            0.0,
            "How far they are right and wrong together.",
            0.05,
        )
        expert = _chance("expert", "The expert is right", 0.5, 0.9, "The mark to beat.")
    result = work.remember(crowd.poll, voters, skill, correlation, expert)
    text.finding(crowd.reading(result))
    plots.side_by_side(
        (votes_figure(result), "votes", "Who was right on each of the first questions"),
        (majority_figure(result), "majority", "The majority's accuracy by crowd size"),
    )
    text.method("The formula", _METHOD)


def _chance(name: str, label: str, low: float, default: float, help: str) -> float:
    return controls.slider(name, label, low, 0.95, default, help, 0.01, "percent")
