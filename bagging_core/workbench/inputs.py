"""What the page judges and how: the visitor's file or built-in data, and the model's settings."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import reduce

import streamlit as st

from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.explain.importance import MAX_KEPT_SIZE
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scenarios import Screening
from bagging_core.analysis.setup import AUTO, Setup
from bagging_core.analysis.verdict import improve, judge_plain
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.datasets.catalogue import DataSettings
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.examples import example_file
from bagging_core.engine.jobs import Progress
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS, learners_for
from bagging_core.evaluation.losses import METRICS
from bagging_core.models.memory import (
    copy_bytes,
    fit_bytes,
    mix_bytes,
    scoring_bytes,
    verdict_bytes,
)
from bagging_core.models.mix.effort import EFFORTS
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.plan import is_wide
from bagging_core.models.recipe import Recipe
from bagging_core.tables import Table, TableSetup, read_table
from bagging_core.tables.setup import Use
from bagging_core.ui import controls, settings, text, upload, work
from bagging_core.ui.data_controls import choose_data_or_example, data_settings, screening_of
from bagging_core.ui.ensemble_controls import choose_settings
from bagging_core.wording import counted, listed, quoted

_ADOPTED, _AS_SHOWN, _BAGGED = "adopted set-up", "saved recipe as shown", "analysed data"
# Setting any of these, as a link may, asks for a plain ensemble.
_OF_MEMBERS_AND_BAGS = (
    *("members", "bag", "replace", "leaf", "entropy", "features", "split-features"),
    *("balanced", "voting", "layers", "device", "subspaces", f"{DEFAULT_LEARNER}-complexity"),
)
_METRIC_LABELS = {
    "brier": "Brier loss",
    "log_loss": "Log loss",
    "rmse": "Squared miss",
    "mae": "Mean miss",
}
RULE_SUBJECT = "rule's classes"
RULE_SETTINGS = ("threshold", "decide-by", "hit", "false-alarm", "miss", "budget", "find")
# Members × training rows, or training cells, above which a fold's model is not worth keeping.
MAX_KEPT_FIT = 1_200_000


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
        metrics = METRICS[data.task]
        metric = controls.choice(
            "metric",
            "Keep small",
            {key: _METRIC_LABELS[key] for key in metrics},
            start.metric if start.metric in metrics else metrics[0],
            "What training minimises. Squares and logarithms weigh a bad miss most heavily.",
        )
    return Setup(
        recipe=Recipe(seed=start.recipe.seed),
        effort=effort,
        metric=None if metric == metrics[0] else metric,
    )


def saved_setup(data: Dataset) -> Setup | None:
    """The set-up that the visitor loaded, if it fits their file and is for this target."""
    file = upload.working() if settings.chosen().get("data") == upload.UPLOAD else None
    saved = file.saved if file else None
    return saved if saved and saved.table.target in (data.target, None) else None


def try_balanced_bags() -> None:
    settings.choose("balanced", True)
    if settings.chosen().get("learner") == AUTO:
        settings.forget("learner")


def _choose_plain(data: Dataset, learner: str, saved: Setup | None) -> Setup:
    start = saved or Setup()
    recipe = choose_settings(data, replace(start.recipe, learner=learner), data.n_rows, _BAGGED)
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


def forget_choices(with_model: bool) -> None:
    """The threshold, costs and budget, and the model's settings if asked."""
    settings.forget_shelved(RULE_SUBJECT)
    settings.forget(*RULE_SETTINGS)
    if with_model:
        complexities = (f"{learner}-complexity" for learner in LEARNERS)
        settings.forget("learner", "effort", "metric", "seed", *complexities, *_OF_MEMBERS_AND_BAGS)


def _adopt(setup: Setup) -> None:
    """The controls then start from the set-up's values."""
    recipe = setup.recipe
    st.session_state[_ADOPTED] = setup
    st.session_state.pop(_AS_SHOWN, None)
    forget_choices(with_model=True)
    if setup.effort is None:
        settings.choose("members", recipe.members)
    if recipe.complexity is not None:
        settings.choose(f"{recipe.learner}-complexity", float(recipe.complexity))
    st.toast(f"Loaded the set-up for {text.literal(quoted(str(setup.table.target)))}.")


@dataclass(frozen=True, eq=False)
class InputTable:
    table: Table
    prepared: Prepared
    # A file's name, or the settings of built-in data.
    source: str | DataSettings
    # Its key in `EXAMPLES`, if the file is one of those.
    example: str | None = None

    @property
    def key(self) -> Hashable:
        return self.source, self.table.digest, self.prepared.key

    @property
    def is_file(self) -> bool:
        """Whether it is the visitor's own."""
        return isinstance(self.source, str) and not self.example


def choose_table(other_offers: Callable[[], None]) -> InputTable:
    """The sidebar's data controls. `other_offers` stand beside the request for a missing file."""
    with upload.target_on_page():
        data = choose_data_or_example(other_offers)
    if isinstance(data, str):
        return work.remember(_example, data)
    built_in, file = data_settings(), upload.working()
    if built_in is None and file and file.table and file.prepared:
        return InputTable(file.table, file.prepared, file.name)
    assert built_in is not None
    return InputTable(*work.remember(as_table, data, nbytes=4 * copy_bytes(data)), built_in)


def _example(key: str) -> InputTable:
    """Read and prepared as an upload is, but once for all visitors."""
    table = read_table(example_file(key), name := f"{key}.csv")
    return InputTable(table, prepare(table, TableSetup()), name, key)


def offer_other_choices(analysis: Analysis) -> None:
    """One click undoes what the verdict did about a file's leaks and wild values."""

    def set_roles(columns: tuple[str, ...], role: Use) -> None:
        upload.change_setup(
            lambda setup: reduce(lambda x, name: x.with_role(name, role), columns, setup)
        )

    screening = analysis.screening
    kept = (*(x for x in screening.leaking if x not in screening.left_out), *analysis.doubted)
    with st.container(horizontal=True):
        if screening.left_out:
            label = f"Put {text.literal(listed(screening.left_out, 3))} back"
            st.button(label, on_click=set_roles, args=(screening.left_out, "feature"))
        if 0 < len(kept) < len(screening.data.columns):
            label = f"Leave out {text.literal(listed(kept, 3))}"
            st.button(label, on_click=set_roles, args=(kept, "give-away"))
        if len(screening.extremes):
            values, keeps = counted(len(screening.extremes), "wild value"), screening.keeps_extremes
            st.button(
                f"{'Leave out' if keeps else 'Keep'} the {values}",
                on_click=upload.change_setup,
                args=(lambda setup: replace(setup, keep_extremes=not keeps),),
            )


def analysis_of(given: InputTable, setup: Setup) -> Analysis:
    """The plain ensemble's at first, and the mix's once that is in."""
    trees = replace(setup, effort=None, metric=None)
    nbytes = verdict_bytes(setup.recipe, given.prepared.dataset, MAX_KEPT_SIZE)
    plain = work.compute(
        "Training and testing", _judge, given, screening_of(given.prepared), trees, nbytes=nbytes
    )
    if setup.effort is None:
        return plain
    waiting = replace(plain, setup=replace(plain.setup, effort=setup.effort, metric=setup.metric))
    nbytes = mix_bytes(plain.data, setup.effort)
    return work.when_ready("Mixing in other learners", improve, waiting, nbytes=nbytes) or waiting


def _judge(given: InputTable, screening: Screening, setup: Setup, progress: Progress) -> Analysis:
    return judge_plain(given.table, screening, setup, progress, kept_fit)


def kept_fit(recipe: Recipe, training: Dataset, progress: Progress) -> Fit:
    """Keeps the members of small fits, so that another voting rule trains nothing."""
    if training.n_rows * max(recipe.members, len(training.features)) > MAX_KEPT_FIT:
        return fit_model(recipe, training, progress)
    fit = work.step(fit_model, replace(recipe, voting="average"), training, progress=progress)
    return fit.revote(recipe.voting)


def final_bytes(analysis: Analysis) -> int:
    """The memory for the model on every row. The mix's folds already are that model."""
    training = 0 if analysis.setup.effort else fit_bytes(analysis.plan.recipe, analysis.data)
    return training + scoring_bytes(analysis.data)
