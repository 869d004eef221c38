import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, plot_tree

from bagging_core import BaggedClassifier, BaggedRegressor, InputError

X, Y = make_classification(400, 6, n_informative=4, n_classes=3, flip_y=0.1, random_state=0)
X, NUMBERS = X.astype(np.float32), 3 * X[:, 0] + np.sin(3 * X[:, 1])
LABELS = np.array(["a", "b", "c"])[Y]


def fitted(tree, features=X, **settings):
    has_classes = isinstance(tree, DecisionTreeClassifier)
    model = (BaggedClassifier if has_classes else BaggedRegressor)(tree, 6, random_state=0)
    return model.set_params(**settings).fit(features, LABELS if has_classes else NUMBERS)


def outputs(model, rows):
    return getattr(model, "predict_proba", model.predict)(rows)


@pytest.mark.parametrize(
    "tree",
    [
        DecisionTreeClassifier(max_depth=2),
        DecisionTreeClassifier(max_depth=2, criterion="entropy"),
        DecisionTreeRegressor(max_depth=3, min_samples_leaf=15),
    ],
)
def test_nodes_and_importances_are_those_of_scikit_learns_trees_on_the_same_bags(tree):
    model = fitted(tree)
    y = LABELS if hasattr(model, "classes_") else NUMBERS
    theirs = [clone(tree).fit(X[rows], y[rows]) for rows in model.estimators_samples_]
    expected = np.mean([one.feature_importances_ for one in theirs], axis=0)
    np.testing.assert_allclose(model.feature_importances_, expected, atol=1e-9)
    for pair in zip(model.to_sklearn().estimators_, theirs, strict=True):
        # Their nodes come in another order.
        tables = [
            np.c_[own.n_node_samples, own.impurity, own.value[:, 0]].round(9)
            for own in (one.tree_ for one in pair)
        ]
        np.testing.assert_allclose(*(np.unique(table, axis=0) for table in tables), atol=1e-8)
        assert pair[0].get_depth() == pair[1].get_depth()


@pytest.mark.parametrize("max_samples", [1.0, 2])
@pytest.mark.parametrize("limits", [{}, {"min_samples_leaf": 5}, {"max_leaf_nodes": 9}])
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_the_forest_predicts_the_same(kind, limits, max_samples):
    gaps = np.random.default_rng(0).random(X.shape) < 0.1
    frame = pd.DataFrame(np.where(gaps, np.nan, X), columns=list("abcdef"))
    model = fitted(kind(**limits), frame, max_features=4, max_samples=max_samples)
    forest, new = model.to_sklearn(), frame * np.float32(1.1)
    assert type(forest) in (RandomForestClassifier, RandomForestRegressor)
    np.testing.assert_allclose(outputs(forest, new), outputs(model, new), atol=1e-11)
    np.testing.assert_allclose(forest.feature_importances_, model.feature_importances_)
    assert list(forest.feature_names_in_) == list("abcdef")


def test_float32_runs_unix_times_together_as_the_manual_says():
    times, y = 1.7e9 + np.arange(60.0)[:, None], np.arange(60) >= 30
    model = BaggedClassifier(n_estimators=1, bootstrap=False)
    assert model.fit(times, y).to_sklearn().score(times, y) == 0.5 < model.score(times, y)
    assert model.fit(times - 1.7e9, y).to_sklearn().score(times - 1.7e9, y) == 1


def test_select_from_model_keeps_the_features_that_matter():
    selector = SelectFromModel(BaggedRegressor(random_state=0), threshold=0.04)
    assert list(selector.fit(*make_friedman1(500, random_state=0)).get_support(True)) == [*range(5)]


def test_plot_tree_draws_a_member():
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    member = fitted(DecisionTreeClassifier(max_depth=2)).to_sklearn().estimators_[0]
    axes = FigureCanvasAgg().figure.subplots()
    boxes = [box.get_text() for box in plot_tree(member, ax=axes, filled=True)]
    assert sum("gini" in box for box in boxes) == 7 and "samples = 400" in boxes[0]


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
@pytest.mark.parametrize("kind", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_shap_and_onnx_give_the_ensembles_outputs(kind):
    import onnxruntime
    import shap
    import skl2onnx

    onnxruntime.disable_telemetry_events()
    model, new = fitted(kind(min_samples_leaf=3)), X[:50] * np.float32(1.1)
    forest, expected = model.to_sklearn(), outputs(model, new)
    explainer = shap.TreeExplainer(forest)
    summed = explainer.shap_values(new).sum(axis=1) + explainer.expected_value
    np.testing.assert_allclose(summed, expected, atol=1e-9)
    options = {"zipmap": False} if kind is DecisionTreeClassifier else None
    graph = skl2onnx.to_onnx(forest, new, options=options).SerializeToString()
    found = onnxruntime.InferenceSession(graph).run(None, {"X": new})[-1]
    np.testing.assert_allclose(found.squeeze(), expected, atol=1e-5)


def test_what_is_not_a_random_forest_says_why():
    linear = BaggedRegressor(Ridge(), 2).fit(X, NUMBERS)
    assert not hasattr(linear, "feature_importances_")
    assert not hasattr(BaggedRegressor(), "feature_importances_")
    with pytest.raises(InputError, match="members are Ridge"):
        linear.to_sklearn()
    with pytest.raises(InputError, match='voting is "median"'):
        fitted(DecisionTreeRegressor(), voting="median").to_sklearn()


@pytest.mark.parametrize(
    ("settings", "spelling"),
    [
        ({"max_depth": 3}, "BaggedClassifier(DecisionTreeClassifier(max_depth=3))"),
        ({"criterion": "entropy"}, "DecisionTreeClassifier(criterion='entropy')"),
        ({"max_features": "sqrt"}, "DecisionTreeClassifier(max_features='sqrt')"),
        ({"max_features": None}, "max_features=1.0"),
        ({"class_weight": "balanced"}, "balanced=True"),
        ({"base_estimator": None}, "Write estimator="),
        ({"estimator": 50}, "n_estimators=50"),
    ],
)
def test_a_forests_parameter_gets_its_spelling(settings, spelling):
    for make in (BaggedClassifier, BaggedClassifier().set_params):
        with pytest.raises(InputError) as refusal:
            make(**settings).fit(X, Y)
        assert spelling in str(refusal.value)


def test_a_search_over_the_default_tree_is_told_to_name_it():
    with pytest.raises(InputError, match=r"BaggedRegressor\(DecisionTreeRegressor\(max_depth=2"):
        BaggedRegressor().set_params(estimator__max_depth=2)
    with pytest.raises(TypeError, match="unexpected keyword argument 'colour'"):
        BaggedRegressor(colour=1)
