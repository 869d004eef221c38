"""Averaging without a model: coffee machines, a crowd's majority, and the voting rules."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from bagging_core.arrays import Array, Bools, Floats
from bagging_core.engine.ensemble.committee import Committee, decide
from bagging_core.engine.learners.protocol import StackedMembers
from bagging_core.wording import counted

DAYS = 225
MAX_MACHINES = 30

# Odd, so that no vote is tied.
SIZES = (1, 3, 5, 7, 11, 15, 21, 31, 51, 75, 101, 151, 201)
QUESTIONS = 2_000

ANIMALS = ("cat", "dog", "fox")
RULES = ("majority", "weighted", "average")
_PHOTO = np.zeros((1, 1))


@dataclass(frozen=True, eq=False)
class Year:
    machines: int
    correlation: float
    # Each day's quality under the three habits.
    at_random: Floats
    always_first: Floats
    mixed: Floats
    # The standard deviation of this year's mixes of 1, 2, ... MAX_MACHINES machines.
    spreads: Floats


def spread_of_mean(count: Array | float, correlation: float) -> Floats:
    """The standard deviation of the mean of `count` values that each have one of 1."""
    return np.sqrt(correlation + (1 - correlation) / np.asarray(count))


def spread_interval(days: int = DAYS) -> Floats:
    """In 95 years of 100, the measured spread over the exact one lies between these two."""
    return np.sqrt(stats.chi2.ppf((0.025, 0.975), days - 1) / (days - 1))


def brew(machines: int, correlation: float = 0.0, seed: int = 0, days: int = DAYS) -> Year:
    """Every machine's quality is N(0, 1). More machines leave the first ones' cups as they were."""
    generator = np.random.default_rng(seed)
    beans = generator.normal(size=(days, 1))
    own = generator.normal(size=(days, MAX_MACHINES))
    cups = np.sqrt(correlation) * beans + np.sqrt(1 - correlation) * own
    picked = (generator.random(days) * machines).astype(int)
    mixes = cups.cumsum(axis=1) / np.arange(1, MAX_MACHINES + 1)
    return Year(
        machines,
        correlation,
        at_random=cups[np.arange(days), picked],
        always_first=cups[:, 0],
        mixed=mixes[:, machines - 1],
        spreads=mixes.std(axis=0, ddof=1),
    )


def year_reading(year: Year) -> str:
    if year.machines == 1 or year.correlation == 1:
        cause = "With one machine" if year.machines == 1 else "With machines that always agree"
        return (
            f"{cause}, all three habits pour the same cup, with a spread of {year.spreads[0]:.2f}."
        )
    exact = spread_of_mean(year.machines, year.correlation)
    floor = spread_of_mean(np.inf, year.correlation)
    return (
        f"Mixing {counted(year.machines, 'machine')} makes the coffee no better, but steadier: in "
        f"the long run, its day-to-day spread falls from 1 to {exact:.2f}."
        + f" No number of them takes that below {floor:.2f}."
        * (year.correlation > 0)
    )


@dataclass(frozen=True, eq=False)
class Crowd:
    voters: int
    # Each voter's chance of being right, and the correlation of any two voters' being right.
    skill: float
    correlation: float
    expert_skill: float
    # Voters × questions, and one for each question: who was right.
    votes: Bools
    majority: Bools
    expert: Bools
    # The share of the questions that the majority got right, at each of SIZES.
    simulated: Floats

    def exact(self, voters: Array | int) -> Floats:
        return majority_accuracy(voters, self.skill, self.correlation)

    @property
    def limit(self) -> float:
        """The accuracy of an endless crowd."""
        if self.correlation == 1:
            return self.skill
        if self.correlation == 0:
            return float(np.sign(self.skill - 0.5) + 1) / 2
        return float(stats.beta.sf(0.5, *_beta_shape(self.skill, self.correlation)))


def majority_accuracy(voters: Array | int, skill: float, correlation: float = 0.0) -> Floats:
    """The binomial tail or, for correlated voters, the beta-binomial one. `voters` are odd."""
    voters = np.asarray(voters)
    if correlation == 1:
        return np.full(voters.shape, skill)
    if correlation == 0:
        return stats.binom.sf(voters // 2, voters, skill)
    return stats.betabinom.sf(voters // 2, voters, *_beta_shape(skill, correlation)).clip(0, 1)


def poll(
    voters: int,
    skill: float,
    correlation: float = 0.0,
    expert_skill: float = 0.9,
    seed: int = 0,
    questions: int = QUESTIONS,
) -> Crowd:
    """Voters answer in turn, swayed by those before them (Pólya's urn). `voters` is in SIZES."""
    uniforms = np.random.default_rng(seed).random((SIZES[-1] + 1, questions))
    votes = np.empty((SIZES[-1], questions), np.bool_)
    votes[0] = uniforms[0] < skill
    n_right = votes[0].astype(int)
    for turn in range(1, len(votes)):
        successes = (1 - correlation) * skill + correlation * n_right
        votes[turn] = uniforms[turn] < successes / (1 - correlation + correlation * turn)
        n_right += votes[turn]
    majorities = {size: 2 * votes[:size].sum(axis=0) > size for size in SIZES}
    return Crowd(
        voters,
        skill,
        correlation,
        expert_skill,
        votes[:voters],
        majorities[voters],
        expert=uniforms[-1] < expert_skill,
        simulated=np.mean(list(majorities.values()), axis=1),
    )


def voters_to_beat_expert(crowd: Crowd) -> int | None:
    """The smallest crowd that beats the expert, if one up to the largest size does."""
    sizes = np.arange(1, SIZES[-1] + 1, 2)
    better = sizes[crowd.exact(sizes) > crowd.expert_skill + 1e-9]
    return int(better[0]) if len(better) else None


def crowd_reading(crowd: Crowd) -> str:
    if crowd.voters == 1:
        opening = f"One voter is right {crowd.skill:.0%} of the time."
    else:
        opening = (
            f"{crowd.voters} voters who are each right {crowd.skill:.0%} of the time have a "
            f"majority that is right {_chance(float(crowd.exact(crowd.voters)))} of the time."
        )
    return f"{opening} {_outlook(crowd)}"


def _outlook(crowd: Crowd) -> str:
    if crowd.correlation == 1:
        return "Voters who all answer alike are one voter, however many there are."
    if crowd.skill == 0.5:
        return "Coin flips stay coin flips, however many there are."
    if crowd.skill < 0.5:
        return f"Below 50%, more voters make it worse, down to {crowd.limit:.0%}."
    expert, needed = f"the {crowd.expert_skill:.0%} expert", voters_to_beat_expert(crowd)
    if needed == 1:
        return f"Even one of them beats {expert}."
    if needed:
        return f"It takes {needed} of them to beat {expert}."
    if crowd.limit > crowd.expert_skill:
        return f"It would take more than {SIZES[-1]} of them to beat {expert}."
    return (
        f"They share their mistakes, so no crowd passes {_chance(crowd.limit)} or beats {expert}."
    )


def _chance(value: float) -> str:
    """Never rounded to certainty."""
    return "over 99.9%" if value > 0.999 else "under 0.1%" if value < 0.001 else f"{value:.1%}"


def _beta_shape(skill: float, correlation: float) -> tuple[float, float]:
    strength = 1 / correlation - 1
    return skill * strength, (1 - skill) * strength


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


def votes_reading(votes: CountedVotes) -> str:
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
