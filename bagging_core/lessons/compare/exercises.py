"""Whether there is a best method, put to the test."""

from bagging_core.lessons.compare.study import Ranking
from bagging_core.ui.exercises import Exercise, Outcome


def _few_rows(ranking: Ranking) -> Outcome:
    n_tied = len(ranking.tied_for_best)
    return Outcome(
        "Yes" if n_tied == 1 else "No",
        f"{n_tied} of the {ranking.n_methods} methods are within chance of the best score.",
    )


def _rows_or_features(ranking: Ranking) -> Outcome:
    scores = {method.key: one.score.mean for method, one in ranking.validations.items()}
    return Outcome(
        "Half the rows" if scores["pasting"] > scores["subspaces"] else "Half the features",
        f"Pasting scores {scores['pasting']:.1%}, and subspaces {scores['subspaces']:.1%}.",
    )


FEW_ROWS = Exercise(
    "few-rows",
    "Are 60 rows of the moons enough to name a winner?",
    ("Yes", "No"),
    "data=moons&rows=60&members=25",
    _few_rows,
    "One method always comes first, but on so few rows the order is mostly luck.",
)
ROWS_OR_FEATURES = Exercise(
    "rows-or-features",
    "On XOR, a 2 × 2 chessboard, should each member get half the rows or half the features?",
    ("Half the rows", "Half the features"),
    "data=xor&rows=100&members=25",
    _rows_or_features,
    "The class depends on both features at once, so a member that sees only one must guess.",
)
