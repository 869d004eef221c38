"""Every method's score, filled in as it arrives, and bagging against pasting."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.lessons.compare import exercises, study
from bagging_core.lessons.compare.figures import ranking_figure, sweep_figure
from bagging_core.lessons.compare.study import (
    SCORE,
    Method,
    Ranking,
    criteria_for,
    lead_text,
    recommendation,
    sweep_reading,
)
from bagging_core.lessons.readings import folds_text
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.models.recipe import Recipe
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.ensemble_controls import adopt
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted, sentence_case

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

AdaBoost has 50 trees of depth 3, and gradient boosting 100 rounds. The mix is the model of *Your
data*: bagged forests, boosted trees, nets and linear models, weighted by their out-of-bag loss. No
method is tuned. A fit time is that of one fold, on one core; the mix fits all its folds at once.
Where a small table is dealt into folds three times, the mix is tested on the first deal alone.

The folds are those of *Your data*: they keep copies and groups together, and test on later rows
where the rows drift. The intervals come from the tested rows, in blocks for groups and time, and
are widened by Bonferroni's correction for a method's many rivals. A winner is named only if it is
ahead of every other method, and of guessing, by more than such an interval.
"""
FIRST_MEMBERS = 5


def show_ranking(whole: Dataset, bagging: Recipe) -> None:
    data = work.remember(study.compared_rows, whole, nbytes=copy_bytes(whole))
    criteria = criteria_for(data.task)
    with st.sidebar:
        names = {key: sentence_case(one.name) for key, one in criteria.items()}
        criterion = criteria[controls.choice("rank-by", "Rank by", names, SCORE)]
        against = controls.choice("against", "Measure against", _REFERENCES, "best")
    methods = study.methods(data, bagging)
    ranking = Ranking(_validations_so_far(data, methods, bagging.learner), len(methods), criterion)
    waiting = methods[len(ranking.validations) :]
    if waiting:
        coming = work.outlook(f"Next: {waiting[0].noun}.")
        text.finding(f"{len(ranking.validations)} of {len(methods)} methods are in. {coming}")
    else:
        guessing = work.remember(study.validate_method, data, study.GUESSING, bagging.learner)
        text.finding(recommendation(ranking, guessing))
    reference = next((one for one in methods if one.key == against), ranking.ranked[0])
    description = f"Each method's {criterion.name} against that of {reference.noun}"
    plots.show(ranking_figure(ranking, reference, waiting), "ranking", description)
    text.note(
        f"{criterion.meaning} {study.tested_text(ranking, data, whole)} Small "
        "dots are folds, and lines are 95% intervals. A dot is filled where its gap is clear. The "
        "mix is a vote of several kinds of model."
    )
    ask(exercises.FEW_ROWS, None if waiting else ranking)
    ask(exercises.ROWS_OR_FEATURES, None if waiting else ranking)
    with st.container(gap="xxsmall"):
        _adopt_buttons([method for method in methods if method.is_bagged], whole)
    with st.expander("The figures, and how they are measured"):
        st.dataframe(_table(ranking, reference), hide_index=True)
        st.markdown(_METHOD)


def _validations_so_far(
    data: Dataset, methods: list[Method], learner: str
) -> dict[Method, CrossValidation]:
    """Only the first missing one is asked for, so that the page is drawn again after each."""
    validations = {}
    for place, method in enumerate(methods):
        run = work.compute if place < FIRST_METHODS else work.when_ready
        job = study.validate_method, data, method, learner
        validation = run(f"Testing {method.noun}", *job, nbytes=method.bytes_on(data))
        if validation is None:
            break
        validations[method] = validation
    return validations


def _adopt_buttons(variants: list[Method], data: Dataset) -> None:
    text.note("Use one of these methods in the Playground:")
    with st.container(horizontal=True, gap="xsmall"):
        taken = [
            method
            for method in variants
            if st.button(
                method.name, key=f"adopt-{method.key}", on_click=adopt, args=(method.recipe, data)
            )
        ]
    if taken:
        st.toast(f"The Playground now uses the settings of {taken[0].noun}.")


def _table(ranking: Ranking, reference: Method) -> pd.DataFrame:
    def row(method: Method) -> dict[str, str]:
        score, show = ranking.scores[method], ranking.criterion.text
        lead = "" if method == reference else lead_text(ranking, method, reference)
        return {
            "Method": method.name,
            sentence_case(ranking.criterion.name): show(score.mean),
            "95% interval": f"{show(score.low)} to {show(score.high)}",
            f"Lead over {reference.noun}": lead,
        }

    return pd.DataFrame(map(row, ranking.ranked))


def show_bag_size(whole: Dataset, bagging: Recipe) -> None:
    data = work.remember(study.swept_rows, whole, bagging.learner, nbytes=copy_bytes(whole))
    single, bagged = study.methods(data, bagging)[:2]
    nbytes = bagged.bytes_on(data)
    alone = work.compute(
        f"Testing {single.noun}",
        study.validate_method,
        data,
        single,
        bagging.learner,
        nbytes=single.bytes_on(data),
    )
    first = replace(bagging, members=min(bagging.members, FIRST_MEMBERS))
    final = work.when_ready(
        "Trying every bag size", study.sweep_bag_size, data, bagging, nbytes=nbytes
    )
    sweep = final or work.compute(
        "Trying every bag size", study.sweep_bag_size, data, first, nbytes=nbytes
    )
    text.finding(
        sweep_reading(final, data.task)
        if final
        else f"A first look, with {counted(first.members, 'member')}. "
        + work.outlook(f"All {bagging.members:,} follow.")
    )
    figure = sweep_figure(sweep, alone, single.name, data.task)
    plots.show(figure, "bag-size", "The scores of bagging and pasting by the size of the bag")
    text.note(
        "Bagging draws with replacement and pasting without, so at 100% every pasted member gets "
        "the same rows, and trees then differ only in how they break ties. "
        f"{folds_text(alone, data, whole)} Bands are 95% intervals."
    )
