import numpy as np
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import cross_val_score

from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.datasets.genes import GENES, gene_table
from bagging_core.engine.sampling import resolve_size
from bagging_core.evaluation.folds import folds
from bagging_core.lessons.subspaces import study as subspaces


def test_subspaces_of_genes_score_as_scikit_learns_and_far_above_one_tree():
    data = gene_table()
    scored = subspaces.score_members(data, 50, 100)
    theirs = BaggingClassifier(n_estimators=50, max_features=100, bootstrap=False, random_state=0)
    expected = cross_val_score(theirs, data.X, data.y, cv=folds(data)).mean()
    assert scored.ensemble.score.mean == pytest.approx(expected, abs=0.06)
    assert scored.ensemble.score.mean > scored.member_scores.max() + 0.1
    assert scored.ensemble.lead_over(scored.single).low > 0


def test_the_members_cover_the_features_as_the_closed_form_says():
    seen = subspaces.score_members(gene_table(), 50, 30).seen
    assert [len(set(features)) for features in seen] == [30] * 50
    assert len(np.unique(seen)) / GENES == pytest.approx(1 - (1 - 30 / GENES) ** 50, abs=0.03)


def test_without_a_signal_nothing_is_learnt_and_nothing_is_claimed():
    sweep = subspaces.by_size(gene_table(0), "tree", 25)
    assert np.mean([one.ensemble.score.mean for one in sweep.values()]) == pytest.approx(
        0.5, abs=0.1
    )
    assert "change no learner's score" in subspaces.learners_reading({"trees": sweep[30]}, 30)


def test_small_subspaces_hurt_when_few_features_matter():
    data = gene_table(0).select(range(50))
    data.X[:, 0] += 10 * data.y
    sweep = subspaces.by_size(data, "tree", 10)
    assert (
        subspaces.learners_reading({"trees": sweep[1]}, 1) == "Subspaces of 1 feature hurt trees."
    )


def test_every_size_is_drawn_exactly():
    for n_features in (2, 3, 49, 101, 2308, 24_999):
        for size in subspaces.subspace_sizes(n_features):
            share = subspaces.subspace_recipe("tree", 1, size, n_features).feature_share
            assert resolve_size(share, n_features) == size


def test_a_category_counts_once_for_each_level():
    X = np.column_stack([np.arange(12.0), np.arange(12) % 4])
    features = (Feature("a", "a"), Feature("b", "b", tuple("pqrs")))
    assert subspaces.count_features(Dataset("made", X, X[:, 0], features, "y")) == 5
