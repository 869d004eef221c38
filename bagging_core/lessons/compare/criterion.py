"""What the methods are ranked by: the verdict's own score, or one of the other measures."""

from dataclasses import dataclass

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.measures import (
    MEASURES,
    by_fold,
    measured,
    measured_lead,
    measures_for,
)
from bagging_core.wording import METRIC_NAMES, amount, gap_text, score_text

SCORE = "score"
_MEANINGS = {
    "auc": "AUC is the chance that a row of a class is ranked above a row that is not.",
    "average_precision": "Average precision is high when the top of the ranking is mostly hits.",
    "brier": "The Brier loss is the squared error of the predicted probabilities. Lower is better.",
    "mean_absolute_error": "The mean miss is the mean absolute error. Lower is better.",
}
_SCORE_MEANINGS: dict[Task, str] = {
    "classification": "Accuracy is the share of right answers.",
    "regression": "R² is 1 for no error, and 0 for always guessing the mean.",
}


@dataclass(frozen=True)
class Criterion:
    task: Task
    key: str = SCORE

    @property
    def name(self) -> str:
        return METRIC_NAMES[self.task] if self.key == SCORE else MEASURES[self.key].name

    @property
    def meaning(self) -> str:
        return _MEANINGS.get(self.key, _SCORE_MEANINGS[self.task])

    @property
    def sign(self) -> int:
        """−1 where less is better."""
        return -1 if self.key != SCORE and MEASURES[self.key].is_loss else 1

    @property
    def is_share(self) -> bool:
        """Whether it is written as a percentage."""
        return self.text(0.5).endswith("%")

    def text(self, value: float) -> str:
        return score_text(value, self.task) if self.key == SCORE else MEASURES[self.key].text(value)

    def gap_text(self, gap: float) -> str:
        return gap_text(gap, self.task) if self.is_share or self.key == SCORE else amount(gap)

    def of(self, validation: CrossValidation) -> Estimate:
        return validation.score if self.key == SCORE else measured(validation, self.key)

    def by_fold(self, validation: CrossValidation) -> Floats:
        return validation.scores if self.key == SCORE else by_fold(validation, self.key)

    def lead(self, first: CrossValidation, second: CrossValidation, comparisons: int) -> Estimate:
        """How much better `first` is."""
        if self.key == SCORE:
            return first.lead_over(second, comparisons)
        return measured_lead(first, second, self.key, comparisons)

    def beats_guessing(self, validation: CrossValidation, guess: CrossValidation) -> bool:
        is_score = self.key == SCORE
        return (
            validation.lead_over_guess(guess) if is_score else self.lead(validation, guess, 1)
        ).low > 0


def criteria_for(task: Task) -> dict[str, Criterion]:
    keys = [SCORE, *(key for key in measures_for(task) if key in _MEANINGS)]
    return {key: Criterion(task, key) for key in keys}
