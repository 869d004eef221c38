"""Sentences that several lessons share."""

from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.holdout import HoldoutScore
from bagging_core.wording import SPLIT_NAMES, counted, sentence_case


def folds_text(validation: CrossValidation, used: Dataset, whole: Dataset) -> str:
    sentence = f"All are tested on {SPLIT_NAMES[used.split]}, in the same "
    sentence += counted(len(validation.folds), "fold")
    if used.n_rows < whole.n_rows:
        sentence += f" of {used.n_rows:,} of the {whole.n_rows:,} rows, picked at random"
    return f"{sentence}."


def no_r2_text(rows: str) -> str:
    return f"R² cannot be worked out on {rows}, because the target does not vary there."


def winner_text(name: str, result: HoldoutScore, bagging: HoldoutScore) -> str:
    rise, is_clear = result.gain_over(bagging)
    return f"{name if rise > 0 else 'bagging'} wins" if is_clear else "too close to call"


def ensemble_text(members: int, noun: str) -> str:
    """One member is no ensemble."""
    return f"one {noun} on one bag" if members == 1 else f"the ensemble of {counted(members, noun)}"


def ensemble_name(members: int, noun: str) -> str:
    return sentence_case(ensemble_text(members, noun).removeprefix("the "))
