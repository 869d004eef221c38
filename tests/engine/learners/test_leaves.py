import pickle

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from bagging_core import BaggedClassifier


def test_a_leaf_stores_only_the_classes_that_it_holds():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(3000, 3)), generator.integers(0, 150, 3000)
    model = BaggedClassifier(DecisionTreeClassifier(min_samples_leaf=5), 1, random_state=0)
    forest, rows = model.fit(X, y).committee_.members, model.estimators_samples_[0]
    leaves = forest.leaves(X, range(1))[0]
    counts = np.zeros((leaves.max() + 1, 150))
    np.add.at(counts, (leaves[rows], y[rows]), 1)
    shares = counts[leaves] / counts[leaves].sum(axis=1, keepdims=True)
    np.testing.assert_array_equal(forest.output(X, 0), shares)
    assert len(pickle.dumps(forest)) < 100 * len(np.unique(leaves))
