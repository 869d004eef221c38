"""The story's figures agree with scikit-learn, and what its fixed words claim is true."""

import re

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from bagging_core.lessons.start import study
from bagging_core.lessons.start.steps import story
from bagging_core.lessons.start.study import CELLS, HOURS, MEMBERS, PASSED, ZOE

TABLES = HOURS, study.corrected_hours()


def scikit_map(hours, seed=0):
    tree = DecisionTreeClassifier(random_state=seed).fit(hours, PASSED)
    return tree.predict(CELLS.reshape(-1, 2)).reshape(CELLS.shape[:2])


@pytest.fixture(scope="module")
def steps():
    return {step.title: step._replace(words=" ".join(step.words.split())) for step in story()}


@pytest.mark.parametrize("hours", TABLES)
def test_the_tree_is_scikit_learns_however_ties_are_broken(hours):
    trees = study.one_tree(hours)
    assert all((trees.map() == scikit_map(hours, seed)).all() for seed in range(10))
    for leaf in trees.tree().leaves():
        assert list(leaf.rows) == [row for row, point in enumerate(hours) if leaf.holds(point)]
        assert set(PASSED[leaf.rows]) == {leaf.value}


def test_one_hour_changes_the_first_question_and_zoes_answer(steps):
    before, after = map(study.one_tree, TABLES)
    assert np.abs(TABLES[1] - TABLES[0]).sum() == 1
    assert before.tree().feature != after.tree().feature
    assert (before.passes_zoe(), after.passes_zoe()) == (True, False)
    jump = (scikit_map(TABLES[0]) != scikit_map(TABLES[1])).mean()
    assert f"{jump:.0%} of the map" in steps["The vote is steadier"].words
    assert f">{jump:.0%}<" in steps["The vote is steadier"].panel


@pytest.mark.parametrize("seed", [study.SEED, *range(5)])
def test_the_vote_is_steadier_with_any_bags(monkeypatch, seed):
    monkeypatch.setattr(study, "SEED", seed)
    before, after = map(study.bagged_trees, TABLES)
    assert study.changed(before, after).mean() < study.changed(*map(study.one_tree, TABLES)).mean()
    assert before.votes(ZOE).sum() > after.votes(ZOE).sum() > MEMBERS / 2


def test_the_votes_can_be_counted_from_the_drawn_trees(steps):
    trees = study.bagged_trees(HOURS)
    leaves = [trees.tree(member).leaves() for member in range(MEMBERS)]
    votes = np.array(
        [[next(x.value for x in own if x.holds(at)) for own in leaves] for at in (*HOURS, ZOE)]
    )
    n_passes = int(votes[-1].sum())
    assert f" {n_passes} of their trees" in steps["Five hundred"].words
    assert steps["Five hundred"].panel.count('<circle class="pass"') == n_passes
    assert f"is {votes[-1, :3].sum():.0f} for pass" in steps["A vote"].words

    unseen = np.array([[row not in trees.bag(k) for k in range(MEMBERS)] for row in range(10)])
    assert unseen.mean() == pytest.approx(0.9**10, abs=0.02)
    n_right = (((votes[:-1] * unseen).sum(1) / unseen.sum(1) > 0.5) == PASSED).sum()
    assert f"right for {n_right} of the 10" in steps["A free test"].words
    assert steps["A free test"].panel.count(">right<") == n_right


def test_every_step_has_two_sentences(steps):
    assert {len(re.findall(r"[.?]”?(?: |$)", step.words)) for step in steps.values()} == {2}
