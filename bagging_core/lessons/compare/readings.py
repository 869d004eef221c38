"""What a comparison of methods comes to, in words."""

import numpy as np

from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.lessons.compare.study import BAG_SHARES, BagSizeSweep, Method, Ranking
from bagging_core.lessons.readings import as_written
from bagging_core.wording import joined, score_text

# More tied methods than this are counted rather than named.
MAX_NAMED = 3


def recommendation(ranking: Ranking, guessing: CrossValidation) -> str:
    criterion, validations = ranking.criterion, ranking.validations
    if np.isnan([score.mean for score in ranking.scores.values()]).any():
        return f"The {criterion.name} cannot be worked out on these folds."
    best, *others = ranking.tied_for_best
    score = criterion.text(ranking.scores[best].mean)
    if not criterion.beats_guessing(validations[best], guessing):
        return (
            f"No clear winner: not even {best.noun}, the best at {score}, clearly beats guessing, "
            f"which scores {criterion.text(criterion.of(guessing).mean)}."
        )
    if not others:
        second = ranking.ranked[1]
        return (
            f"Choose {best.noun}: at {score} it is clearly ahead of all the others. Next comes "
            f"{second.noun}, at {criterion.text(ranking.scores[second].mean)}."
        )
    names = [method.noun for method in others]
    close = joined(names) if len(names) <= MAX_NAMED else f"{len(names)} others"
    if len(names) == len(validations) - 1:
        close = "all the others"
    return (
        f"No clear winner: the best {criterion.name} is {score}, by {best.noun}, but {close} "
        f"{'is' if len(names) == 1 else 'are'} within chance of it."
    )


def sweep_reading(sweep: BagSizeSweep, task: Task) -> str:
    bagging, pasting = (
        f"{BAG_SHARES[best]:.0%} of the rows ({score_text(validations[best].score.mean, task)})"
        for validations in (sweep.bagging, sweep.pasting)
        for best in [int(np.argmax([validation.score.mean for validation in validations]))]
    )
    apart = [
        f"{share:.0%}"
        for share, first, second in zip(BAG_SHARES, sweep.bagging, sweep.pasting, strict=True)
        if first.lead_over(second, len(BAG_SHARES)).beyond_chance
    ]
    where = f"only at {joined(apart)}" if apart else "at no size"
    return (
        f"Bagging does best with {bagging} and pasting with {pasting}. The two differ by more "
        f"than chance {where}."
    )


def lead_text(ranking: Ranking, method: Method, reference: Method) -> str:
    """The gap between the two scores as they are written, so that the figures add up."""
    criterion, margin = ranking.criterion, ranking.lead(method, reference).margin
    ours, theirs = (as_written(criterion.text(ranking.scores[x].mean)) for x in (method, reference))
    gap = criterion.gap_text(round(criterion.sign * (ours - theirs), 12))
    return f"{gap} ± {criterion.gap_text(margin)}" if np.isfinite(margin) else gap


def duration_text(seconds: float) -> str:
    if np.isnan(seconds):
        return "–"
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{max(1, 1000 * seconds):.0f} ms"
