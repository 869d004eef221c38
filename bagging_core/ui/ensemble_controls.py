"""The ensemble settings that follow a visitor from page to page."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS, learners_for
from bagging_core.engine.learners.nets.devices import available_devices
from bagging_core.engine.sampling import resolve_size
from bagging_core.evaluation.folds import holdout
from bagging_core.models.recipe import ESTIMATORS, NET_LAYERS, Recipe
from bagging_core.ui import controls, settings, work
from bagging_core.ui.data_controls import data_settings

MAX_MEMBERS = 1000
MAX_LEAF = 50
MAX_SEED = 999_999
_BAGGED_DATA = "bagged data"
_DEVICES = {"cpu": "CPU", "cuda": "GPU"}


def opening_recipe(data: Dataset) -> Recipe:
    """What the lessons start with: many small bags on generated data, full ones on real data."""
    return Recipe() if data.truth is None else Recipe(members=500, bag_size=100)


def choose_recipe(data: Dataset, default: Recipe, sizes: bool = True) -> Recipe:
    """The sidebar's ensemble controls. What the visitor has not set comes from `default`.

    With `sizes=False` the page sets the members, the bag size and the replacement itself, and
    the bags are never balanced.
    """
    with st.sidebar:
        recipe = replace(default, learner=choose_learner(data, default.learner))
        return choose_settings(data, recipe, work.remember(_training_rows, data) if sizes else None)


def choose_settings(
    data: Dataset, recipe: Recipe, n_rows: int | None, subject: str = _BAGGED_DATA
) -> Recipe:
    """All but the learner. Bags draw from `n_rows`; with None, the page sets the sizes.

    The bag size for each data set is kept under `subject`.
    """
    settings.forget_on_change(subject, data.name, "bag")
    if n_rows is not None:
        recipe = _sizes(data, recipe, n_rows)
    with controls.folded("The learner"):
        recipe = _learner_settings(data, recipe)
    with controls.folded("Bags and voting"):
        return _bags_and_voting(data, recipe, may_balance=n_rows is not None)


def choose_learner(
    data: Dataset,
    default: str = DEFAULT_LEARNER,
    help: str = "The base learner: the kind of model that each member is.",
) -> str:
    labels = {key: learner.label for key, learner in learners_for(data.task).items()}
    return controls.choice("learner", "Learner", labels, default, help)


def choose_complexity(learner: str) -> float | None:
    scale = LEARNERS[learner].complexity
    name = f"{learner}-complexity"
    value = controls.notches(
        name, scale.label, scale.values, scale.default, scale.help, scale.describe
    )
    return None if value == scale.default else value


def choose_members(
    default: int, help: str = "How many models are trained, each on its own bag."
) -> int:
    return controls.slider("members", "Members", 1, MAX_MEMBERS, default, help)


def adopt(recipe: Recipe, data: Dataset) -> None:
    """Make these the visitor's settings in every lesson. Call it from a button's callback."""
    # The other pages must open on this data, and not take the bag for that of earlier data.
    if source := data_settings():
        settings.choose("data", source.source)
    settings.forget_on_change(_BAGGED_DATA, data.name)
    settings.forget("leaf", "entropy", "layers", "seed")
    if recipe.complexity is None:
        settings.forget(f"{recipe.learner}-complexity")
    for name, value in {
        "learner": recipe.learner,
        "members": recipe.members,
        "bag": _bag_rows(recipe, work.remember(_training_rows, data)),
        "replace": recipe.replace,
        "features": float(recipe.feature_share),
        "split-features": float(recipe.split_share),
        "balanced": recipe.balanced,
        "voting": recipe.voting,
    }.items():
        settings.choose(name, value)


def _training_rows(data: Dataset) -> int:
    return len(holdout(data)[0])


def _bag_rows(recipe: Recipe, n_rows: int) -> int:
    return min(n_rows, resolve_size(recipe.bag_size, n_rows))


def _sizes(data: Dataset, recipe: Recipe, n_rows: int) -> Recipe:
    members = choose_members(recipe.members)
    default_rows = _bag_rows(recipe, n_rows)
    most_rows = min(n_rows, recipe.kind.max_bag or n_rows)
    rows = controls.slider(
        "bag",
        "Rows in each bag",
        min(2, most_rows),
        most_rows,
        default_rows,
        "How many rows each member draws from those that it may train on. At the right end a bag "
        "is as large as its training set: the classic bootstrap sample.",
        format=f"%d of {n_rows}",
    )
    with_replacement = controls.toggle(
        "replace",
        "Draw with replacement",
        recipe.replace,
        "On is bagging: a row can be drawn again. Off is pasting: each row at most once.",
    )
    # Shares stay shares, because cross-validation trains on another number of rows.
    is_full = rows in (n_rows, work.remember(_training_rows, data))
    size = 1.0 if is_full else recipe.bag_size if rows == default_rows else rows
    return replace(recipe, members=members, bag_size=size, replace=with_replacement)


def _learner_settings(data: Dataset, recipe: Recipe) -> Recipe:
    complexity = choose_complexity(recipe.learner)
    chosen = {name: _SETTINGS[name](data, getattr(recipe, name)) for name in recipe.kind.settings}
    return replace(recipe, complexity=complexity, **chosen)


# The control for each of the settings that a learner may read.
_SETTINGS: dict[str, Callable[[Dataset, Any], Any]] = {
    "min_leaf": lambda data, default: controls.slider(
        "leaf",
        "Smallest leaf",
        1,
        max(MAX_LEAF, default),
        default,
        "The fewest draws that a leaf may hold.",
    ),
    "split_share": lambda data, default: _share(
        "split-features",
        "Features tried at each split",
        default,
        "Below 100%, each split sees a fresh random choice of features: a random forest.",
    ),
    "entropy": lambda data, default: (
        data.task == "classification"
        and controls.toggle("entropy", "Split by entropy", default, "Off splits by Gini impurity.")
    ),
    "layers": lambda data, default: controls.notches(
        "layers", "Hidden layers", NET_LAYERS, default, "Each has the units set above."
    ),
    "device": lambda data, default: controls.choice(
        "device",
        "Train on",
        {name: _DEVICES[name] for name in available_devices()},
        default,
        "A GPU is listed if the server has one.",
    ),
}


def _bags_and_voting(data: Dataset, recipe: Recipe, may_balance: bool) -> Recipe:
    feature_share = _share(
        "features",
        "Features in each bag",
        recipe.feature_share,
        "Below 100%, each member sees only some features: random subspaces, or random patches "
        "if it also sees only some rows.",
    )
    balanced = (
        may_balance
        and data.task == "classification"
        and controls.toggle(
            "balanced",
            "Balanced bags",
            recipe.balanced,
            "Draw equally from every class. A full bag has as many of each as the rarest has.",
        )
    )
    voting = controls.choice(
        "voting",
        "Voting",
        {rule: rule.capitalize() for rule in ESTIMATORS[data.task].voting_rules},
        recipe.voting,
        "Average takes the mean of the members' probabilities or numbers. Weighted counts each "
        "member by its skill on rows that it did not see. A tie goes to the first class.",
    )
    seed = controls.number(
        "seed", "Bag seed", 0, MAX_SEED, recipe.seed, "Another seed draws other bags."
    )
    return replace(recipe, feature_share=feature_share, balanced=balanced, voting=voting, seed=seed)


def _share(name: str, label: str, default: float, help: str) -> float:
    return controls.percent(name, label, default, help, min(0.01, default))
