"""The Playground's results, read out as sentences."""

from functools import partial

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.lessons.playground.study import LISTED_CLASSES, ModelScores, Votes
from bagging_core.lessons.readings import ensemble_text, no_r2_text
from bagging_core.models.plane import Plane
from bagging_core.models.recipe import Recipe
from bagging_core.wording import (
    METRIC_NAMES,
    amount,
    answer_text,
    counted,
    error_text,
    gap_between,
    score_text,
)

# An ensemble has settled once its error stays within this share of the final one.
SETTLED = 0.05
# Less of the plane than this would be written as 0.0%.
NO_CHANGE = 0.0005
_MEANS = {"average": "mean", "median": "median", "weighted": "weighted mean"}


def comparison(single: ModelScores, bagged: ModelScores, recipe: Recipe) -> str:
    before, after = single.unseen, bagged.unseen
    task = after.rows.task
    rows = counted(after.rows.n_rows, "fresh row" if bagged.fresh else "test row")
    rise, is_clear = after.gain_over(before)
    if np.isnan(rise):
        return no_r2_text(rows)
    if recipe.members == 1:
        verdict = "it takes more members to make a vote"
    elif not is_clear:
        verdict = "too close to tell apart"
    else:
        size = gap_between(before.score, after.score, task)
        verdict = f"the ensemble {'gains' if rise > 0 else 'loses'} {size}"
    return (
        f"On {rows}, the {METRIC_NAMES[task]} is "
        f"{score_text(before.score, task)} for {recipe.single_text} and "
        f"{score_text(after.score, task)} for {ensemble_text(recipe.members, recipe.kind.noun)}: "
        f"{verdict}."
    )


def growth(scores: ModelScores) -> str:
    result = scores.unseen
    first, last = result.curve[[0, -1]]
    show = partial(error_text, task=result.rows.task)
    if len(scores.sizes) == 1:
        return f"The only member has an error of {show(last)}. Add members to see it change."
    unsettled = np.flatnonzero(np.abs(result.curve - last) > SETTLED * last)
    settled = scores.sizes[unsettled[-1] + 1 if len(unsettled) else 0]
    ending = (
        "It has not settled yet."
        if settled == scores.sizes[-1]
        else f"From {counted(settled, 'member')} on, it hardly changes."
    )
    return (
        f"On the {'fresh' if scores.fresh else 'test'} rows, the error goes from {show(first)} "
        f"with the first member to {show(last)} with all {scores.sizes[-1]:,}. {ending}"
    )


def vote_tally(result: Votes, plane: Plane) -> str:
    n_members, votes = len(result.answers), result.answers[result.voters]
    if result.row is None or result.actual is None:
        values = zip(plane.features, plane.rows_at(result.point[None])[0], strict=True)
        opening = "At " + ", ".join(f"{x.name} = {answer_text(v, x.levels)}" for x, v in values)
    else:
        opening = (
            f"Row {result.row + 1} ({plane.target}: {answer_text(result.actual, plane.classes)}) "
            f"is in {n_members - len(votes):,} of {counted(n_members, 'bag')}"
        )
        if not len(votes):
            return f"{opening}, so no member can give it an out-of-bag vote."
        opening += ". Among the members that never saw it"
    outcome = answer_text(result.outcome, plane.classes)
    if plane.classes is None:
        span = f"from {amount(votes.min())} to {amount(votes.max())}"
        return f"{opening}, the answers run {span}, and their {_MEANS[result.rule]} is {outcome}."
    counts = np.bincount(votes.astype(int), minlength=len(plane.classes))
    leaders = list(result.by_class())[:LISTED_CLASSES]
    tally = ", ".join(f"{counts[label]:,} for {plane.classes[label]}" for label in leaders)
    tally += " and more" if np.count_nonzero(counts) > LISTED_CLASSES else ""
    return f"{opening}, the votes are {tally}. {_decision(result, counts, outcome)}"


def edit_effect(single: Floats, bagged: Floats, plane: Plane, recipe: Recipe) -> str:
    """What the last edit did, from the two models' `study.changes`."""
    other = ensemble_text(recipe.members, recipe.kind.noun)
    if plane.is_curve:
        return (
            f"Your last edit moved the curve of {recipe.single_text} by up to "
            f"{amount(single.max())}, and that of {other} by up to {amount(bagged.max())}."
        )
    if max(single.mean(), bagged.mean()) < NO_CHANGE:
        return f"Your last edit changed neither model on as much as {NO_CHANGE:.2%} of the plane."
    return (
        f"Your last edit changed the class of {single.mean():.1%} of the plane for "
        f"{recipe.single_text}, and of {bagged.mean():.1%} for {other} (shaded purple)."
    )


def _decision(result: Votes, counts: Ints, outcome: str) -> str:
    """With the cause, wherever the count of votes alone does not give it."""
    winner = int(result.outcome)
    if np.count_nonzero(counts >= counts[winner]) == 1:
        return f"So the answer is {outcome}."
    if np.count_nonzero(result.shares == result.shares[winner]) > 1:
        return f"It is a tie, which goes to the first class, {outcome}."
    share = f"{result.shares[winner]:.1%}"
    if result.rule == "weighted":
        return f"But {outcome} wins, since its voters are more skilled, with {share} of the weight."
    return (
        f"But {outcome} wins, since its voters are surer: the ensemble averages the members' "
        f"probabilities, and that gives {outcome} {share}."
    )
