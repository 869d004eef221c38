"""The same votes, counted three ways."""

import streamlit as st

from bagging_core.lessons.averaging import voting
from bagging_core.lessons.averaging.figures import count_figure, probabilities_figure
from bagging_core.ui import controls, plots, text

_HOW = {
    "majority": "Each member's pick counts once.",
    "weighted": "Each pick counts by its member's weight.",
    "average": "Each member spreads its vote as it believes.",
}
_METHOD = """
These are the three choices under **Voting** on the other pages, and the same code counts them.

- **Majority** (hard voting) ignores how sure a member is.
- **Weighted** trusts the members with the better record. In an ensemble, a member's weight is the
  log-odds of its being right on the rows that its bag left out.
- **Average** (soft voting) lets one sure member outvote several hesitant ones. It is the default.

Bagged members are about equally skilled, so in practice the rules part only on close calls.
"""


def show_voting_rules() -> None:
    st.markdown("Five members look at one photo. Is it a cat, a dog or a fox?")
    left, right = st.columns([1, 2], gap="medium", vertical_alignment="center")
    with left:
        weight = controls.slider(
            "weight",
            "Weight of member 4",
            1.0,
            5.0,
            4.0,
            "It has the best record. The others have a weight of 1.",
            0.5,
            "×%g",
        )
        certainty = controls.slider(
            "certainty",
            "Certainty of member 5",
            0.4,
            1.0,
            0.9,
            "The probability that it gives to fox.",
            0.05,
            "percent",
        )
    votes = voting.photo_vote(weight, certainty)
    with right:
        plots.show(probabilities_figure(votes), "probabilities", "Each member's probabilities")
    text.finding(voting.reading(votes))
    for column, (rule, count) in zip(st.columns(3), votes.counts.items(), strict=True):
        with column:
            st.subheader(f"{voting.RULES[rule]}: {voting.ANIMALS[count.winner]}", anchor=False)
            text.note(_HOW[rule])
            plots.show(count_figure(count), f"count-{rule}", f"The {rule} count, member by member")
    text.method("The rules", _METHOD)
