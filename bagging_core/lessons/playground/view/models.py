"""The two models of the Playground, each trained only when its own inputs change."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.engine.ensemble.editing import RowEdit
from bagging_core.lessons.playground.edits import refit
from bagging_core.lessons.playground.scores import ModelScores, score_model
from bagging_core.lessons.playground.votes import changes
from bagging_core.lessons.projection import Projection
from bagging_core.models.maps import FULL, map_of
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.ui import work

# Slow learners are first shown with this many members, while the rest are trained.
PREVIEW_MEMBERS = 10

Edits = tuple[RowEdit, ...]


@dataclass(frozen=True, eq=False)
class View:
    projection: Projection
    edits: Edits
    model: Fit
    map: Floats

    @property
    def key(self) -> Hashable:
        return self.projection.key, self.model.key

    @property
    def scores(self) -> ModelScores:
        return work.compute("Scoring", score_model, self.model, self.projection)


def view_of(unedited: Projection, edits: Edits, recipe: Recipe) -> View:
    """The recipe's view or, while a slow learner is still at work, that of its first members."""
    if recipe.kind.speed != "instant" and recipe.members > PREVIEW_MEMBERS:
        view = _view(unedited, edits, recipe, work.when_ready)
        if view and work.when_ready("Scoring", score_model, view.model, view.projection):
            return view
        recipe = replace(recipe, members=PREVIEW_MEMBERS)
    return _finished_view(unedited, edits, recipe)


def last_change(unedited: Projection, view: View) -> Floats:
    """What the last edit did to the map; empty without edits."""
    if not view.edits:
        return np.empty(0)
    return changes(_finished_view(unedited, view.edits[:-1], view.model.recipe).map, view.map)


def _finished_view(unedited: Projection, edits: Edits, recipe: Recipe) -> View:
    view = _view(unedited, edits, recipe, work.compute)
    assert view is not None
    return view


def _view(unedited: Projection, edits: Edits, recipe: Recipe, run: Any) -> View | None:
    # The voting rule is applied afterwards, so that switching it retrains nothing.
    model = run("Training", fit_model, replace(recipe, voting="average"), unedited.training)
    # Trees take edits one by one, so each step is worth keeping for the next click.
    for step in [(edit,) for edit in edits] if recipe.kind.shows_splits else [edits]:
        if model and step:
            model = run("Training", refit, model, step)
    if model is None:
        return None
    if model.recipe != recipe:
        model = work.remember(Fit.revote, model, recipe.voting)
    outputs = run("Drawing the map", map_of, model, unedited.plane, FULL, None)
    projection = replace(unedited, training=model.training)
    return None if outputs is None else View(projection, edits, model, outputs)
