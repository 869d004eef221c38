"""The verdict in plain words. Every sentence follows from a computed result."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bagging_core.analysis.classes import confusion, ranking_skill
from bagging_core.analysis.evidence import Evidence
from bagging_core.analysis.leaks import Leak
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.baselines import commonest_class
from bagging_core.evaluation.intervals import Estimate
from bagging_core.wording import (
    METRIC_NAMES,
    SPLIT_NAMES,
    amount,
    counted,
    gap_text,
    listed,
    quoted,
    score_text,
)

MIN_CLASS_ROWS = 10
FEW_CASES = 30
# A gain below this is written as zero, and is not worth a claim.
NO_GAIN = 0.0005


@dataclass(frozen=True)
class Finding:
    # Plain text, which may hold the user's names and labels.
    text: str
    # Whether it is a reason not to take the headline at face value.
    caution: bool = False


def findings(analysis: Evidence) -> tuple[Finding, ...]:
    parts = (
        _leaks,
        _doubtful_target,
        _headline,
        _against_guessing,
        _balance,
        _structure,
        _gain,
        _members,
        _small_numbers,
    )
    return tuple(finding for write in parts for finding in write(analysis))


def guess_name(analysis: Evidence) -> str:
    data = analysis.data
    if data.classes is None:
        return "always answering the average"
    commonest = data.classes[commonest_class(data, np.arange(data.n_rows))]
    # Where the classes are level, or trade places, each fold has its own commonest class.
    folds = analysis.validation.folds
    if any(data.classes[commonest_class(data, train)] != commonest for train, _ in folds):
        return "always answering the commonest class"
    return f"always answering {quoted(commonest)}"


def _leaks(analysis: Evidence) -> Iterator[Finding]:
    if not analysis.leaks:
        return
    headline, task = analysis.headline, analysis.task
    they, are, them = ("it", "is", "it") if len(analysis.leaking) == 1 else ("they", "are", "them")
    causes = ", and ".join(_cause(leak, quoted(analysis.data.target)) for leak in analysis.leaks)
    where = "" if headline.split == "rows" else f" on {SPLIT_NAMES[headline.split]}"
    without = next((score for score in analysis.scores if score.without), None)
    rest = "no column is left" if without is None else score_text(without.bagged, task)
    is_spare = without is not None and without.bagged >= headline.bagged
    yield Finding(
        f"{causes}{', though the other columns do as well' if is_spare else ''}: "
        f"{METRIC_NAMES[task]}{where} is {score_text(headline.bagged, task)} with {them} "
        f"and {rest} without. Unless {they} {are} known at the time of predicting, leave {them} "
        "out.",
        caution=True,
    )


def _cause(leak: Leak, target: str) -> str:
    names, is_one = listed(leak.columns), len(leak.columns) == 1
    if leak.kind == "alone":
        return f"{names} {'gives' if is_one else 'each give'} {target} away"
    if leak.kind == "part":
        return f"{names} {'looks' if is_one else 'each look'} like the main part of {target}"
    return f"{target} is the {leak.kind} of {names}"


def _headline(analysis: Evidence) -> Iterator[Finding]:
    score, task, target = analysis.headline, analysis.task, quoted(analysis.data.target)
    span, where = _span(score.interval, task), _where(analysis)
    if task == "classification":
        yield Finding(
            f"{where}, the ensemble gets {target} right {score_text(score.bagged, task)} of the "
            f"time ({span})."
        )
        return
    share = "none" if score.bagged < 0.005 else f"{score.bagged:.0%}"
    share = "over 99%" if score.bagged > 0.99 else share
    miss = analysis.residuals.misses.mean()
    yield Finding(
        f"{where}, the ensemble explains {share} of the variation in {target} "
        f"(R² {score_text(score.bagged, task)}, {span}) and misses by {amount(miss)} on average."
    )


def _span(interval: Estimate, task: Task) -> str:
    if not np.isfinite(interval.margin):
        return "from a single test"
    low, high = score_text(interval.low, task), score_text(interval.high, task)
    if low == high:
        return "nearly the same in every fold"
    return f"probably {low} to {high}"


def _where(analysis: Evidence) -> str:
    group = analysis.prepared.group_column
    if analysis.headline.split == "groups" and group:
        return f"For a new {quoted(group)}"
    return f"On {SPLIT_NAMES[analysis.headline.split]}"


def _against_guessing(analysis: Evidence) -> Iterator[Finding]:
    score, task = analysis.headline, analysis.task
    rivals = [(score.baseline, guess_name(analysis))]
    if score.last_known is not None:
        rivals.append((score.last_known, "repeating the last known value for a whole period"))
    rivals.sort(key=lambda rival: -rival[0])
    best, *others = (f"{name} ({score_text(value, task)})" for value, name in rivals)
    if score.lead.low > 0:
        yield Finding(f"That clearly beats {' and '.join([best, *others])}.")
        return
    if score.always_leads:
        text = f"That is ahead of {best} {_unconfirmed(analysis)}."
    elif score.lead.mean > max(score.lead.margin / 2, NO_GAIN):
        text = f"That is ahead of {best}, but the lead could be chance."
    else:
        text = f"That is no better than {best}"
        text += ", allowing for chance." if score.lead.mean > NO_GAIN else "."
    text += "".join(f" The weaker guess is {other}." for other in others)
    yield Finding(text, caution=True)
    ranking = ranking_skill(analysis.validation)
    if ranking is not None and ranking.low > 0.5 and analysis.data.classes is not None:
        rare = quoted(analysis.data.classes[analysis.positive])
        yield Finding(
            f"It still ranks rows usefully: a {rare} row gets a higher chance of {rare} than "
            f"another row does {ranking.mean:.0%} of the time. Choose a threshold to use that."
        )


def _unconfirmed(analysis: Evidence) -> str:
    """Five wins of five come by luck once in 32 times, which is short of the 95% asked for."""
    folds = "periods" if analysis.headline.split == "time" else "folds"
    return (
        f"in all {len(analysis.validation.folds)} {folds} tested, though too unevenly to rule out "
        "chance"
    )


def _balance(analysis: Evidence) -> Iterator[Finding]:
    if analysis.plan.recipe.balanced and analysis.classes is not None:
        balanced = confusion(analysis.validation).balanced_accuracy
        yield Finding(
            "Balanced bags give up accuracy to find rare classes. With each class counting "
            f"equally, {balanced:.1%} are right; guessing gets {1 / len(analysis.classes):.1%}."
        )


def _structure(analysis: Evidence) -> Iterator[Finding]:
    split, prepared = analysis.headline.split, analysis.prepared
    if split == "rows":
        return
    shuffled = next(s for s in analysis.scores if s.split == "rows" and not s.without)
    figure = f"{METRIC_NAMES[analysis.task]} is {score_text(shuffled.bagged, analysis.task)}"
    if split == "groups":
        group = quoted(prepared.group_column) if prepared.group_column else "group"
        text = f"That applies only to more rows of a {group} that is already in the table."
    else:
        text = "That applies only to filling gaps between known dates, not to forecasting."
    yield Finding(f"With the rows shuffled, {figure}. {text}")


def _gain(analysis: Evidence) -> Iterator[Finding]:
    score, task = analysis.headline, analysis.task
    gain, single = score.gain, score_text(score.single, task)
    one = analysis.plan.recipe.single_text
    size = gap_text(abs(gain.mean), task)
    if abs(gain.mean) < NO_GAIN:
        yield Finding(f"Bagging made no difference: {one} also scores {single}.")
    elif score.always_gains and not gain.beyond_chance:
        yield Finding(
            f"Bagging may have helped: {one} scores {single}, and the ensemble gains {size}. It is "
            f"ahead {_unconfirmed(analysis)}."
        )
    elif not gain.beyond_chance:
        change = "gain" if gain.mean > 0 else "loss"
        yield Finding(
            f"Bagging made no clear difference: {one} scores {single}, and the {change} of {size} "
            "could be chance."
        )
    elif gain.mean < 0:
        yield Finding(
            f"Bagging hurt: {one} scores {single}, and the loss of {size} is beyond chance."
        )
    elif score.lead.mean <= NO_GAIN:
        yield Finding(
            f"Bagging only brought the score nearer to guessing: {one} scores {single}, and the "
            f"gain of {size} is beyond chance."
        )
    else:
        yield Finding(
            f"Bagging helped: {one} scores {single}, and the gain of {size} is beyond chance."
        )


def _members(analysis: Evidence) -> Iterator[Finding]:
    curve = analysis.curve
    members = curve.sizes[-1]
    if members == 1:
        return
    if curve.enough == members:
        yield Finding(f"The score was still rising at {members:,} members, so more may help.")
    else:
        enough = "One member is" if curve.enough == 1 else f"About {curve.enough:,} members are"
        rest = "nothing" if curve.rest < NO_GAIN else f"only {gap_text(curve.rest, analysis.task)}"
        yield Finding(f"{enough} enough: going on to {members:,} adds {rest}.")


def _doubtful_target(analysis: Evidence) -> Iterator[Finding]:
    column = next(column for column in analysis.prepared.columns if column.role == "target")
    if column.suggested_code:
        yield Finding(
            f"The figures below take {column.suggested_code} in {quoted(column.name)} for a real "
            "value. If it means missing, declare that first.",
            caution=True,
        )


def _small_numbers(analysis: Evidence) -> Iterator[Finding]:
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
