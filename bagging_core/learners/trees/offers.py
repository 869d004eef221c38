"""Each drawn feature offers its best cut, and one of the best offers is taken at random."""

from bagging_core.arrays import Array
from bagging_core.compiled import inlined
from bagging_core.learners.trees.workspace import MARGIN, TOO_SMALL, Offers
from bagging_core.sampling.streams import below


@inlined
def offer(offers: Offers, slot: int, score: float, rank: int, missing_left: bool) -> None:
    """A feature offers first with its missing rows on the right, then with any on the left."""
    if not missing_left or score > max(offers.scores[slot], MARGIN * offers.scores[slot]):
        offers.scores[slot], offers.ranks[slot] = score, rank
        offers.missing_left[slot] = missing_left


@inlined
def floor_under(best: float) -> float:
    """No score up to this can tie with `best`."""
    return best / MARGIN**2 if best > 0 else TOO_SMALL


@inlined
def best_score(offers: Offers, slots: Array) -> float:
    best = offers.scores[slots[0]]
    for slot in slots:
        best = best if best > offers.scores[slot] else offers.scores[slot]
    return best


@inlined
def take_offer(offers: Offers, slots: Array, best: float, tied: Array, stream: Array) -> int:
    n_tied = 0
    for slot in slots:
        tied[n_tied] = slot
        n_tied += MARGIN * offers.scores[slot] >= best
    return int(tied[below(stream, n_tied)])
