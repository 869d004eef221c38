"""How the lessons name a model and its answers."""

from bagging_core.learners.catalogue import LEARNERS
from bagging_core.modelling.recipe import Recipe
from bagging_core.wording import amount, counted


def members_text(recipe: Recipe) -> str:
    """Such as "500 trees"."""
    return counted(recipe.members, LEARNERS[recipe.learner].noun)


def single_text(recipe: Recipe) -> str:
    return f"one {LEARNERS[recipe.learner].noun}"


def answer_text(answer: float, classes: tuple[str, ...] | None) -> str:
    return amount(answer) if classes is None else classes[int(answer)]
