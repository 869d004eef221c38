"""The three parts of the page: coffee machines, a crowd, and the voting rules."""

import streamlit as st

from bagging_core.lessons.averaging import exercises, study
from bagging_core.lessons.averaging.figures import (
    count_figure,
    cups_figure,
    majority_figure,
    probabilities_figure,
    spread_figure,
    votes_figure,
)
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.exercises import ask

_MACHINES_METHOD = r"""
Each machine's cup has a quality of mean 0 and standard deviation 1, which is the *spread*. Part of
it comes from the day's beans, which all machines share: that is their correlation $\rho$. The mean
of $B$ cups has the same expected quality as one, and the variance

$$
\rho + \frac{1 - \rho}{B}
$$

More machines shrink only the second term. An ensemble's members are such machines, and their
shared training rows are the beans. Bags and subspaces are ways to lower $\rho$.

A box holds the middle half of the days. Its solid line is the median, and its dashed one the mean.
The band around the curve holds the measured spread in 95 years of 100.
"""
_CROWD_METHOD = r"""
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
_HOW = {
    "majority": "Each member's pick counts once.",
    "weighted": "Each pick counts by its member's weight.",
    "average": "Each member spreads its vote as it believes.",
}
_RULES_METHOD = """
These are the three choices under **Voting** on the other pages, and the same code counts them.

- **Majority** (hard voting) ignores how sure a member is.
- **Weighted** trusts the members with the better record. In an ensemble, a member's weight is the
  log-odds of its being right on the rows that its bag left out.
- **Average** (soft voting) lets one sure member outvote several hesitant ones. It is the default.

Bagged members are about equally skilled, so in practice the rules part only on close calls.
"""


def show_machines() -> None:
    text.idea(
        f"""Random ups and downs cancel in an average, so it has less **variance** than its parts.
        Think of the **members** as coffee machines that are equally good, but have good and bad
        days. For {study.DAYS} days you pick one at random, stay with one, or mix all their cups."""
    )
    with st.grid(3, min_column_width=150, gap="medium"):
        machines = controls.slider(
            "machines", "Machines", 1, study.MAX_MACHINES, 2, "How many there are to mix."
        )
        correlation = _correlation("machine", "How far they have their good and bad days together.")
        seed = controls.number("year", "Year", 1, 9_999, 1, "Another year pours other cups.")
    year = study.brew(machines, correlation, seed)
    text.finding(study.year_reading(year))
    plots.side_by_side(
        (cups_figure(year), "cups", "The quality of a year of cups under each habit"),
        (spread_figure(year), "spread", "The mix's spread against the number of machines"),
    )
    one, mixed = year.spreads[[0, machines - 1]]
    text.note(
        f"A year's {study.DAYS} days are a sample, so their spread can fall on either side of the "
        f"curve. This year it is {one:.2f} for one machine, and {mixed:.2f} for the mix."
    )
    ask(exercises.SHARED_BEANS, year)
    text.method("The formula", _MACHINES_METHOD)


def _correlation(part: str, help: str) -> float:
    label = f"{part.capitalize()}s' correlation"
    return controls.slider(f"{part}-correlation", label, 0.0, 1.0, 0.0, help, 0.05)


def show_voters() -> None:
    text.idea(
        f"""Answers such as pass and fail cannot be averaged, but they can be put to a vote. Here a
        crowd and one expert answer the same {study.QUESTIONS:,} yes-or-no questions."""
    )
    with st.grid(4, min_column_width=150, gap="medium"):
        voters = controls.notches(
            "voters", "Voters", study.SIZES, 11, "Always an odd number, so that no vote is tied."
        )
        skill = controls.percent(
            "voter-skill",
            "Each voter is right",
            0.6,
            "One voter's chance on each question.",
            0.05,
            0.95,
        )
        correlation = _correlation("voter", "How far they are right and wrong together.")
        expert = controls.percent(
            "expert", "The expert is right", 0.9, "The mark to beat.", 0.5, 0.95
        )
    result = work.remember(study.poll, voters, skill, correlation, expert)
    text.reading(study.crowd_reading(result))
    plots.side_by_side(
        (votes_figure(result), "votes", "Who was right on each of the first questions"),
        (majority_figure(result), "majority", "The majority's accuracy by crowd size"),
    )
    ask(exercises.POOR_VOTERS, result)
    text.method("The formula", _CROWD_METHOD)


def show_voting_rules() -> None:
    text.idea(
        """**Hard voting** counts each member's pick, and **soft voting** averages their
        probabilities. Five members look at one photo. Is it a cat, a dog or a fox?"""
    )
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
    votes = study.photo_vote(weight, certainty)
    with right:
        plots.show(probabilities_figure(votes), "probabilities", "Each member's probabilities")
    text.reading(study.votes_reading(votes))
    for column, (rule, count) in zip(st.columns(3), votes.counts.items(), strict=True):
        with column:
            st.subheader(f"{rule.capitalize()}: {study.ANIMALS[count.winner]}", anchor=False)
            text.note(_HOW[rule])
            plots.show(count_figure(count), f"count-{rule}", f"The {rule} count, member by member")
    text.method("The rules", _RULES_METHOD)
