"""Which learners gain, put to the test on other data."""

from bagging_core.lessons.learners.gains import Gains
from bagging_core.ui.exercises import Exercise, Outcome

_RIVALS = {"The tree": "Tree", "The neighbours": "Neighbours", "The linear model": "Linear"}


def _most_gain(gains: Gains) -> Outcome:
    found = {one.name: one.gain.mean for one in gains.learners}
    tree, neighbours, linear = (
        f"{found[name]:z.0%}".replace("-", "−") for name in _RIVALS.values()
    )
    return Outcome(
        max(_RIVALS, key=lambda guess: found[_RIVALS[guess]]),
        f"Bagging removes {tree} of the tree's error, {neighbours} of the neighbours' and {linear} "
        "of the linear model's.",
    )


def _best_in_the_end(gains: Gains) -> Outcome:
    gainer = max(gains.learners, key=lambda one: one.gain.mean)
    best = min(gains.learners, key=lambda one: one.bagged_error)
    return Outcome(
        "Yes" if best is gainer else "No",
        f"The {gainer.noun} gains most and ends with an error of {gainer.bagged_error:.1%}. The "
        f"lowest is the bagged {best.noun}'s, {best.bagged_error:.1%}.",
    )


_SMALL = "rows=200&resamples=6&gain-members=10"
MOST_GAIN = Exercise(
    "most-gain",
    "On a noisy sine curve, which of these gains most from bagging?",
    tuple(_RIVALS),
    f"data=sine&{_SMALL}",
    _most_gain,
    "The tree chases every noisy row. The others already average over several rows, and barely "
    "change from bag to bag.",
)
BEST_IN_THE_END = Exercise(
    "best-in-the-end",
    "On Waveform, is the learner that gains most also the best one in the end?",
    ("Yes", "No"),
    f"data=waveform&{_SMALL}",
    _best_in_the_end,
    "A large gain shows that there was much to mend. A learner that suits the data can be "
    "ahead with less.",
)
