import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, bias_variance
from bagging_core.engine.ensemble.refitting import shares_work


@pytest.mark.parametrize(
    "model",
    [
        # With one feature or one split, no tie is drawn in another order.
        BaggedRegressor(n_estimators=9, max_features=1),
        BaggedRegressor(DecisionTreeRegressor(max_depth=1), 9, voting="median"),
        BaggedRegressor(n_estimators=9, bootstrap=False, max_samples=0.5, max_features=1),
        BaggedClassifier(n_estimators=9, voting="majority", max_samples=30, max_features=1),
        BaggedClassifier(DecisionTreeClassifier(max_features="sqrt", max_depth=1), 9),
    ],
)
def test_shared_work_gives_what_fitting_each_sample_anew_gives(model):
    X, y = make_friedman1(160, 6, noise=1, random_state=0)
    X[np.random.default_rng(0).random(X.shape) < 0.05] = np.nan
    # Whole numbers tie exactly. One class is only in the test rows, and one in a single other row.
    y = y.round()
    if isinstance(model, BaggedClassifier):
        y = np.array(["b", *np.array(["c", "d", "e"])[np.digitize(y[1:-1], [12, 16])], "a"])
    frame = pd.DataFrame(X, columns=list("uvwxyz"))
    rows = frame[:120], y[:120], frame[120:], y[120:]
    assert shares_work(model, X) and not shares_work(make_pipeline(model), X)
    ours, plain = (bias_variance(one, *rows, 8, 0) for one in (model, make_pipeline(model)))
    np.testing.assert_allclose(ours.row_variance, plain.row_variance, atol=1e-9)
    np.testing.assert_allclose(ours.round_errors, plain.round_errors, atol=1e-9)
