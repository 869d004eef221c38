"""From a table to its analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.explain.importance import keep_for_importance, measure_importance
from bagging_core.analysis.leaks import find_leaks
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scoring import Score, score_plan
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.errors import InputError
from bagging_core.jobs import Deferred, Progress, part, silent, steps
from bagging_core.modelling.model import fit_model
from bagging_core.modelling.plan import FitModel, make_plan
from bagging_core.predictor.threshold import check_threshold
from bagging_core.tables import Prepared, Source, Table, prepare, read_table
from bagging_core.wording import quoted

# The shares of the progress bar that are spent before any ensemble is fitted.
READING_SHARE, LEAK_SHARE = 0.03, 0.02


def analyze(
    source: Source | Dataset,
    target: str | int | None = None,
    *,
    ignore: Iterable[str] = (),
    task: Task | None = None,
    group: str | bool | None = None,
    time: str | bool | None = None,
    setup: Setup | Mapping[str, Any] | str | Path | None = None,
    progress: Progress = silent,
    **model: Any,
) -> Analysis:
    """How well `target` can be predicted from the other columns, and whether bagging helps.

    `source` is a path or a pandas frame, and `target` a column's name or its position from 1.
    `group` and `time` name a column, or are False for none; by default they are found from the
    data. `setup` is a saved set-up, as a path or a dictionary, which the other arguments override.
    Further keywords, such as `members=200` or `learner="linear"`, set the ensemble. Unusable data
    or settings raise `InputError`.
    """
    if isinstance(setup, str | Path):
        setup = Setup.load(setup)
    elif not isinstance(setup, Setup):
        setup = Setup() if setup is None else Setup.from_dict(setup)
    ignored = [ignore] if isinstance(ignore, str) else map(str, ignore)
    setup = setup.with_model(model).with_table(
        ignored, target=target, task=task, group=group, time=time
    )
    if isinstance(source, Dataset):
        return judge(*as_table(source, setup.table.ignored), setup, progress)
    table = read_table(source, options=setup.reading)
    prepared = prepare(table, setup.table, part(progress, 0, READING_SHARE))
    return judge(table, prepared, setup, part(progress, READING_SHARE, 1))


def judge(
    table: Table,
    prepared: Prepared,
    setup: Setup,
    progress: Progress = silent,
    fit: FitModel = fit_model,
) -> Analysis:
    """`fit` may be a cache, so that another voting rule reuses the members."""
    data = prepared.dataset
    _check_scale(data)
    check_threshold(setup.threshold, data)
    plan = replace(make_plan(setup.recipe, data, setup.subspaces), fit_model=fit)
    leaks = find_leaks(data, [prepared.time_column], part(progress, 0, LEAK_SHARE))
    leaking = tuple(name for leak in leaks for name in leak.columns)
    rest = [place for place, feature in enumerate(data.features) if feature.column not in leaking]
    shuffles = [False] if data.split == "rows" else [False, True]
    omissions = [(), leaking] if leaking and rest else [()]
    runs = [(without, shuffled) for without in omissions for shuffled in shuffles]
    scores: list[Score] = []
    for (without, shuffled), step in steps(runs, part(progress, LEAK_SHARE, 1)):
        variant = data.select(rest) if without else data
        variant = replace(variant, groups=None, time=None) if shuffled else variant
        inspect = None if scores else keep_for_importance(data)
        score, validation = score_plan(variant, plan, without, step, inspect)
        if not scores:
            headline = validation
        scores.append(score)
    resolved = replace(setup, reading=table.options, table=prepared.setup)
    importance = Deferred(partial(measure_importance, headline))
    model = Deferred(lambda progress: plan.fit(data, progress).without_rows())
    return Analysis(
        table, prepared, resolved, plan, headline, tuple(scores), leaks, importance, model
    )


def _check_scale(data: Dataset) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if not 0 < data.y.var() < np.inf:
            raise InputError(
                f"The values of {quoted(data.target)} are too large or too small to square. "
                "Give them in other units."
            )
