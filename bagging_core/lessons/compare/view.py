"""Every method's score, filled in as it arrives, and bagging against pasting."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.lessons.compare import study
from bagging_core.lessons.compare.figures import ranking_figure, sweep_figure
from bagging_core.lessons.compare.readings import lead_text, recommendation, sweep_reading
from bagging_core.lessons.compare.study import Method, Ranking
from bagging_core.lessons.readings import folds_text
from bagging_core.modelling.recipe import Recipe
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.ensemble_controls import adopt
from bagging_core.wording import METRIC_NAMES, score_text, sentence_case

# So many methods are tried before the first picture.
FIRST_METHODS = 2
_REFERENCES = {"best": "The best", "single": "One model", "bagging": "Bagging"}
_METHOD = """
| Method | Rows of each member | Features of each member |
|---|---|---|
| Bagging | As many draws as there are rows, with replacement | All |
| Pasting | Half, without replacement | All |
| Subspaces | All | Half; on a very wide table, the square root of their number |
| Patches | As in pasting | As in subspaces |
| Random forest | As in bagging | At each split: the square root, or a third for numbers |

AdaBoost (50 trees of depth 3) and gradient boosting (100 rounds) are scikit-learn's. No method is
tuned, and tuning usually helps boosting most. A fit time is that of one fold, on one core.

The folds are those of *Your data*: they keep copies and groups together, and test on later rows
where the rows drift. Folds share most of their training rows, so the intervals are widened by
Nadeau and Bengio's correction, and again by Bonferroni's for all the pairs of methods. A winner is
named only if it is ahead of every other method, and of guessing, by more than such an interval.
"""
FIRST_MEMBERS = 5


def show_ranking(whole: Dataset, bagging: Recipe) -> None:
    data = work.remember(study.compared_rows, whole)
    methods = study.methods(data, bagging)
    ranking = Ranking(_validations_so_far(data, methods, bagging.learner), len(methods))
    waiting = methods[len(ranking.validations) :]
    if waiting:
        coming = work.outlook(f"Next: {waiting[0].noun}.")
        text.finding(f"{len(ranking.validations)} of {len(methods)} methods are in. {coming}")
    else:
        guessing = work.remember(study.validate_method, data, study.GUESSING, bagging.learner)
        text.finding(recommendation(ranking, guessing, data.task))
    picture = st.container()
    text.note(
        f"{folds_text(ranking.validations[methods[0]], data, whole)} Small dots are folds, and "
        "lines are 95% intervals. A filled dot is a gap beyond chance; a hollow one is not."
    )
    left, right = st.columns([3, 5])
    with left:
        against = controls.choice(
            "against", "Measure against", _REFERENCES, "best", style="buttons"
        )
    with right, st.container(gap="xxsmall"):
        _adopt_buttons([method for method in methods if method.is_bagged], whole)
    reference = next((one for one in methods if one.key == against), ranking.ranked[0])
    with picture:
        figure = ranking_figure(ranking, reference, waiting, data.task)
        plots.show(figure, "ranking", f"Each method's score against that of {reference.noun}")
    with st.expander("The figures, and how they are measured"):
        st.dataframe(_table(ranking, reference, data.task), hide_index=True)
        st.markdown(_METHOD)


def _validations_so_far(
    data: Dataset, methods: list[Method], learner: str
) -> dict[Method, CrossValidation]:
    """Only the first missing one is asked for, so that the page is drawn again after each."""
    validations = {}
    for place, method in enumerate(methods):
        run = work.compute if place < FIRST_METHODS else work.when_ready
        validation = run(f"Testing {method.noun}", study.validate_method, data, method, learner)
        if validation is None:
            break
        validations[method] = validation
    return validations


def _adopt_buttons(variants: list[Method], data: Dataset) -> None:
    text.note("Adopt a variant for the Playground and Your data")
    with st.container(horizontal=True, gap="xsmall"):
        taken = [
            method
            for method in variants
            if st.button(
                method.name, key=f"adopt-{method.key}", on_click=adopt, args=(method.recipe, data)
            )
        ]
    if taken:
        st.toast(f"The Playground and Your data now use the settings of {taken[0].noun}.")


def _table(ranking: Ranking, reference: Method, task: Task) -> pd.DataFrame:
    def row(method: Method) -> dict[str, str]:
        score, lead = ranking.validations[method].score, ranking.lead(method, reference)
        return {
            "Method": method.name,
            sentence_case(METRIC_NAMES[task]): score_text(score.mean, task),
            "95% interval": f"{score_text(score.low, task)} to {score_text(score.high, task)}",
            f"Against {reference.noun}": "" if method == reference else lead_text(lead, task),
        }

    return pd.DataFrame(map(row, ranking.ranked))


def show_bag_size(whole: Dataset, bagging: Recipe) -> None:
    data = work.remember(study.swept_rows, whole, bagging.learner)
    single = study.methods(data, bagging)[0]
    alone = work.compute(
        f"Testing {single.noun}", study.validate_method, data, single, bagging.learner
    )
    first = replace(bagging, members=min(bagging.members, FIRST_MEMBERS))
    final = work.when_ready("Trying every bag size", study.sweep_bag_size, data, bagging)
    sweep = final or work.compute("Trying every bag size", study.sweep_bag_size, data, first)
    text.finding(
        sweep_reading(final, data.task)
        if final
        else f"A first look, with {first.members} members. "
        + work.outlook(f"All {bagging.members:,} follow.")
    )
    figure = sweep_figure(sweep, alone, single.name, data.task)
    plots.show(figure, "bag-size", "The scores of bagging and pasting by the size of the bag")
    text.note(
        "Bagging draws with replacement and pasting without, so at 100% every pasted member gets "
        "the same rows, and trees then differ only in how they break ties. "
        f"{folds_text(alone, data, whole)} Bands are 95% intervals."
    )
