"""The two models of the Playground, each trained only when its own inputs change."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

from bagging_core.arrays import Floats
from bagging_core.lessons.playground.scores import ModelScores, score_model
from bagging_core.lessons.projection import Projection
from bagging_core.modelling.maps import FULL, map_of
from bagging_core.modelling.model import Fit, fit_model
from bagging_core.modelling.recipe import Recipe
from bagging_core.ui import work

# Slow learners are first shown with this many members, while the rest are trained.
PREVIEW_MEMBERS = 10


@dataclass(frozen=True, eq=False)
class View:
    projection: Projection
    model: Fit
    map: Floats

    @property
    def key(self) -> Hashable:
        return self.projection.key, self.model.key

    @property
    def scores(self) -> ModelScores:
        return work.compute("Scoring", score_model, self.model, self.projection)


def view_of(projection: Projection, recipe: Recipe) -> View:
    """The recipe's view or, while a slow learner is still at work, that of its first members."""
    if recipe.kind.speed != "instant" and recipe.members > PREVIEW_MEMBERS:
        view = _view(projection, recipe, work.when_ready)
        if view and work.when_ready("Scoring", score_model, view.model, projection):
            return view
        recipe = replace(recipe, members=PREVIEW_MEMBERS)
    return finished_view(projection, recipe)


def finished_view(projection: Projection, recipe: Recipe) -> View:
    view = _view(projection, recipe, work.compute)
    assert view is not None
    return view


def _view(projection: Projection, recipe: Recipe, run: Any) -> View | None:
    # The voting rule is applied afterwards, so that switching it retrains nothing.
    model = run("Training", fit_model, replace(recipe, voting="average"), projection.training)
    if model is None:
        return None
    if model.recipe != recipe:
        model = work.remember(Fit.revote, model, recipe.voting)
    outputs = run("Drawing the map", map_of, model, projection.plane, FULL, None)
    return None if outputs is None else View(projection, model, outputs)
