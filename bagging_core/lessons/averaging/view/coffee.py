"""A year of coffee under three habits."""

import streamlit as st

from bagging_core.lessons.averaging import coffee
from bagging_core.lessons.averaging.figures import cups_figure, spread_figure
from bagging_core.ui import controls, plots, text

_METHOD = r"""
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


def show_machines() -> None:
    st.markdown(
        f"The office's coffee machines are equally good, and all have their moods. For "
        f"{coffee.DAYS} working days you pick one at random, stay with one, or mix them all."
    )
    with st.grid(3, min_column_width=150, gap="medium"):
        machines = controls.slider(
            "machines", "Machines", 1, coffee.MAX_MACHINES, 2, "How many there are to mix."
        )
        correlation = controls.slider(
            "machine-correlation",
            "Machines' correlation",
            0.0,
            1.0,
            0.0,
            "How far they have their good and bad days together.",
            0.05,
        )
        seed = controls.number("year", "Year", 1, 9_999, 1, "Another year pours other cups.")
    year = coffee.brew(machines, correlation, seed)
    text.finding(coffee.reading(year))
    plots.side_by_side(
        (cups_figure(year), "cups", "The quality of a year of cups under each habit"),
        (spread_figure(year), "spread", "The mix's spread against the number of machines"),
    )
    text.method("The formula", _METHOD)
