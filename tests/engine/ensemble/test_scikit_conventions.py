import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagging_core import BaggedClassifier, BaggedRegressor

# scikit-learn declares the same two for its own bagging.
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": "weights change which rows are drawn",
    "check_sample_weight_equivalence_on_sparse_data": "weights change which rows are drawn",
}


@parametrize_with_checks(
    [BaggedClassifier(n_estimators=10), BaggedRegressor(n_estimators=10)],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_on_a_frame_and_pickle():
    X, y = load_iris(return_X_y=True, as_frame=True)
    y = y.map({0: "setosa", 1: "versicolor", 2: "virginica"})
    bagged = BaggedClassifier(DecisionTreeClassifier(), 20, random_state=0)
    grid = {"baggedclassifier__estimator__max_depth": [1, 4]}
    search = GridSearchCV(make_pipeline(StandardScaler(), bagged), grid).fit(X, y)
    assert search.best_score_ > 0.93
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict_proba(X), search.predict_proba(X))


def test_frames_with_other_columns_are_refused():
    X = pd.DataFrame({"a": [0.0, 1, 2, 3], "b": [1.0, 0, 1, 0]})
    model = BaggedClassifier(n_estimators=3).fit(X, [0, 0, 1, 1])
    with pytest.raises(ValueError, match="feature names"):
        model.predict(X[["b", "a"]])


def test_sparse_rows_give_the_same_as_dense_ones():
    generator = np.random.default_rng(0)
    X, y = generator.poisson(0.5, (60, 8)).astype(float), generator.integers(0, 3, 60)
    model = BaggedClassifier(MultinomialNB(), 5, random_state=0)
    dense = model.fit(X, y).predict_proba(X)
    np.testing.assert_allclose(model.fit(sparse.csr_array(X), y).predict_proba(X), dense)


def test_refitting_without_an_oob_score_drops_the_old_one():
    X, y = load_iris(return_X_y=True)
    model = BaggedClassifier(n_estimators=5, oob_score=True).fit(X, y)
    assert not hasattr(model.set_params(oob_score=False).fit(X, y), "oob_score_")
