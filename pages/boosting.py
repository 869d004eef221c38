"""Bagging beside boosting, round by round, and what label noise does to each."""

import streamlit as st

from bagging_core.lessons.boosting import view
from bagging_core.lessons.rows import project
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.ui import controls, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data, note_rows_used
from bagging_core.wording import counted

METHOD = r"""
Both sides grow trees of the same depth on the same training rows.

**Bagging** gives each tree its own random bag. No tree depends on another, so all can be grown at
once, and all count equally. It calms trees that vary, and cannot mend ones that are too simple.

**AdaBoost** starts with equal weights. A tree whose mistakes carry a share $e$ of the
weight gets, among $K$ classes, a vote of weight

$$
\alpha = \log \frac{1 - e}{e} + \log (K - 1)
$$

and the weights of its mistakes are multiplied by $\exp \alpha$ for the next tree. The class with
the largest sum of votes wins. For a number (AdaBoost.R2), each tree's rows are drawn by weight, a
row's loss is its miss as a share of the largest, and the answer is the weighted median.

**Gradient boosting** follows the slope, or gradient, of a loss. For the squared error that slope is
the residual. For classes, the same is done on the log-odds.
"""

st.title("Should members work apart, or fix each other's mistakes?")
text.idea(
    """Bagging trains each member on its own. **Boosting** adds one in each round, trained on what
    the earlier ones got wrong. In **AdaBoost**, a row that was missed counts for more next time."""
)
data = choose_data()
with st.sidebar:
    rounds = controls.slider(
        "boosting-rounds", "Rounds", 1, 200, 50, "Each side adds a tree a round."
    )
    depth = controls.slider(
        "boosting-depth",
        "Depth of the trees",
        1,
        8,
        3,
        "The same on both sides. Depth 1 is a stump.",
    )
    features = choose_axes(data)
projection = work.remember(project, data, features, nbytes=copy_bytes(data))
view.show_adaboost(projection, rounds, depth)
with st.container():
    if len(features) < len(data.features):
        text.note(
            f"Both sides train on only the {counted(len(features), 'feature')} in the picture."
        )
    note_rows_used(data)

text.section("What if each tree predicts what is still missing?", "residuals")
text.idea(
    """**Gradient boosting** leaves the rows' weights alone. It starts from the mean, fits a tree to
    the **residuals**, the gaps between the rows and the sum so far, and adds a small share of that
    tree. Press Play, and watch the residuals flatten into noise."""
)
view.show_residuals(data, features[0], rounds, depth)

text.section("What if some of the labels are wrong?", "noise")
text.idea("AdaBoost cannot tell a hard row from a mislabelled one. Bagging treats all rows alike.")
# Last on the page, so that all the pictures above are out before it starts.
view.show_noise(projection, rounds, depth)
text.method("The methods", METHOD)
