import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, InputError, refit_edited

X, Y = make_moons(200, noise=0.3, random_state=0)
GRID = np.random.default_rng(0).uniform(-2, 3, (3000, 2))
EDITS = [((0.1, 0.9), 1), (7, 1 - Y[7]), ((1.2, -0.4), 0)]
EDITED_X = np.vstack([X, EDITS[0][0], EDITS[2][0]])
EDITED_Y = np.append(np.where(np.arange(200) == 7, 1 - Y, Y), [1, 0])


@pytest.mark.parametrize(
    "settings",
    [{}, {"max_samples": 20}, {"max_samples": 0.5, "bootstrap": False}, {"balanced": True}],
)
@pytest.mark.parametrize("groups", [None, np.arange(200) // 4])
def test_bags_keep_their_draws_and_hold_a_new_row_as_often_as_any(settings, groups):
    model = BaggedClassifier(DecisionTreeClassifier(max_depth=1), 600, random_state=0, **settings)
    before = model.fit(X, Y, groups=groups).bags_.counts(range(600))
    bags = refit_edited(model, X, Y, EDITS).bags_
    counts = bags.counts(range(600))
    assert np.array_equal(counts[:, :200], before)
    assert counts[:, 200:].mean() == pytest.approx(before.mean(), rel=0.2)
    assert np.array_equal(bags.left_out(range(600))[:, 200:], counts[:, 200:] == 0)
    rows, times, starts = bags.contents(range(5, 25))
    for member, first, last in zip(range(5, 25), starts, starts[1:], strict=False):
        assert np.array_equal(
            rows[first:last].repeat(times[first:last]), np.sort(bags.draws(member))
        )


@pytest.mark.parametrize("learner", [None, KNeighborsClassifier()])
def test_a_member_without_an_edited_row_stays_as_it_was(learner):
    model = BaggedClassifier(learner, 40, max_samples=50, random_state=0).fit(X, Y)
    edited = refit_edited(model, X, Y, EDITS)
    before, after = (one.committee_.members.answers(GRID, range(40)) for one in (model, edited))
    holds_one = edited.bags_.counts(range(40))[:, [7, 200, 201]].any(axis=1)
    assert np.array_equal(before[~holds_one], after[~holds_one])
    assert (before[holds_one] != after[holds_one]).any()


@pytest.mark.parametrize(
    ("kind", "tree"),
    [
        (BaggedClassifier, DecisionTreeClassifier()),
        (BaggedClassifier, DecisionTreeClassifier(max_depth=4)),
        (BaggedRegressor, DecisionTreeRegressor(min_samples_leaf=5)),
    ],
)
def test_a_spliced_tree_fits_its_edited_bag_as_scikit_learns_does(kind, tree):
    edited = refit_edited(kind(tree, 12, random_state=0).fit(X, Y), X, Y, EDITS)
    for ours, rows in zip(edited.to_sklearn().estimators_, edited.estimators_samples_, strict=True):
        bag, labels = EDITED_X[rows], EDITED_Y[rows]
        leaves = ours.apply(bag)
        means = np.bincount(leaves, labels)[leaves] / np.bincount(leaves)[leaves]
        assert ours.tree_.value[leaves, 0, -1] == pytest.approx(means)
        theirs = clone(tree).set_params(random_state=0).fit(bag, labels)
        assert ours.score(bag, labels) == pytest.approx(theirs.score(bag, labels), abs=0.011)


def test_one_tree_breaks_its_ties_as_before_in_the_branch_that_an_edit_does_not_reach():
    model = BaggedClassifier(n_estimators=1, bootstrap=False, random_state=0).fit(X, Y)
    root, n_checked = model.committee_.members.tree(0)[0], 0
    for row in range(40):
        edited = refit_edited(model, X, Y, [(row, 1 - Y[row])])
        assert edited.predict(X[[row]]) == 1 - Y[row]
        if edited.committee_.members.tree(0)[0]["value"] == root["value"]:
            sides = [rows[..., root["feature"]] > root["value"] for rows in (GRID, X[row])]
            elsewhere, n_checked = GRID[sides[0] != sides[1]], n_checked + 1
            assert np.array_equal(edited.predict(elsewhere), model.predict(elsewhere))
    assert n_checked > 30


def test_a_new_class_is_learnt_and_weights_are_refused():
    model = BaggedClassifier(n_estimators=1, bootstrap=False).fit(X, Y)
    assert refit_edited(model, X, Y, [((9.0, 9.0), 2)]).predict([[9, 9]]) == 2
    with pytest.raises(InputError, match="sample_weight"):
        refit_edited(BaggedClassifier().fit(X, Y, sample_weight=1 + Y), X, Y, EDITS)
