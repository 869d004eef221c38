"""From a table to its analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.explain.importance import keep_for_importance, measure_importance
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scenarios import Screening, screen
from bagging_core.analysis.scoring import validate_plan
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.jobs import Deferred, Progress, part, silent, steps
from bagging_core.modelling.model import fit_model
from bagging_core.modelling.plan import FitModel, make_plan
from bagging_core.predictor.labels import labels_in, labels_of
from bagging_core.predictor.threshold import check_threshold
from bagging_core.tables import Source, Table, prepare, read_table
from bagging_core.tables.files.frames import as_pandas, is_frame

# The shares of the progress bar that are spent before any ensemble is fitted.
READING_SHARE, SCREENED_SHARE = 0.03, 0.05


def analyze(
    source: Source | Dataset,
    target: str | int | None = None,
    *,
    ignore: Iterable[str] = (),
    task: Task | None = None,
    group: str | bool | None = None,
    time: str | bool | None = None,
    use: Iterable[str] = (),
    keep_extremes: bool | None = None,
    keep_codes: bool | None = None,
    setup: Setup | Mapping[str, Any] | str | Path | None = None,
    progress: Progress = silent,
    **model: Any,
) -> Analysis:
    """How well `target` can be predicted from the other columns, and whether bagging helps.

    `source` is a path, an open file, or a pandas, Polars or Arrow table. `target` is a column's
    name or its position from 1.
    `group` and `time` name a column, or are False for none; by default they are found from the
    data. `use` names columns to keep that would be left out, `keep_extremes` keeps wild target
    values, and `keep_codes` takes -999 and the like for numbers. `setup` is a saved set-up, as a
    path or a dictionary, which the other arguments override. Further keywords, such as
    `members=200` or `learner="linear"`, set the ensemble. Unusable data or settings raise
    `InputError`.
    """
    if isinstance(setup, str | Path):
        setup = Setup.load(setup)
    elif not isinstance(setup, Setup):
        setup = Setup() if setup is None else Setup.from_dict(setup)
    ignored = [ignore] if isinstance(ignore, str) else map(str, ignore)
    for column in [use] if isinstance(use, str) else use:
        setup = replace(setup, table=setup.table.with_role(str(column), "feature"))
    setup = setup.with_model(model).with_table(
        ignored,
        target=target,
        task=task,
        group=group,
        time=time,
        keep_extremes=keep_extremes,
        keep_codes=keep_codes,
    )
    if isinstance(source, Dataset):
        table, prepared = as_table(source, setup.table.ignored)
    else:
        source = as_pandas(source) if is_frame(source) else source
        reading = part(progress, 0, READING_SHARE / 2)
        table = read_table(source, "", setup.reading, reading, target=setup.table.target)
        prepared = prepare(table, setup.table, part(progress, READING_SHARE / 2, READING_SHARE))
    screening = screen(prepared, part(progress, READING_SHARE, SCREENED_SHARE))
    analysis = judge(table, screening, setup, part(progress, SCREENED_SHARE, 1))
    if isinstance(source, pd.DataFrame) and analysis.labels:
        return replace(analysis, labels=labels_in(source, table, prepared))
    return analysis


def judge(
    table: Table,
    screening: Screening,
    setup: Setup,
    progress: Progress = silent,
    fit: FitModel = fit_model,
) -> Analysis:
    """`fit` may be a cache, so that another voting rule reuses the members."""
    prepared, data = screening.prepared, screening.data
    check_threshold(setup.threshold, data)
    plan = replace(make_plan(setup.recipe, prepared.dataset, setup.subspaces), fit_model=fit)
    tested = tuple(
        validate_plan(
            scenario, plan, step, keep_for_importance(data) if scenario.data is data else None
        )
        for scenario, step in steps(screening.scenarios(), progress)
    )
    roles = (*prepared.setup.roles, *((name, "give-away") for name in screening.left_out))
    resolved = replace(setup, reading=table.options, table=replace(prepared.setup, roles=roles))
    importance = Deferred(partial(measure_importance, tested[0].validation))
    return Analysis(
        table, screening, resolved, plan, tested, importance, labels_of(screening.schema.target)
    )
