from itertools import product

import numpy as np
import pytest
from scipy import integrate, stats

from bagging_core.lessons.averaging import study


def test_two_machines_have_one_mean_and_the_textbook_spreads():
    year = study.brew(2, days=60_000)
    habits = np.array([year.at_random, year.always_first, year.mixed])
    assert habits.mean(axis=1) == pytest.approx([0, 0, 0], abs=0.015)
    assert habits.std(axis=1) == pytest.approx([1, 1, 2**-0.5], abs=0.015)
    assert np.mean(year.at_random == year.always_first) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("correlation", [0, 0.3, 1])
def test_the_spread_of_a_mix_follows_its_covariance_matrix(correlation):
    counts = np.arange(1, study.MAX_MACHINES + 1)
    truth = [np.sqrt(np.where(np.eye(count), 1, correlation).mean()) for count in counts]
    assert study.spread_of_mean(counts, correlation) == pytest.approx(truth)
    assert study.brew(5, correlation, days=40_000).spreads == pytest.approx(truth, rel=0.02)


def test_the_band_holds_the_measured_spread_in_95_years_of_100():
    low, high = study.spread_interval() * study.spread_of_mean(4, 0.3)
    spreads = np.array([study.brew(4, 0.3, seed).spreads[3] for seed in range(600)])
    assert np.mean((low < spreads) & (spreads < high)) == pytest.approx(0.95, abs=0.025)


def test_the_coffee_sentence_names_the_floor_and_the_cases_without_a_gain():
    assert "below 0.50" in study.year_reading(study.brew(9, 0.25))
    assert "the same cup" in study.year_reading(study.brew(1))
    assert "the same cup" in study.year_reading(study.brew(9, 1.0))


def test_the_majority_of_independent_voters_follows_the_binomial_tail():
    assert study.majority_accuracy(11, 0.6) == pytest.approx(0.7535, abs=5e-5)
    outcomes = [votes for votes in product((0.3, 0.7), repeat=5) if votes.count(0.3) >= 3]
    assert study.majority_accuracy(5, 0.3) == pytest.approx(np.prod(outcomes, axis=1).sum())


def test_correlated_voters_are_independent_ones_on_questions_of_varying_difficulty():
    def right(ease):
        return stats.binom.sf(10, 21, ease) * stats.beta.pdf(ease, 2.4, 1.6)

    assert study.majority_accuracy(21, 0.6, 0.2) == pytest.approx(integrate.quad(right, 0, 1)[0])


@pytest.mark.parametrize("skill", [0.4, 0.5, 0.6])
@pytest.mark.parametrize("correlation", [0, 0.2, 1])
def test_the_simulated_crowd_is_the_one_that_was_asked_for(skill, correlation):
    result = study.poll(11, skill, correlation, questions=20_000)
    assert result.votes.mean(axis=1) == pytest.approx([skill] * 11, abs=0.015)
    assert np.corrcoef(result.votes[[2, 9]])[0, 1] == pytest.approx(correlation, abs=0.03)
    assert result.simulated == pytest.approx(result.exact(study.SIZES), abs=0.015)
    assert result.limit == pytest.approx(result.exact(20_001), abs=0.001)


@pytest.mark.parametrize(
    ("skill", "correlation", "words"),
    [
        (0.6, 0, "It takes 41 of them"),
        (0.95, 0, "Even one"),
        (0.51, 0, "more than 201"),
        (0.4, 0, "worse, down to 0%"),
        (0.5, 0.3, "Coin flips"),
        (0.6, 0.2, "no crowd passes"),
        (0.6, 1, "are one voter"),
    ],
)
def test_the_crowd_sentence_follows_the_result(skill, correlation, words):
    assert words in study.crowd_reading(study.poll(11, skill, correlation, 0.9, questions=10))


@pytest.mark.parametrize("seed", range(10))
def test_each_rule_counts_as_one_would_by_hand(seed):
    generator = np.random.default_rng(seed)
    chances, weights = generator.dirichlet([1, 1, 1], 7), generator.uniform(0.5, 4, 7)
    picks = chances.argmax(axis=1)
    by_hand = {
        "majority": np.bincount(picks, minlength=3) / 7,
        "weighted": np.bincount(picks, weights, 3) / weights.sum(),
        "average": chances.mean(axis=0),
    }
    for rule, count in study.count_votes(chances, weights).counts.items():
        assert count.shares == pytest.approx(by_hand[rule])
        assert count.parts.sum(axis=0) == pytest.approx(by_hand[rule])
        assert count.winner == by_hand[rule].argmax()


def test_the_three_rules_can_disagree_agree_or_tie():
    assert [count.winner for count in study.photo_vote(4, 0.9).counts.values()] == [0, 1, 2]
    assert study.votes_reading(study.photo_vote(1, 0.4)) == "All three rules say cat."
    assert "A tie" in study.votes_reading(study.photo_vote(3, 0.4))
