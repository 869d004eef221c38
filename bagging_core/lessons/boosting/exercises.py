"""Where boosting and bagging part ways, put to the test."""

from bagging_core.lessons.boosting.study import Curves
from bagging_core.ui.exercises import Exercise, Outcome
from bagging_core.wording import amount

# A change of less than this share of the error counts as none.
SLIGHT = 0.05


def _stumps(curves: Curves) -> Outcome:
    bagged, boosted = curves.unseen
    rise, is_clear = boosted.gain_over(bagged)
    return Outcome(
        ("Boosting" if rise > 0 else "Bagging") if is_clear else "Neither",
        f"Bagged stumps score {bagged.score:.1%}, and boosted ones {boosted.score:.1%}.",
    )


def _many_rounds(curves: Curves) -> Outcome:
    sizes, errors = curves.sizes, curves.unseen[-1].curve
    guess = (
        "It keeps falling"
        if errors[len(errors) // 2] > (1 + SLIGHT) * errors[-1]
        else "It levels off"
    )
    return Outcome(
        "It rises again" if errors[-1] > (1 + SLIGHT) * errors.min() else guess,
        f"It is {amount(errors.min())} after round {sizes[errors.argmin()]}, and "
        f"{amount(errors[-1])} after round {sizes[-1]}.",
    )


STUMPS = Exercise(
    "stumps",
    "Give both sides stumps: trees with a single split. Which ends up more accurate?",
    ("Bagging", "Boosting", "Neither"),
    "boosting-depth=1",
    _stumps,
    "Bagged stumps all make about the same cut. Each boosted one mends what the others miss, so "
    "boosting lowers the bias.",
)
MANY_ROUNDS = Exercise(
    "many-rounds",
    "More bagged trees never overfit. What does boosting's error on fresh rows do over 100 rounds?",
    ("It keeps falling", "It levels off", "It rises again"),
    "boosting-rounds=100&learning-rate=0.5",
    _many_rounds,
    "Once the curve is learned, the residuals are only noise, and further trees fit that. So "
    "boosting needs to be stopped in time.",
)
