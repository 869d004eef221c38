"""What a comparison of methods comes to, in words."""

import numpy as np

from bagging_core.analysis.scoring import lead_over_guess
from bagging_core.analysis.words import SPLIT_NAMES
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.trials import Trial
from bagging_core.lessons.compare.study import BAG_SHARES, BagSizeSweep, Ranking
from bagging_core.wording import counted, gap_text, joined, score_text

# More contenders than this are counted rather than named.
MAX_NAMED = 3


def recommendation(ranking: Ranking, guessing: Trial, task: Task) -> str:
    best, *others = ranking.contenders
    trials = ranking.trials
    score = score_text(trials[best].score.mean, task)
    if not _beats(trials[best], guessing, task):
        return (
            f"No clear winner: not even {best.noun}, the best at {score}, clearly beats guessing, "
            f"which scores {score_text(guessing.score.mean, task)}."
        )
    if not others:
        second = ranking.ranked[1]
        return (
            f"Choose {best.noun}: at {score} it is clearly ahead of all the others. Next comes "
            f"{second.noun}, at {score_text(trials[second].score.mean, task)}."
        )
    names = [method.noun for method in others]
    close = joined(names) if len(names) <= MAX_NAMED else f"{len(names)} others"
    if len(names) == len(trials) - 1:
        close = "all the others"
    return (
        f"No clear winner: the best score is {score}, by {best.noun}, but {close} "
        f"{'is' if len(names) == 1 else 'are'} within chance of it."
    )


def _beats(best: Trial, guessing: Trial, task: Task) -> bool:
    return lead_over_guess(best.scores, guessing.scores, best.folds, task).low > 0


def sweep_reading(sweep: BagSizeSweep, task: Task) -> str:
    bagging, pasting = (
        f"{BAG_SHARES[best]:.0%} of the rows ({score_text(trials[best].score.mean, task)})"
        for trials in (sweep.bagging, sweep.pasting)
        for best in [int(np.argmax([trial.score.mean for trial in trials]))]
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


def folds_text(trial: Trial, used: Dataset, whole: Dataset) -> str:
    sentence = f"All are tested on {SPLIT_NAMES[used.split]}, in the same "
    sentence += counted(len(trial.folds), "fold")
    if used.n_rows < whole.n_rows:
        sentence += f" of {used.n_rows:,} of the {whole.n_rows:,} rows, picked at random"
    return f"{sentence}."


def lead_text(lead: Estimate, task: Task) -> str:
    if not np.isfinite(lead.margin):
        return gap_text(lead.mean, task)
    return f"{gap_text(lead.mean, task)} ± {gap_text(lead.margin, task)}"


def duration_text(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.9995 else f"{max(1, 1000 * seconds):.0f} ms"
