from itertools import islice

import numpy as np
import pytest
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression, Ridge

from bagging_core.engine.learners.nets.compiled import Adam, descend
from bagging_core.engine.learners.nets.network import Network
from bagging_core.models.mix import ridge


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_each_penalty_gives_scikit_learns_solution(n_classes, monkeypatch):
    monkeypatch.setattr(ridge, "SETTLED", 1e-7)
    monkeypatch.setattr(ridge, "MAX_STEPS", 50)
    random = np.random.default_rng(0)
    X = (3 + random.normal(size=(300, 5)) @ random.normal(size=(5, 5))).astype(np.float32)
    y = X[:, 0] - X[:, 1] + 2 * random.normal(size=300)
    y = np.argsort(np.argsort(y)) * n_classes // 300 if n_classes else y
    penalty = ridge.FIRST_PENALTY * np.linalg.norm(X - X.mean(axis=0), 2) ** 2
    for weights, outputs in islice(ridge.ridge_path(X, y, n_classes, X[:20]), 7):
        if n_classes:
            model = LogisticRegression(
                C=1 / (ridge.CLASS_CURVATURE * penalty), solver="newton-cholesky", tol=1e-9
            ).fit(X.astype(float), y)
            expected = model.predict_proba(X[:20])[:, n_classes == 2 :]
        else:
            model = Ridge(penalty).fit(X.astype(float), y)
            expected = model.predict(X[:20])[:, None]
        np.testing.assert_allclose(outputs, expected, atol=2e-3)
        np.testing.assert_allclose(weights[:, :-1], np.atleast_2d(model.coef_), atol=0.01)
        penalty *= ridge.PENALTY_STEP


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_the_compiled_gradient_equals_finite_differences(n_classes):
    network, random = Network(3, (5, 4), n_classes, is_smooth=True), np.random.default_rng(0)
    X, y = 2 * random.normal(size=(9, 3)), random.integers(0, n_classes or 5, 9)
    first = 2 * network.first_weights(random)

    def loss(weights):
        inputs = np.vstack([X.T, np.ones(9)])
        scores = network.forward(np, network.layers(np, weights[None]), inputs)[-1][0]
        if not n_classes:
            return np.mean((scores[0] - y) ** 2) / 2
        scores = np.vstack([0 * scores, scores]) if n_classes == 2 else scores
        return -log_softmax(scores, axis=0)[y, np.arange(9)].mean()

    adam = Adam(first.copy(), *(np.zeros_like(first) for _ in range(4)))
    table, targets, batches = X.astype(np.float32), y.astype(np.float32), np.arange(9)[None]
    descend(table, targets, n_classes, batches, np.array(network.shapes), adam, 0, 0.1, 0.0)
    nudges = 1e-6 * np.eye(len(first))
    expected = [(loss(first + nudge) - loss(first - nudge)) / 2e-6 for nudge in nudges]
    # After one step, the first moment is the gradient.
    np.testing.assert_allclose(adam.first_moment, expected, rtol=1e-3, atol=1e-4)
