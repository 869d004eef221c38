"""Bagging against pasting, by the size of the bag."""

from dataclasses import replace

from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.compare import study
from bagging_core.lessons.compare.figures import sweep_figure
from bagging_core.lessons.compare.readings import sweep_reading
from bagging_core.lessons.readings import folds_text
from bagging_core.modelling.recipe import Recipe
from bagging_core.ui import plots, text, work

FIRST_MEMBERS = 5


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
        else f"A first look, with {first.members} members. All {bagging.members:,} follow."
    )
    figure = sweep_figure(sweep, alone, single.name, data.task)
    plots.show(figure, "bag-size", "The scores of bagging and pasting by the size of the bag")
    text.note(
        "Bagging draws with replacement and pasting without, so at 100% every pasted member gets "
        "the same rows, and trees then differ only in how they break ties. "
        f"{folds_text(alone, data, whole)} Bands are 95% intervals."
    )
