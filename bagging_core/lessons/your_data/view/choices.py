"""The model's settings and the threshold, as the controls or a saved set-up give them."""

from dataclasses import replace

import streamlit as st

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.modelling.plan import is_wide
from bagging_core.predictor.threshold import Threshold
from bagging_core.ui import controls, settings, text, upload
from bagging_core.ui.data_controls import UPLOAD
from bagging_core.ui.ensemble_controls import choose_recipe
from bagging_core.wording import quoted

_SAVED, _AS_SHOWN, _PROBLEM = "saved set-up", "saved recipe as shown", "set-up problem"
# The controls that start from the recipe that they are given.
_FOLLOW_A_RECIPE = (
    *("learner", "bag", "replace", "leaf", "entropy", "features", "split-features"),
    *("balanced", "voting", "seed", "layers", "device", "subspaces", "threshold"),
)
_EVEN = 0.5
SLIDER_PIXELS = 480


def show_setup_upload() -> None:
    state = st.session_state
    with st.popover("Saved set-up", icon=":material/settings_backup_restore:"):
        help = "The JSON that this page or the command line saved for an earlier file."
        file = upload.take_file("set-up", "Treat the table as an earlier one was", help)
    if problem := state.pop(_PROBLEM, None):
        text.problem(problem)
    if file is None:
        return
    try:
        _load(Setup.from_json(file.getvalue()))
    except InputError as error:
        state[_PROBLEM] = f"{file.name}: {error}"
    st.rerun()


def choose_setup(data: Dataset) -> Setup:
    """All but the threshold, which needs no training."""
    saved = _saved(data)
    recipe = choose_recipe(data, saved.recipe)
    if saved is st.session_state.get(_SAVED):
        # The controls round some values. Until one of them moves, the saved ones hold exactly.
        is_untouched = st.session_state.setdefault(_AS_SHOWN, recipe) == recipe
        recipe = saved.recipe if is_untouched else recipe
    subspaces = saved.subspaces
    if is_wide(data):
        with st.sidebar:
            subspaces = controls.toggle(
                "subspaces",
                "Few features for each member",
                subspaces,
                "With far more columns than rows, members that see few of them usually do better.",
            )
    return Setup(recipe=recipe, subspaces=subspaces)


def choose_threshold(analysis: Analysis) -> Analysis:
    data = analysis.data
    if data.classes is None or len(data.classes) != 2:
        return analysis
    settings.forget_on_change("threshold's classes", (data.target, data.classes), "threshold")
    start = _saved(data).threshold
    if start is None or start.label not in data.classes:
        start = Threshold(data.classes[analysis.positive], _EVEN)
    with st.container(width=SLIDER_PIXELS):
        value = controls.percent(
            "threshold",
            f"Answer {text.literal(start.label)} from a probability of",
            float(start.value),
            "A lower threshold finds more rows of this class, and raises more false alarms.",
        )
    is_plain = value == _EVEN and start is not _saved(data).threshold
    return analysis.with_threshold(None if is_plain else replace(start, value=value))


def _saved(data: Dataset) -> Setup:
    """The set-up that the visitor loaded, if it is for this target."""
    saved = st.session_state.get(_SAVED)
    return saved if saved and saved.table.target in (data.target, None) else Setup()


def _load(setup: Setup) -> None:
    recipe = setup.recipe
    st.session_state[_SAVED] = setup
    st.session_state.pop(_AS_SHOWN, None)
    complexity = f"{recipe.learner}-complexity"
    settings.forget(*_FOLLOW_A_RECIPE, complexity)
    settings.choose("members", recipe.members)
    if recipe.complexity is not None:
        settings.choose(complexity, float(recipe.complexity))
    settings.choose("data", UPLOAD)
    upload.load_setup(setup.reading, setup.table)
    st.toast(f"Loaded the set-up for {text.literal(quoted(str(setup.table.target)))}.")
