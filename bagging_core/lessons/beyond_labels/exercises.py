"""Why small bags find anomalies, and what denoising costs, put to the test."""

from bagging_core.lessons.beyond_labels.anomalies import Finds
from bagging_core.lessons.beyond_labels.denoising import Denoised
from bagging_core.ui.exercises import Exercise, Outcome
from bagging_core.wording import amount

_MOST = ("Most of them", "Only a few")


def _one_detector(finds: Finds) -> Outcome:
    evidence = f"It finds {finds.single} of the {finds.planted}."
    return Outcome(_MOST[2 * finds.single <= finds.planted], evidence)


def _ensemble(finds: Finds) -> Outcome:
    evidence = f"It finds {finds.bagged} of the {finds.planted}."
    return Outcome(_MOST[2 * finds.bagged <= finds.planted], evidence)


def _one_member(result: Denoised) -> Outcome:
    single, member = result.errors(result.single).mean(), result.growth[0].mean()
    return Outcome(
        "Better" if member < single else "Worse",
        f"Its error is {amount(member)} against {amount(single)}, and that of "
        f"{len(result.growth)} such members is {amount(result.growth[-1].mean())}.",
    )


LONE_ANOMALIES = Exercise(
    "lone-anomalies",
    "Plant the anomalies one by one, not in clumps. How many does one detector find now?",
    _MOST,
    "clump=1",
    _one_detector,
    "A lone anomaly has no neighbour to vouch for it. Clumps are what one detector misses.",
)
LARGE_BAGS = Exercise(
    "large-bags",
    "More data is usually better. Give each bag all 510 rows: how many does the ensemble find?",
    _MOST,
    "detector-bag=510",
    _ensemble,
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
