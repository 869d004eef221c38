"""Each drawn feature has one candidate split, and one of the best is drawn at random."""

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined
from bagging_core.engine.learners.trees.workspace import MARGIN, TOO_SMALL, Candidates
from bagging_core.engine.sampling.streams import below


@inlined
def propose(candidates: Candidates, slot: int, score: float, rank: int, missing_left: bool) -> None:
    """A feature is tried first with its missing rows on the right, then with any on the left."""
    if not missing_left or score > max(candidates.scores[slot], MARGIN * candidates.scores[slot]):
        candidates.scores[slot], candidates.ranks[slot] = score, rank
        candidates.missing_left[slot] = missing_left


@inlined
def floor_under(best: float) -> float:
    """No score up to this can tie with `best`."""
    return best / MARGIN**2 if best > 0 else TOO_SMALL


@inlined
def best_score(candidates: Candidates, slots: Array) -> float:
    best = candidates.scores[slots[0]]
    for slot in slots:
        best = best if best > candidates.scores[slot] else candidates.scores[slot]
    return best


@inlined
def draw_best(candidates: Candidates, slots: Array, best: float, tied: Array, stream: Array) -> int:
    n_tied = 0
    for slot in slots:
        tied[n_tied] = slot
        n_tied += MARGIN * candidates.scores[slot] >= best
    return int(tied[below(stream, n_tied)])
