"""What a beginner expects of bagging, put to the test."""

from collections.abc import Sequence
from typing import NamedTuple

from bagging_core.arrays import Floats
from bagging_core.lessons.playground.readings import SETTLED
from bagging_core.lessons.playground.study import ModelScores
from bagging_core.ui.exercises import Exercise, Outcome


class Scene(NamedTuple):
    single: ModelScores
    bagged: ModelScores
    # What the last edit did to each model's map.
    changes: Sequence[Floats]


def _one_label(scene: Scene) -> Outcome:
    single, bagged = (change.mean() for change in scene.changes)
    guess = "The single tree" if single > 2 * bagged else "Both about equally"
    return Outcome(
        "The ensemble" if bagged > 2 * single else guess,
        f"The tree changes its answer on {single:.1%} of the plane, the ensemble on {bagged:.1%}.",
    )


def _straight_line(scene: Scene) -> Outcome:
    single, bagged = scene.single.unseen, scene.bagged.unseen
    rise = bagged.score - single.score
    return Outcome(
        "It stays the same" if abs(rise) < 0.005 else "It gains" if rise > 0 else "It loses",
        f"One line scores {single.score:.1%}, and their ensemble {bagged.score:.1%}.",
    )


def _many_members(scene: Scene) -> Outcome:
    sizes, errors = scene.bagged.sizes, scene.bagged.unseen.curve
    middle = next(place for place, size in enumerate(sizes) if size >= 50)
    change = errors[-1] / errors[middle] - 1
    guess = "It rises again" if change > 0 else "It keeps falling"
    return Outcome(
        "It levels off" if abs(change) <= SETTLED else guess,
        f"The error on fresh rows is {errors[middle]:.1%} with {sizes[middle]} members and "
        f"{errors[-1]:.1%} with {sizes[-1]:,}.",
    )


ONE_LABEL = Exercise(
    "one-label",
    "One mislabelled row of class A turns up deep among the Bs. Which model changes more?",
    ("The single tree", "The ensemble", "Both about equally"),
    "tool=add&edits=add_1.5_-0.8_0",
    _one_label,
    "A full tree must get every training row right. Most bags never draw the row, so the members "
    "that believe it are outvoted.",
)
STRAIGHT_LINE = Exercise(
    "straight-line",
    "Bag straight lines instead of trees. What does that do to a line's accuracy?",
    ("It gains", "It stays the same", "It loses"),
    "learner=linear&members=100&bag=375",
    _straight_line,
    "Every bag gives nearly the same line, so there are no accidents to cancel. Bagging steadies a "
    "model, but cannot make it more flexible.",
)
MANY_MEMBERS = Exercise(
    "many-members",
    "Can there be too many members? With some labels wrong, what does the error do up to 1,000?",
    ("It keeps falling", "It levels off", "It rises again"),
    "members=1000&label-noise=0.2",
    _many_members,
    "A new member only makes the same average more exact. More of them cost time, not accuracy.",
)
