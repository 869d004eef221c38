"""Members that each see a few of very many features."""

import streamlit as st

from bagging_core.datasets import genes
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS
from bagging_core.lessons.readings import folds_text
from bagging_core.lessons.subspaces import exercises, study
from bagging_core.lessons.subspaces.figures import learners_figure, members_figure, sizes_figure
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.data_controls import choose_scored_data, data_settings
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted

METHOD = """
Each member is fitted on all the training rows and on its own random choice of features, and the
members' outputs are averaged. A category with a few levels counts as one feature for each level.
The folds are those of *Your data*: they keep copies and groups together, and test on later rows
where the rows drift. Intervals have Nadeau and Bengio's correction.

A tree asks about only a handful of features. Among thousands, some fit the training rows by luck,
and the signal in all the others goes unused. Subspaces make the trees use different ones. A linear
model already adds up the evidence of every feature, so it has less to gain.
"""

st.title("What if there are far more features than rows?")
text.idea(
    """Among thousands of **features**, some fit the rows by sheer luck, and a tree falls for them.
    With **random subspaces**, each member sees all the rows but only its own few features. A random
    forest draws new ones at every split; here they are drawn once for the whole member."""
)
whole, n_informative = choose_scored_data("genes"), 0
if getattr(data_settings(), "source", None) == "genes":
    with st.sidebar:
        n_informative = controls.notches(
            "telling",
            "Genes that matter",
            (0, 2, 10, 50, 100, genes.TELLING, 500, genes.GENES),
            genes.TELLING,
            f"Of the {genes.GENES:,} genes, only the first so many differ between the two types.",
        )
    whole = work.remember(genes.gene_table, n_informative)
data = work.remember(
    Dataset.thinned, whole, study.MAX_ROWS, study.MAX_CELLS, nbytes=copy_bytes(whole)
)
n_features = work.remember(study.count_features, data, nbytes=copy_bytes(data))
sizes = study.subspace_sizes(n_features)

with st.container():
    if n_features < data.n_rows:
        with st.container(horizontal=True, vertical_alignment="center"):
            shape = f"{counted(n_features, 'feature')} and {counted(whole.n_rows, 'row')}"
            text.note(f"This data has {shape}. Subspaces shine on wider tables.")
            st.button("Use the gene table", on_click=settings.choose, args=("data", "genes"))

if not sizes:
    text.finding("With a single feature, there are no subspaces to draw.")
else:
    with st.sidebar:
        size = controls.notches(
            "subspace",
            "Features per member",
            sizes,
            study.usual_size(n_features),
            "How many features each member sees. The square root of their number is usual.",
        )
        members = controls.notches(
            "subspace-members",
            "Members",
            (2, 10, 25, 50, 100, 200),
            50,
            "The size of each ensemble.",
        )
    nbytes = study.contrast_bytes(data, members)
    scored = work.compute("Training", study.score_members, data, members, size, nbytes=nbytes)
    text.finding(study.members_reading(scored, data.task))
    figure = members_figure(scored, data.task, n_informative)
    plots.show(figure, "members", "The features that each member sees, and its score")
    text.note(
        "Each row is a member: on the left the features that it sees, on the right its own score. "
        + "Orange marks the genes that matter. " * (n_informative > 0)
        + folds_text(scored.ensemble, data, whole)
    )

    ask(exercises.BEST_MEMBER, scored)
    ask(exercises.FEW_GENES, scored)

    text.section("Which learners do subspaces help?", "learners")
    contrasts = work.compute(
        "Testing every learner", study.by_learner, data, members, size, nbytes=nbytes
    )
    text.reading(study.learners_reading(contrasts, size))
    plots.show(
        learners_figure(contrasts, data.task), "learners", "Each learner's gain from subspaces"
    )
    text.note(
        "Each gain is over one model that sees every feature, on the same folds. Lines are 95% "
        "intervals, and a dot is filled where its line does not reach zero."
    )

    text.section("How many features should each member see?", "sizes")
    names = {key: LEARNERS[key].short_label for key in study.swept_learners(data)}
    with st.container():
        learner = controls.choice("swept", "Learner", names, DEFAULT_LEARNER, style="bare buttons")
    by_size = work.compute(
        "Testing every size", study.by_size, data, learner, members, nbytes=nbytes
    )
    text.reading(study.sizes_reading(by_size, learner))
    plots.show(sizes_figure(by_size, size, data.task), "sizes", "The gain by the subspaces' size")
    text.method("How this is measured", METHOD)
