"""The two things that an average needs, put to the test: independence and some skill."""

from bagging_core.lessons.averaging.study import Crowd, Year, spread_of_mean
from bagging_core.ui.exercises import Exercise, Outcome

_SPREADS = {"About a fifth": 0.2, "About half": 0.5, "Over two thirds": 0.75}


def _shared_beans(year: Year) -> Outcome:
    left = float(spread_of_mean(year.machines, year.correlation))
    return Outcome(
        min(_SPREADS, key=lambda guess: abs(_SPREADS[guess] - left)),
        f"The spread falls from 1 to {left:.2f}.",
    )


def _poor_voters(crowd: Crowd) -> Outcome:
    one, many = crowd.votes.mean(), crowd.majority.mean()
    guess = "More often" if many > one else "Less often"
    return Outcome(
        "As often" if abs(many - one) < 0.03 else guess,
        f"A voter is right on {one:.0%} of the questions, and the majority on {many:.0%}.",
    )


SHARED_BEANS = Exercise(
    "shared-beans",
    "Mix 30 machines that share their beans, so that their correlation is 0.5. How much of the "
    "spread is left?",
    tuple(_SPREADS),
    "machines=30&machine-correlation=0.5",
    _shared_beans,
    "What the machines share cannot average out. Members share their training rows in the same "
    "way, which is why a random forest works so hard to make them differ.",
)
POOR_VOTERS = Exercise(
    "poor-voters",
    "Each of 101 voters is right 45% of the time. Is their majority right more often than one of "
    "them?",
    ("More often", "As often", "Less often"),
    "voters=101&voter-skill=0.45",
    _poor_voters,
    "A vote amplifies whichever way its voters lean. Members must be better than guessing.",
)
