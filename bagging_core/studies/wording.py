"""How results are put into words, the same on every page."""

import numpy as np

from bagging_core.datasets.dataset import Task
from bagging_core.learners.catalogue import LEARNERS
from bagging_core.modelling.recipe import Recipe


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {plural or noun + 's'}"


def members_text(recipe: Recipe) -> str:
    """Such as "500 trees"."""
    return counted(recipe.members, LEARNERS[recipe.learner].noun)


def single_text(recipe: Recipe) -> str:
    return f"one {LEARNERS[recipe.learner].noun}"


def number_text(value: float) -> str:
    """Three significant digits, without an exponent for everyday sizes."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.3g}"


def score_text(value: float, task: Task) -> str:
    """Accuracy as a percentage, or R²."""
    if np.isnan(value):
        return "–"
    return f"{value:.1%}" if task == "classification" else f"{value:.3f}".replace("-", "−")


def answer_text(answer: float, classes: tuple[str, ...] | None) -> str:
    return number_text(answer) if classes is None else classes[int(answer)]


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]
