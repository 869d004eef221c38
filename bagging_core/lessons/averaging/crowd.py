"""A crowd's majority on yes-or-no questions, beside one expert."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from bagging_core.arrays import Array, Bools, Floats

# Odd, so that no vote is tied.
SIZES = (1, 3, 5, 7, 11, 15, 21, 31, 51, 75, 101, 151, 201)
QUESTIONS = 2_000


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
    luck = np.random.default_rng(seed).random((SIZES[-1] + 1, questions))
    votes = np.empty((SIZES[-1], questions), np.bool_)
    votes[0] = luck[0] < skill
    n_right = votes[0].astype(int)
    for turn in range(1, len(votes)):
        pull = (1 - correlation) * skill + correlation * n_right
        votes[turn] = luck[turn] < pull / (1 - correlation + correlation * turn)
        n_right += votes[turn]
    majorities = {size: 2 * votes[:size].sum(axis=0) > size for size in SIZES}
    return Crowd(
        voters,
        skill,
        correlation,
        expert_skill,
        votes[:voters],
        majorities[voters],
        expert=luck[-1] < expert_skill,
        simulated=np.mean(list(majorities.values()), axis=1),
    )


def voters_to_beat_expert(crowd: Crowd) -> int | None:
    """The smallest crowd that beats the expert, if one up to the largest size does."""
    sizes = np.arange(1, SIZES[-1] + 1, 2)
    better = sizes[crowd.exact(sizes) > crowd.expert_skill + 1e-9]
    return int(better[0]) if len(better) else None


def reading(crowd: Crowd) -> str:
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
