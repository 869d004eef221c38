"""When subspaces help, put to the test."""

from bagging_core.lessons.subspaces.study import MemberScores
from bagging_core.ui.exercises import Exercise, Outcome


def _against_its_best(scored: MemberScores) -> Outcome:
    best, together = scored.member_scores.max(), scored.ensemble.score.mean
    return Outcome(
        "The vote" if together > best else "The best member",
        f"The best member scores {best:.1%}, and the vote {together:.1%}.",
    )


def _few_genes(scored: MemberScores) -> Outcome:
    return Outcome(
        "Yes" if scored.lead.low > 0 else "No",
        f"The ensemble scores {scored.ensemble.score.mean:.1%}, and one tree "
        f"{scored.single.score.mean:.1%}.",
    )


BEST_MEMBER = Exercise(
    "best-member",
    "Let each of 25 trees see 30 genes, of which a few matter. Which does better: their vote, "
    "or the best of them, picked with hindsight?",
    ("The vote", "The best member"),
    "subspace-members=25",
    _against_its_best,
    "Each member holds a scrap of the signal, and only the vote adds the scraps up.",
)
FEW_GENES = Exercise(
    "few-genes",
    "Now only 2 of the 2,000 genes matter. Do subspaces of 30 genes still beat one tree?",
    ("Yes", "No"),
    "telling=2&subspace-members=25",
    _few_genes,
    "Only about one member in thirty sees a gene that matters. Subspaces need a signal that is "
    "spread over many features.",
)
