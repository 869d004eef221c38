"""The Playground's results, read out as sentences."""

from functools import partial

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.lessons.playground.scores import ModelScores
from bagging_core.lessons.playground.votes import Votes
from bagging_core.lessons.readings import no_r2_text
from bagging_core.modelling.plane import Plane
from bagging_core.modelling.recipe import Recipe
from bagging_core.wording import (
    METRIC_NAMES,
    amount,
    answer_text,
    counted,
    error_text,
    gap_text,
    score_text,
)

# An ensemble has settled once its error stays within this share of the final one.
SETTLED = 0.05


def comparison(single: ModelScores, bagged: ModelScores, recipe: Recipe) -> str:
    before, after = single.unseen, bagged.unseen
    task = after.rows.task
    rows = counted(after.rows.n_rows, "fresh row" if bagged.fresh else "test row")
    rise, is_clear = after.gain_over(before)
    if np.isnan(rise):
        return no_r2_text(rows)
    size = gap_text(abs(rise), task)
    if not is_clear:
        verdict = "too close to tell apart"
    else:
        verdict = f"the ensemble {'gains' if rise > 0 else 'loses'} {size}"
    return (
        f"On {rows}, the {METRIC_NAMES[task]} is "
        f"{score_text(before.score, task)} for {recipe.single_text} and "
        f"{score_text(after.score, task)} for an ensemble of {recipe.members_text}: {verdict}."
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
        else f"From {counted(settled, 'member')} on, it stays within {SETTLED:.0%} of that."
    )
    return (
        f"On the {'fresh' if scores.fresh else 'test'} rows, the error goes from {show(first)} "
        f"with the first member to {show(last)} with all {scores.sizes[-1]:,}. {ending}"
    )


def vote_tally(result: Votes, plane: Plane) -> str:
    n_members, votes = len(result.answers), result.answers[result.voters]
    if result.row is None or result.actual is None:
        values = zip(plane.features, plane.rows_at(result.point[None])[0], strict=True)
        place = ", ".join(f"{x.name} = {answer_text(value, x.levels)}" for x, value in values)
        opening, who = f"At {place}", "the ensemble's"
    else:
        opening = (
            f"Row {result.row + 1} ({plane.target}: {answer_text(result.actual, plane.classes)}) "
            f"is in {n_members - len(votes):,} of {counted(n_members, 'bag')}"
        )
        if not len(votes):
            return f"{opening}, so no member can give it an out-of-bag vote."
        opening, who = f"{opening}. Among the members that never saw it", "their"
    if plane.classes is None:
        tally = f"the answers run from {amount(votes.min())} to {amount(votes.max())}"
    else:
        counts = np.bincount(votes.astype(int))
        leaders = [label for label in np.argsort(-counts, kind="stable")[:3] if counts[label]]
        shares = ", ".join(f"{counts[label]:,} for {plane.classes[label]}" for label in leaders)
        tally = f"the votes are {shares}{' and more' if np.count_nonzero(counts) > 3 else ''}"
    return f"{opening}, {tally}; {who} answer is {answer_text(result.outcome, plane.classes)}."


def edit_effect(single: Floats, bagged: Floats, plane: Plane, recipe: Recipe) -> str:
    """What the last edit did, from the two models' `votes.changes`."""
    if plane.is_curve:
        return (
            f"Your last edit moved the curve of {recipe.single_text} by up to "
            f"{amount(single.max())}, and the ensemble's by up to {amount(bagged.max())}."
        )
    return (
        f"Your last edit changed the class of {single.mean():.2%} of the plane for "
        f"{recipe.single_text}, and of {bagged.mean():.2%} for the ensemble (shaded purple)."
    )
