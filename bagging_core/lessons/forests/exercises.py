"""What hiding features does, and what importances mean, put to the test."""

from collections.abc import Sequence

from bagging_core.lessons.forests.study import ForestScore, ImportanceStudy
from bagging_core.ui.exercises import Exercise, Outcome
from bagging_core.wording import gap_text, quoted

_DIRECTIONS = ("Better", "Worse", "The same")


def _direction(forest: ForestScore, other: ForestScore) -> str:
    rise, is_clear = forest.result.gain_over(other.result)
    return _DIRECTIONS[int(rise < 0) if is_clear else 2]


def _worse_trees(forests: Sequence[ForestScore]) -> Outcome:
    bagging, fewest = forests[0], forests[-1]
    return Outcome(
        _direction(fewest, bagging),
        f"Each tree errs on {fewest.tree_error:.1%} of the rows instead of {bagging.tree_error:.1%}"
        f", and the ensemble on {fewest.error:.1%} instead of {bagging.error:.1%}.",
    )


def _too_few(forests: Sequence[ForestScore]) -> Outcome:
    fewest, bagging = forests[0], forests[-1]
    return Outcome(
        _direction(fewest, bagging),
        f"The error is {fewest.error:.1%} with one at a time, and {bagging.error:.1%} with all.",
    )


def _stand_ins(found: ImportanceStudy) -> Outcome:
    cost, (stand_in, correlation) = found.plain.permutation[found.original], found.stand_in
    return Outcome(
        "Under 5 points" if cost < 0.05 else "5 to 20 points" if cost <= 0.2 else "Over 20 points",
        f"Shuffling {quoted(found.names[found.original])} costs {gap_text(cost, found.task)}. "
        f"The forest still has {quoted(stand_in)}, with a correlation of {correlation:.2f} to it.",
    )


WORSE_TREES = Exercise(
    "worse-trees",
    "Offer each split just one of Waveform's 21 features, at random. How does the ensemble do, "
    "against plain bagging?",
    _DIRECTIONS,
    "data=waveform",
    _worse_trees,
    "Even trees that cannot choose their feature make a good forest, since their mistakes differ.",
)
TOO_FEW = Exercise(
    "too-few",
    "Bury the features under 400 useless ones. If each split is offered just one, how does the "
    "forest do against plain bagging?",
    _DIRECTIONS,
    "useless=400",
    _too_few,
    "Most splits are offered nothing but noise, and no vote can mend trees that know so little.",
)
STAND_INS = Exercise(
    "stand-ins",
    "A forest tells tumours apart from 30 measurements. How much accuracy does it lose when the "
    "most important one is shuffled?",
    ("Under 5 points", "5 to 20 points", "Over 20 points"),
    "data=breast-cancer&ranked=data",
    _stand_ins,
    "Such features stand in for each other, so a low importance does not show that one is useless.",
)
