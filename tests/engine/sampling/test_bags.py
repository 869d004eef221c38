import numpy as np
import pytest
from scipy.stats import chisquare
from sklearn.datasets import make_classification

from bagging_core import BaggedClassifier, BaggedRegressor, InputError
from bagging_core.engine.sampling import Bags


@pytest.mark.parametrize(("n_rows", "size"), [(7, 4), (50, 50), (30, 90)])
def test_share_of_distinct_rows_follows_theory(n_rows, size):
    counts = Bags(n_rows, 1, 4000, size).counts(range(4000))
    assert (counts.sum(axis=1) == size).all()
    assert (counts > 0).mean() == pytest.approx(1 - (1 - 1 / n_rows) ** size, abs=0.005)


@pytest.mark.parametrize(("replace", "n_pairs"), [(True, 49), (False, 42)])
def test_every_ordered_pair_is_equally_likely(replace, n_pairs):
    bags = Bags(7, 1, 5000, 2, replace)
    seen = np.unique([bags.draws(member) for member in range(5000)], axis=0, return_counts=True)[1]
    assert len(seen) == n_pairs
    assert chisquare(seen).pvalue > 0.001


@pytest.mark.parametrize("seed", range(16))
def test_counts_draws_and_left_out_rows_agree(seed):
    generator = np.random.default_rng(seed)
    groups = generator.permutation(60) % 12 if seed & 1 else None
    strata = generator.integers(0, 3, 60) if seed & 2 else None
    replace = bool(seed & 4)
    chances = generator.random(60) if seed & 8 and replace else None
    bags = Bags(60, 1, 9, 24, replace, seed, groups=groups, strata=strata, chances=chances)
    units = np.arange(60) if groups is None else groups
    for place, member in enumerate(range(3, 9)):
        drawn = bags.draws(member)
        assert replace or len(set(drawn)) == len(drawn)
        assert (bags.counts(range(3, 9))[place] == np.bincount(drawn, minlength=60)).all()
        assert (bags.left_out(range(3, 9))[place] == ~np.isin(units, units[drawn])).all()


@pytest.mark.parametrize("size", [5, 150])
@pytest.mark.parametrize("groups", [None, np.arange(100) // 2])
def test_contents_are_the_counts_without_their_zeros(size, groups):
    bags = Bags(100, 1, 9, size, groups=groups)
    rows, times, starts = bags.contents(range(2, 9))
    for place, counts in enumerate(bags.counts(range(2, 9))):
        own = slice(starts[place], starts[place + 1])
        assert list(rows[own]) == list(np.flatnonzero(counts))
        assert list(times[own]) == list(counts[counts > 0])


@pytest.mark.parametrize("bootstrap", [True, False])
def test_balanced_bags_draw_the_smallest_class_size_from_each(bootstrap):
    y = np.repeat([0, 1, 2], [80, 12, 30])
    model = BaggedClassifier(n_estimators=9, balanced=True, bootstrap=bootstrap)
    for rows in model.fit(np.arange(122.0)[:, None], y).estimators_samples_:
        assert list(np.bincount(y[rows])) == [12, 12, 12]


def test_groups_enter_whole_and_give_an_honest_oob_score():
    generator = np.random.default_rng(0)
    groups = np.repeat(np.arange(150), 5)
    X = generator.normal(size=(150, 4))[groups] + generator.normal(0, 0.01, (750, 4))
    y = generator.integers(0, 2, 150)[groups]
    model = BaggedClassifier(oob_score=True, random_state=0)
    assert model.fit(X, y).oob_score_ > 0.95
    assert model.fit(X, y, groups=[f"g{group}" for group in groups]).oob_score_ < 0.62
    assert not np.ptp(model.bags_.counts(range(5)).reshape(5, 150, 5), axis=2).any()


def test_weights_are_chances_of_being_drawn():
    model = BaggedRegressor(n_estimators=400, max_samples=30, random_state=0)
    model.fit([[0], [1], [2]], [0, 1, 2], sample_weight=[0, 1, 3])
    shares = np.bincount(np.concatenate(model.estimators_samples_)) / 12_000
    assert shares == pytest.approx([0, 0.25, 0.75], abs=0.015)


def test_a_member_reads_only_its_subspace():
    X, y = make_classification(100, 8, random_state=0)
    model = BaggedClassifier(n_estimators=12, max_features=3, bootstrap=False).fit(X, y)
    for member, features in enumerate(model.estimators_features_):
        assert len(set(features)) == 3
        assert set(model.committee_.members.tree(member)["feature"]) <= {-1, *features}


def test_results_do_not_depend_on_cores_or_on_later_members():
    X, y = make_classification(3000, 20, random_state=0)
    large = BaggedClassifier(n_estimators=60, n_jobs=2, random_state=3).fit(X, y)
    small = BaggedClassifier(n_estimators=25, n_jobs=1, random_state=3).fit(X, y)
    first = large.committee_.only(range(25)).outputs(X + 0.3)
    np.testing.assert_array_equal(first, small.predict_proba(X + 0.3))


def test_pasting_more_rows_than_there_are_is_refused():
    with pytest.raises(InputError, match="at most 2 rows"):
        BaggedRegressor(max_samples=3, bootstrap=False).fit([[0], [1]], [0, 1])


def test_raising_from_progress_cancels_the_fit():
    X, y = make_classification(3000, 20, random_state=0)
    reported = []

    def cancel(done):
        reported.append(done)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        BaggedClassifier(n_estimators=200).fit(X, y, progress=cancel)
    assert len(reported) == 1 and reported[0] < 0.5
