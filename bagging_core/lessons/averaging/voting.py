"""Five members' votes, counted under each of the engine's voting rules by the engine itself."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.engine.ensemble.committee import Committee, decide
from bagging_core.engine.learners.stacked import StackedMembers

ANIMALS = ("cat", "dog", "fox")
RULES = ("majority", "weighted", "average")
_PHOTO = np.zeros((1, 1))


@dataclass(frozen=True, eq=False)
class Count:
    # Members × classes: what each member adds to each class's share of the vote.
    parts: Floats
    shares: Floats
    winner: int

    @property
    def is_tied(self) -> bool:
        return self.shares.tolist().count(self.shares[self.winner]) > 1


@dataclass(frozen=True, eq=False)
class CountedVotes:
    # Members × classes.
    probabilities: Floats
    weights: Floats
    counts: dict[str, Count]


class _FixedMembers(StackedMembers):
    def __init__(self, probabilities: Floats) -> None:
        self._probabilities = probabilities
        self.n_members, self.n_classes = probabilities.shape
        self.block_rows, self.block_members = 1, self.n_members

    def stacks(self, X: Floats, groups: list[range]) -> Iterator[Floats]:
        return (self._probabilities[group, :, None] for group in groups)


def count_votes(probabilities: Floats, weights: Floats) -> CountedVotes:
    members, counts = _FixedMembers(probabilities), {}
    everyone = range(len(weights))
    for rule in RULES:
        rule_weights = weights if rule == "weighted" else np.ones(len(weights))
        committee = Committee(members, rule, rule_weights, everyone)
        alone = np.vstack([committee.only(everyone[k : k + 1]).outputs(_PHOTO) for k in everyone])
        shares = committee.outputs(_PHOTO)[0]
        winner = int(decide(shares, is_classification=True))
        counts[rule] = Count(alone * rule_weights[:, None] / rule_weights.sum(), shares, winner)
    return CountedVotes(probabilities, weights, counts)


def photo_vote(weight: float, certainty: float) -> CountedVotes:
    """Three members lean to cat, one with this weight picks dog, and one this certain picks fox."""
    doubt = (1 - certainty) / 2
    probabilities = [
        (0.55, 0.10, 0.35),
        (0.50, 0.20, 0.30),
        (0.45, 0.25, 0.30),
        (0.20, 0.55, 0.25),
        (doubt, doubt, certainty),
    ]
    return count_votes(np.array(probabilities), np.array([1, 1, 1, weight, 1], dtype=np.float64))


def reading(votes: CountedVotes) -> str:
    majority, weighted, average = (ANIMALS[votes.counts[rule].winner] for rule in RULES)
    n_answers = len({majority, weighted, average})
    if n_answers == 1:
        sentence = f"All three rules say {majority}."
    else:
        sentence = (
            f"The same votes, {'two' if n_answers == 2 else 'three'} answers: the majority says "
            f"{majority}, the weighted vote {weighted}, and the average probability {average}."
        )
    is_tied = any(count.is_tied for count in votes.counts.values())
    return sentence + " A tie goes to the class that comes first." * is_tied
