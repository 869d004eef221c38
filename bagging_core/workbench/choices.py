"""The model's settings, as the controls or a saved set-up give them."""

from dataclasses import replace

import streamlit as st

from bagging_core.analysis.setup import AUTO, Setup
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, learners_for
from bagging_core.models.mix.effort import EFFORTS
from bagging_core.models.plan import is_wide
from bagging_core.models.recipe import Recipe
from bagging_core.ui import controls, settings, text, upload
from bagging_core.ui.data_controls import data_settings
from bagging_core.ui.ensemble_controls import choose_settings
from bagging_core.wording import quoted

_ADOPTED, _AS_SHOWN = "adopted set-up", "saved recipe as shown"
# Setting any of these, here or on another page, asks for a plain ensemble.
_OF_MEMBERS_AND_BAGS = (
    *("members", "bag", "replace", "leaf", "entropy", "features", "split-features"),
    *("balanced", "voting", "layers", "device", "subspaces", f"{DEFAULT_LEARNER}-complexity"),
)
RULE_SUBJECT = "rule's classes"
RULE_SETTINGS = ("threshold", "decide-by", "hit", "false-alarm", "miss", "budget", "find")


def choose_setup(data: Dataset) -> Setup:
    """All but the threshold and the stakes, which need no training."""
    saved = saved_setup(data)
    if saved and saved is not st.session_state.get(_ADOPTED):
        _adopt(saved)
    start = saved or Setup()
    is_plain = start.effort is None or settings.chosen().keys() & _OF_MEMBERS_AND_BAGS
    labels = {key: learner.label for key, learner in learners_for(data.task).items()}
    with st.sidebar:
        learner = controls.choice(
            "learner",
            "Learner",
            {AUTO: "Automatic: the best mix", **labels},
            start.recipe.learner if is_plain else AUTO,
            "The mix bags several kinds of learner, and lets out-of-bag rows weigh them.",
        )
        if learner != AUTO:
            return _choose_plain(data, learner, saved)
        effort = controls.notches(
            "effort",
            "Effort",
            EFFORTS,
            start.effort or "normal",
            "More takes longer, and is a little more accurate.",
        )
    return Setup(recipe=Recipe(seed=start.recipe.seed), effort=effort)


def saved_setup(data: Dataset) -> Setup | None:
    """The set-up that the visitor loaded, if it fits their file and is for this target."""
    file = None if data_settings() else upload.working()
    saved = file.saved if file else None
    return saved if saved and saved.table.target in (data.target, None) else None


def try_balanced_bags() -> None:
    settings.choose("balanced", True)
    if settings.chosen().get("learner") == AUTO:
        settings.forget("learner")


def _choose_plain(data: Dataset, learner: str, saved: Setup | None) -> Setup:
    start = saved or Setup()
    recipe = choose_settings(data, replace(start.recipe, learner=learner), data.n_rows)
    # The controls round some values. Until one of them moves, the saved ones hold exactly.
    if saved and not saved.effort and st.session_state.setdefault(_AS_SHOWN, recipe) == recipe:
        recipe = saved.recipe
    subspaces = start.subspaces
    if is_wide(data):
        subspaces = controls.toggle(
            "subspaces",
            "Few features for each member",
            subspaces,
            "With far more columns than rows, members that see few of them usually do better.",
        )
    return Setup(recipe=recipe, subspaces=subspaces, effort=None)


def _adopt(setup: Setup) -> None:
    """The controls then start from the set-up's values."""
    recipe = setup.recipe
    st.session_state[_ADOPTED] = setup
    st.session_state.pop(_AS_SHOWN, None)
    complexity = f"{recipe.learner}-complexity"
    settings.forget_shelved(RULE_SUBJECT)
    settings.forget("learner", "effort", "seed", complexity, *_OF_MEMBERS_AND_BAGS, *RULE_SETTINGS)
    if setup.effort is None:
        settings.choose("members", recipe.members)
    if recipe.complexity is not None:
        settings.choose(complexity, float(recipe.complexity))
    st.toast(f"Loaded the set-up for {text.literal(quoted(str(setup.table.target)))}.")
