"""Why small bags find anomalies, and what denoising costs, put to the test."""

from bagging_core.lessons.beyond_labels.anomalies import Hits
from bagging_core.lessons.beyond_labels.denoising import Denoised
from bagging_core.ui.exercises import Exercise, Outcome
from bagging_core.wording import amount

_MOST = ("Most of them", "Only a few")


def _most_found(found: int, planted: int) -> Outcome:
    return Outcome(_MOST[2 * found <= planted], f"It finds {found} of the {planted}.")


def _one_member(result: Denoised) -> Outcome:
    single, member = result.errors(result.single).mean(), result.growth[0].mean()
    return Outcome(
        "Better" if member < single else "Worse",
        f"Its error is {amount(member)} against {amount(single)}, and that of "
        f"{len(result.growth)} such members is {amount(result.growth[-1].mean())}.",
    )


LONE_ANOMALIES = Exercise[Hits](
    "lone-anomalies",
    "Plant the anomalies one by one, not in clumps. How many does one detector find now?",
    _MOST,
    "clump=1",
    lambda hits: _most_found(hits.single, hits.planted),
    "A lone anomaly has no neighbour to vouch for it. Clumps are what one detector misses.",
)
LARGE_BAGS = Exercise[Hits](
    "large-bags",
    "More data is usually better. Give each bag all 510 rows: how many does the ensemble find?",
    _MOST,
    "detector-bag=510",
    lambda hits: _most_found(hits.bagged, hits.planted),
    "Now every member knows the clumps, and takes them for ordinary. Small bags work because they "
    "leave the anomalies out.",
)
ONE_MEMBER = Exercise(
    "one-member",
    "Is one member, fitted on a bag of 100 images, better or worse than the model on all 400?",
    ("Better", "Worse"),
    "unlabelled=denoising&bag-images=100",
    _one_member,
    "The gain comes from averaging, not from better members.",
)
