"""Bagging beside boosting, round by round, and what label noise does to each."""

import streamlit as st

from bagging_core.lessons.boosting import study
from bagging_core.lessons.boosting.figures import curves as charts
from bagging_core.lessons.boosting.figures.animation import animation
from bagging_core.lessons.projection import project
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.axes_controls import choose_axes, note_rows_used
from bagging_core.ui.data_controls import choose_data
from bagging_core.wording import counted

METHOD = r"""
Both sides grow trees of the same depth on the same training rows.

**Bagging** gives each tree its own random bag. No tree depends on another, so all can be grown at
once, and all count equally. It calms trees that vary, and cannot mend ones that are too simple.

**Boosting** (AdaBoost) starts with equal weights. A tree whose mistakes carry a share $e$ of the
weight gets, among $K$ classes, a vote of weight

$$
\alpha = \log \frac{1 - e}{e} + \log (K - 1)
$$

and the weights of its mistakes are multiplied by $\exp \alpha$ for the next tree. The class with
the largest sum of votes wins. For a number (AdaBoost.R2), each tree's rows are drawn by weight, a
row's loss is its miss as a share of the largest, and the answer is the weighted median.
"""

st.title("Should members work apart, or fix each other's mistakes?")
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
        "The same on both sides. Try 1: boosting can build on stumps, and bagging cannot.",
    )
headline = st.container()
with st.container():
    features = choose_axes(data)
    if len(features) < len(data.features):
        text.note(
            f"Both sides train on only the {counted(len(features), 'feature')} in the picture."
        )
    note_rows_used(data)

projection = work.remember(project, data, features)
pair = work.compute("Training", study.train_pair, projection.training, rounds, depth, 0)
figure = work.remember(animation, pair, projection.plane)
plots.show(
    figure, "animation", "Each round's tree and the ensemble so far, for bagging and for boosting"
)
misses = "missed by the most" if data.classes is None else "got wrong"
text.note(
    f"Under each tree is its weight in the vote. A larger mark is a row drawn more often, or "
    f"weighted more. Ringed rows are those that boosting's tree {misses}: they grow in the next "
    f"round. {study.ending_reading(pair.boosted, rounds)}"
)
text.method("The method", METHOD)
curves = work.compute("Scoring", study.score_pair, pair, projection)
with headline:
    text.finding(study.reading(curves))

st.header("What do the trees add up to?", anchor=False)
text.finding(study.fit_reading(curves))
plots.side_by_side(
    (charts.rounds_figure(curves), "rounds", "Each side's error, round by round"),
    (charts.tree_weights_figure(pair), "tree-weights", "Each tree's share of the vote"),
)

st.header("What if some of the labels are wrong?", anchor=False)
# Last on the page, so that all the pictures above are out before it starts.
noisy = work.compute("Spoiling labels", study.noise_study, projection, rounds, depth)
text.finding(study.noise_reading(noisy))
plots.side_by_side(
    (charts.noise_figure(noisy), "noise", "Error against label noise"),
    (charts.attention_figure(noisy), "attention", "Attention to spoiled rows"),
)
n_rows = min(projection.training.n_rows, study.NOISE_ROWS)
text.note(
    f"Attention is the share of bagging's draws, or of boosting's weight, that spoiled rows get. "
    f"Bands are 95% intervals over {study.REPEATS} random spoilings of "
    f"{counted(n_rows, 'training row')}. The {curves.unseen_name} rows stay as they were."
)
