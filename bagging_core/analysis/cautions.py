"""What the verdict says of the table itself: give-aways, wild values, groups and small numbers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bagging_core.analysis.evidence import Evidence
from bagging_core.analysis.finding import Finding
from bagging_core.audit.clustering import outcomes
from bagging_core.audit.leaks import ABOUT_AS_WELL, Leak
from bagging_core.audit.subjects import target_correlation
from bagging_core.wording import (
    METRIC_NAMES,
    SPLIT_NAMES,
    amount,
    counted,
    joined,
    listed,
    quoted,
    score_text,
)

MIN_CLASS_ROWS = 10
FEW_CASES = 30
# A column of labels that may name subjects, and its intraclass correlation with the target.
MANY_LABELS, FEW_ROWS_EACH, SWAYING = 40, 20, 0.25


def give_aways(analysis: Evidence) -> Iterator[Finding]:
    leaks, left_out = analysis.screening.leaks, analysis.screening.left_out
    if not leaks:
        return
    task, split = analysis.task, analysis.headline.split
    they, are, them = ("it", "is", "it") if len(analysis.leaking) == 1 else ("they", "are", "them")
    causes = ", and ".join(_cause(leak, quoted(analysis.data.target)) for leak in leaks)
    with_them = analysis.beside_headline(without=()) or analysis.headline
    without = analysis.beside_headline(without=analysis.leaking)
    rest = "no column is left" if without is None else score_text(without.bagged, task)
    is_spare = without is not None and without.bagged >= with_them.bagged - ABOUT_AS_WELL
    where = "" if split == "rows" else f" on {SPLIT_NAMES[split]}"
    if left_out == analysis.leaking:
        advice = f"The verdict leaves {them} out. If {they} {are} known in time, put {them} back."
    else:
        kept = listed([name for name in analysis.leaking if name not in left_out])
        advice = (
            f"The verdict keeps {kept if left_out else them}. Leave out what is not known at the "
            "time of predicting."
        )
    yield Finding(
        f"{causes}{', though the other columns do about as well' if is_spare else ''}: "
        f"{METRIC_NAMES[task]}{where} is {score_text(with_them.bagged, task)} with {them} "
        f"and {rest} without. {advice}",
        caution=True,
    )


def _cause(leak: Leak, target: str) -> str:
    names, is_one = listed(leak.columns), len(leak.columns) == 1
    if leak.kind in ("alone", "filled later"):
        return f"{names} {'gives' if is_one else 'each give'} {target} away"
    if leak.kind == "transform":
        return f"{names} {'is' if is_one else 'are each'} {target} on another scale"
    if leak.kind == "named":
        return f"The set-up names {names} as giving {target} away"
    if leak.kind == "part":
        return f"{names} {'looks' if is_one else 'each look'} like the main part of {target}"
    return f"{target} is the {leak.kind} of {names}"


def extremes(analysis: Evidence) -> Iterator[Finding]:
    screening, task = analysis.screening, analysis.task
    if not len(wild := screening.extremes):
        return
    y, rows = analysis.prepared.dataset.y, analysis.prepared.rows
    named = [f"{amount(y[row], 1)} in row {rows[row] + 1:,}" for row in wild[:5]]
    named += [f"{len(wild) - 5:,} more"] * (len(wild) > 5)
    rest, them = np.delete(y, wild), "it" if len(wild) == 1 else "them"
    treatment = f"keeps {them}" if screening.keeps_extremes else f"leaves {them} out"
    with_them, without = (analysis.beside_headline(with_extremes=way) for way in (True, False))
    assert with_them and without
    target = quoted(analysis.data.target)
    effect = (
        f"R² is {score_text(with_them.bagged, task)} with {them} and "
        f"{score_text(without.bagged, task)} without. The verdict {treatment}."
    )
    yield Finding(
        f"{target} is {joined(named)}, where all other rows lie between "
        f"{amount(rest.min())} and {amount(rest.max())}. {effect}",
        caution=True,
        without_rows=f"{target} lies far from the rest in {counted(len(wild), 'row')}. {effect}",
    )


def other_splits(analysis: Evidence) -> Iterator[Finding]:
    task, group = analysis.task, analysis.prepared.subject
    is_grouped = analysis.headline.split == "groups"

    def figure(split: str) -> str | None:
        score = analysis.beside_headline(split=split, known_groups=is_grouped)
        return f"{METRIC_NAMES[task]} is {score_text(score.bagged, task)}" if score else None

    if is_grouped:
        later, shuffled = figure("time"), figure("rows")
        known = f"{later} on later dates; with the rows shuffled, {shuffled}" if later else shuffled
        yield Finding(f"For a {group} that is already in the table, {known}.")
    elif analysis.headline.split == "time":
        yield Finding(
            f"With the rows shuffled, {figure('rows')}. That applies only to filling gaps between "
            "known dates, not to forecasting."
        )


def doubtful_target(analysis: Evidence) -> Iterator[Finding]:
    column = next(column for column in analysis.prepared.columns if column.role == "target")
    if column.found_codes:
        yield Finding(
            f"Rows in which {quoted(column.name)} is {joined(column.found_codes)} are left out, "
            "since that is taken to mean missing.",
            caution=True,
        )
    if column.suggested_code:
        yield Finding(
            f"The figures below take {column.suggested_code} in {quoted(column.name)} for a real "
            "value. If it means missing, declare that first.",
            caution=True,
        )


def small_numbers(analysis: Evidence) -> Iterator[Finding]:
    data = analysis.data
    cases = analysis.validation.n_cases
    if cases < FEW_CASES:
        tested = counted(cases, "group" if data.split == "groups" else "distinct row")
        yield Finding(f"Only {tested} could be tested, so every figure is rough.", caution=True)
    if data.classes is None:
        return
    sizes = np.bincount(data.y, minlength=len(data.classes))
    small = np.flatnonzero(sizes < MIN_CLASS_ROWS)
    names = [data.classes[position] for position in small]
    if len(small) == 1:
        rows = counted(int(sizes[small[0]]), "row")
        yield Finding(f"The class {listed(names)} is too small to judge: it has {rows}.", True)
    elif names:
        yield Finding(
            f"The classes {listed(names)} are too small to judge: each has fewer than "
            f"{MIN_CLASS_ROWS} rows.",
            caution=True,
        )


def possible_subjects(analysis: Evidence) -> Iterator[Finding]:
    """Many labels with a few rows each, which sway the target, may be patients or postcodes."""
    data = analysis.data
    if analysis.prepared.group_column:
        return
    for place, feature in enumerate(data.features):
        n_labels = len(feature.levels or ())
        if n_labels < max(MANY_LABELS, data.n_rows / FEW_ROWS_EACH):
            continue
        labels = pd.factorize(data.X[:, place])[0]
        if target_correlation(labels, outcomes(data.y, data.classes is None)) >= SWAYING:
            yield Finding(
                f"The score is for rows whose {quoted(feature.column)} is among the {n_labels:,} "
                "in this table. If each is one person or thing, and you will predict new ones, "
                "name it as the group column: the score may be far lower.",
                caution=True,
            )
            return
