"""Why a random forest hides features from its splits, and what its importances mean."""

import streamlit as st

from bagging_core.lessons.forests import study, view
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.ui import text, work
from bagging_core.ui.data_controls import choose_data

METHOD = r"""
The **Gini impurity** of some rows is the chance that two of them, drawn at random, differ in class.
For a number, the impurity is the variance. A cut is judged by the mean impurity of its two sides,
weighted by their rows.

$B$ trees of variance $\sigma^2$ and correlation $\rho$ average to the variance
$\rho\sigma^2 + (1-\rho)\sigma^2/B$. More trees shrink only the second term. A forest goes after the
first, and pays for it with worse trees.

The **correlation of mistakes** is the mean over all pairs of trees, on rows that none trained on.
Whiskers are 95% intervals over those rows. All forests share one training set, so another
**Data seed** moves the figures a little.
"""

st.title("Why do bagged trees all start with the same split?")
text.idea(
    """At each **split**, a tree tries every cut of every **feature**, and takes the one that leaves
    the two sides least mixed: the lowest **impurity**. If one feature stands out, it wins in every
    bag, and the trees come out alike. A **random forest** is bagging with a cure for that."""
)
data = choose_data("dominant")
rows = work.remember(study.forest_rows, data, nbytes=copy_bytes(data))
view.show_split(rows)

if rows.n_features == 1:
    text.reading("With a single feature there is nothing to hide, so a forest is plain bagging.")
else:
    text.section("What if a split may not look at every feature?", "first-splits")
    text.idea(
        """A random forest offers each split only a few features, drawn afresh: usually the square
        root of their number. Often the best one is not on offer, and another gets its turn."""
    )
    counts = tuple(study.usual_counts(rows.n_features))
    forests = work.compute("Growing forests", study.grow_each, rows, counts)
    view.show_first_splits(rows, forests)

    text.section("Why hide the best feature?", "correlation")
    text.idea(
        """Each tree gets worse. But the trees now go wrong on different rows, and a vote corrects
        only the mistakes that its voters do not share: their **correlation** falls."""
    )
    view.show_trade(rows, forests)

    text.section("Can a forest hide too many features?", "useless")
    text.idea(
        """Hiding the best feature does little harm while the others are useful too. But if most are
        useless, a split that may choose from only a few often has no good one to choose."""
    )
    view.show_useless(rows, forests)

text.section("Which features matter?", "importance")
text.idea(
    """**Impurity importance** credits a feature for every split that used it, even a lucky one.
    **Permutation importance** shuffles the feature and sees how much the score drops, so it
    overlooks one that has a copy. To show both faults, we add a column of noise and copies."""
)
view.show_importance(rows)
text.method("How this is measured", METHOD)
