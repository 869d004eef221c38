"""The two models on the Playground's stage, each trained only when its own inputs change."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from bagging_core.arrays import Floats
from bagging_core.modelling.maps import FULL, map_of
from bagging_core.modelling.model import Model, fit_model
from bagging_core.modelling.recipe import Recipe
from bagging_core.studies.scoring import Scores, judge
from bagging_core.studies.stage import Stage
from bagging_core.ui import work

# Slow learners are first shown with this many members, while the rest are trained.
PREVIEW_MEMBERS = 10


@dataclass(frozen=True, eq=False)
class View:
    stage: Stage
    model: Model
    map: Floats

    @property
    def key(self) -> Hashable:
        return self.stage.key, self.model.key

    @property
    def scores(self) -> Scores:
        return work.compute("Scoring", judge, self.model, self.stage)


def view_of(stage: Stage, recipe: Recipe) -> View:
    """The recipe's view or, while a slow learner is still at work, that of its first members."""
    if recipe.learner != "tree" and recipe.members > PREVIEW_MEMBERS:
        view = _view(stage, recipe, work.when_ready)
        scores = None if view is None else work.when_ready("Scoring", judge, view.model, stage)
        if view is not None and scores is not None:
            return view
        recipe = replace(recipe, members=PREVIEW_MEMBERS)
    return finished_view(stage, recipe)


def finished_view(stage: Stage, recipe: Recipe) -> View:
    view = _view(stage, recipe, work.compute)
    assert view is not None
    return view


def _view(stage: Stage, recipe: Recipe, run: Any) -> View | None:
    # The voting rule is applied afterwards, so that switching it retrains nothing.
    trained = run("Training", fit_model, replace(recipe, voting="average"), stage.training)
    if trained is None:
        return None
    model = (
        trained if trained.recipe == recipe else work.remember(Model.revote, trained, recipe.voting)
    )
    outputs = run("Drawing the map", map_of, model, stage.plane, FULL, None)
    return None if outputs is None else View(stage, model, outputs)
