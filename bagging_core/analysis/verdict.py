"""From a table to its analysis."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.explain.importance import keep_for_importance, measure_importance
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scenarios import Screening, screen
from bagging_core.analysis.scoring import Tested, validate_plan, with_mix
from bagging_core.analysis.setup import Setup
from bagging_core.audit.leaks import rests_on
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.datasets.dataset import Dataset, Split, Task
from bagging_core.engine.ensemble.warmup import compiling_mix_meanwhile
from bagging_core.engine.jobs import Deferred, Progress, part, silent, steps
from bagging_core.evaluation.losses import Metric, resolve_metric
from bagging_core.models.model import fit_model
from bagging_core.models.plan import FitModel, make_plan
from bagging_core.predictor.predictor import Label
from bagging_core.predictor.threshold import check_class, check_threshold
from bagging_core.tables import Source, Table, read_table
from bagging_core.tables.files.frames import as_pandas, is_frame
from bagging_core.tables.schema import Input

# The shares of the progress bar that are spent before any ensemble is fitted.
READING_SHARE, SCREENED_SHARE = 0.03, 0.05
# The bagged trees' share of the rest, where the mix follows them.
TREES_SHARE = 0.3
SCORED_SHARE = 0.95
# A score is nearly perfect below this share of guessing's errors, or from this R² up.
FEW_ERRORS, HIGH_R2 = 0.05, 0.98


@compiling_mix_meanwhile()
def analyze(
    source: Source | Dataset,
    target: str | int | None = None,
    *,
    ignore: Iterable[str] = (),
    task: Task | None = None,
    group: str | bool | None = None,
    time: str | bool | None = None,
    question: Split | None = None,
    weight: str | None = None,
    metric: Metric | None = None,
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
    data. `question` is what the headline is about: more "rows" like these, a later "time", or new
    "groups". `use` names columns to keep that would be left out, `keep_extremes` keeps wild target
    values, and `keep_codes` takes -999 and the like for numbers. `setup` is a saved set-up, as a
    path or a dictionary, which the other arguments override. Further keywords, such as
    `members=200` or `learner="linear"`, ask for that plain ensemble instead of the mix, whose
    `effort` is "quick", "normal" or "thorough". `metric` is what it minimises: "brier" or
    "log_loss", "rmse" or "mae". `weight` names a column of row weights.
    Unusable data or settings raise `InputError`.
    """
    if isinstance(setup, str | Path):
        setup = Setup.load(setup)
    elif not isinstance(setup, Setup):
        setup = Setup() if setup is None else Setup.from_dict(setup)
    ignored = [ignore] if isinstance(ignore, str) else map(str, ignore)
    for column in [use] if isinstance(use, str) else use:
        setup = replace(setup, table=setup.table.with_role(str(column), "feature"))
    setup = setup.with_model(model | ({"metric": metric} if metric else {})).with_table(
        ignored,
        target=target,
        task=task,
        group=group,
        time=time,
        question=question,
        weight=weight,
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
    table: Table, screening: Screening, setup: Setup, progress: Progress = silent
) -> Analysis:
    if setup.effort is None:
        return judge_plain(table, screening, setup, progress)
    trees = judge_plain(table, screening, setup, part(progress, 0, TREES_SHARE), explain=False)
    return improve(trees, part(progress, TREES_SHARE, 1))


def improve(analysis: Analysis, progress: Progress = silent) -> Analysis:
    """From the verdict of the bagged trees to that of the mix."""

    def mixed(plain: Tested, progress: Progress) -> Tested:
        if plain.scenario.needs is None and plain.scenario.without == analysis.headline.without:
            # It predicts no row and measures no leak, so the trees' score will do.
            return plain
        work = Deferred(partial(with_mix, plain, analysis.setup))
        return replace(plain, postponed=work) if analysis.has_leaks(plain) else work(progress)

    plain = analysis.tested[: -1 if analysis.doubted else None]
    tested = tuple(mixed(x, step) for x, step in steps(plain, part(progress, 0, SCORED_SHARE)))
    importance = Deferred(partial(measure_importance, tested[0].validation))
    analysis = replace(analysis, tested=tested, measure_importance=importance)
    return _with_doubt(analysis, part(progress, SCORED_SHARE, 1))


def _with_doubt(analysis: Analysis, progress: Progress) -> Analysis:
    """A nearly perfect score is measured again without the columns that it rests on."""
    score, headline = analysis.headline, analysis.tested[0].scenario
    if analysis.classes:
        is_nearly_perfect = 1 - score.bagged < FEW_ERRORS * (1 - score.baseline)
    else:
        is_nearly_perfect = score.bagged >= HIGH_R2
    # A leak that stays in is cause enough.
    is_unexplained = is_nearly_perfect and analysis.leaking == analysis.screening.left_out
    data, tested = analysis.data, analysis.tested
    if is_unexplained:
        analysis.measure_importance(part(progress, 0, 0.3))
    if is_unexplained and (doubted := rests_on(data, analysis.importance)):
        data = data.select([k for k, x in enumerate(data.features) if x.column not in doubted])
        scenario = replace(headline, data=data, without=(*headline.without, *doubted), needs=None)
        last = validate_plan(scenario, analysis.plan, part(progress, 0.3, 0.5))
        if analysis.is_mixed:
            last = with_mix(last, analysis.setup, part(progress, 0.5, 1))
        tested = (*tested, last)
    progress(1)
    return replace(analysis, tested=tested)


def judge_plain(
    table: Table,
    screening: Screening,
    setup: Setup,
    progress: Progress = silent,
    fit: FitModel = fit_model,
    explain: bool = True,
) -> Analysis:
    """`fit` may be a cache, so that another voting rule reuses the members. `explain` keeps what
    importance will need.
    """
    prepared, data = screening.prepared, screening.data
    check_threshold(setup.threshold, data)
    resolve_metric(setup.metric, data.task)
    if setup.stakes:
        check_class(setup.stakes.label, data.target, data.classes)
    plan = replace(make_plan(setup.recipe, prepared.dataset, setup.subspaces), fit_model=fit)
    tested = tuple(
        validate_plan(
            scenario,
            plan,
            step,
            keep_for_importance(data) if explain and scenario.data is data else None,
        )
        for scenario, step in steps(screening.scenarios(), part(progress, 0, SCORED_SHARE))
    )
    roles = (*prepared.setup.roles, *((name, "give-away") for name in screening.left_out))
    resolved = replace(setup, reading=table.options, table=replace(prepared.setup, roles=roles))
    importance = Deferred(partial(measure_importance, tested[0].validation))
    analysis = Analysis(
        table, screening, resolved, plan, tested, importance, labels_of(screening.schema.target)
    )
    return _with_doubt(analysis, part(progress, SCORED_SHARE, 1)) if explain else analysis


def labels_of(target: Input) -> tuple[Label, ...] | None:
    """The classes as pandas would read them from the file."""
    if target.levels is None:
        return None
    if target.spelling.numbered:
        return tuple(pd.to_numeric(list(target.levels)).tolist())
    if {level.lower() for level in target.levels} == {"true", "false"}:
        return tuple(level.lower() == "true" for level in target.levels)
    return target.levels


def labels_in(frame: pd.DataFrame, table: Table, prepared: Prepared) -> tuple[Label, ...]:
    """The classes as the frame itself holds them, where those are plain values."""
    data, found = prepared.dataset, labels_of(prepared.schema.target) or ()
    names = [str(name).strip() for name in frame.columns]
    if len(frame) != table.n_rows or data.target not in names:
        return found
    cells = frame.iloc[prepared.rows, names.index(data.target)].astype(object)
    own = cells.groupby(data.y).agg(lambda values: values.value_counts().index[0]).tolist()
    own = [value.item() if isinstance(value, np.generic) else value for value in own]
    return tuple(own) if all(isinstance(value, Label) for value in own) else found
