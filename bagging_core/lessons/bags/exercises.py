"""What drawing at random does to a bag, put to the test."""

from bagging_core.lessons.bags.study import Drawing
from bagging_core.ui.exercises import Exercise, Outcome

_SHARES = {"None": 0.0, "A tenth": 0.1, "A third": 1 / 3, "Half": 0.5}


def _left_out(drawings: tuple[Drawing, Drawing]) -> Outcome:
    share = (drawings[0].counts == 0).mean()
    return Outcome(
        min(_SHARES, key=lambda guess: abs(_SHARES[guess] - share)),
        f"These {len(drawings[0].counts)} bags miss {share:.1%} of the rows on average.",
    )


def _pasting_all(drawings: tuple[Drawing, Drawing]) -> Outcome:
    bagging, pasting = (len({tuple(bag) for bag in one.counts}) for one in drawings)
    n_bags = len(drawings[1].counts)
    return Outcome(
        "Just one" if pasting == 1 else "All five" if pasting == n_bags else "Two to four",
        f"Different bags: {pasting} without replacement, and {bagging} with it.",
    )


LEFT_OUT = Exercise(
    "left-out",
    "A bootstrap sample makes 200 draws from 200 rows. About how many of the rows does it miss?",
    tuple(_SHARES),
    "balls=200&draws=200&bags=50",
    _left_out,
    "Every repeat takes the place of another row. So each row is out-of-bag for a good third of "
    "the members, who can test on it for free.",
)
PASTING_ALL = Exercise(
    "pasting-all",
    "Five bags each draw 7 of the 7 balls, without replacement. How many different bags are there?",
    ("Just one", "Two to four", "All five"),
    "draws=7",
    _pasting_all,
    "Only the order differs, and a model ignores that. Putting each ball back is what lets "
    "full-size bags differ.",
)
