"""Unseen labels, numbered classes, and probabilities after balanced bags."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import BaggedClassifier, analyze, load_model
from bagging_core.analysis.classes import confusion
from bagging_core.audit.preparing import prepare
from bagging_core.predictor.threshold import Threshold
from bagging_core.tables import TableSetup, read_table


@pytest.mark.parametrize("labels", ["ab", "abcde"])
@pytest.mark.parametrize("model", [{"effort": "quick"}, {"members": 20, "min_leaf": 20}])
def test_an_unseen_label_does_not_take_the_risk_of_a_blank(labels, model):
    random = np.random.default_rng(0)
    broker = random.choice([*labels, None], 600)
    lapsed = random.random(600) < np.where(pd.isna(broker), 0.8, 0.1)
    table = pd.DataFrame({"broker": broker, "age": random.integers(20, 70, 600), "y": lapsed})
    saved = load_model(analyze(table, "y", **model).model_file())
    found = saved.predict(pd.DataFrame({"broker": ["z", None], "age": 40}), reasons=2)
    unseen, blank = found.filter(like="probability").iloc[:, 1]
    assert unseen < 0.3 < 0.6 < blank


def test_rare_labels_warn_only_when_more_are_unseen_than_training_suggests():
    random = np.random.default_rng(0)
    shops = [f"shop {chr(97 + k % 26)}{chr(97 + k // 26)}" for k in random.integers(0, 400, 800)]
    table = pd.DataFrame({"shop": shops, "x": random.random(800), "y": random.random(800)})
    model, new = analyze(table[:500], "y", members=2, use="shop").predictor(), table[500:]
    assert (~new.shop.isin(shops[:500])).mean() > 0.2
    assert not model.check(new)
    assert model.check(new.assign(shop=new.shop.where(new.x < 0.4, "other")))


@pytest.mark.parametrize(
    ("order", "asked", "task"),
    [
        ("shuffled", None, "classification"),
        ("shuffled", "regression", "regression"),
        ("rising", None, "regression"),
        ("unrelated", None, "regression"),
    ],
)
def test_numbers_are_classes_where_neighbours_are_not_alike(order, asked, task):
    random = np.random.default_rng(0)
    y, centres = random.integers(1, 16, 600), random.normal(size=(16, 3))
    centres = {"shuffled": centres, "rising": np.sort(centres, 0), "unrelated": 0 * centres}[order]
    table = pd.DataFrame(centres[y] + random.normal(size=(600, 3)), columns=[*"abc"]).assign(y=y)
    assert prepare(read_table(table), TableSetup("y", asked)).dataset.task == task


def rare(n_rows, seed, n_classes):
    random = np.random.default_rng(seed)
    y = random.choice(n_classes, n_rows, p=[1.05 - n_classes / 20] + [0.05] * (n_classes - 1))
    X = random.normal(size=(n_rows, 3)) + 1.5 * np.eye(3)[y] * (y > 0)[:, None]
    return pd.DataFrame(X, columns=[*"abc"]).assign(y=y)


@pytest.mark.parametrize(
    ("n_classes", "model"),
    [(2, {}), (3, {}), (2, {"learner": "linear", "voting": "majority"}), (2, {"replace": False})],
)
def test_balanced_bags_give_true_probabilities_and_still_find_the_rare_class(n_classes, model):
    table, new = rare(1_500, 0, n_classes), rare(4_000, 1, n_classes)
    analysis = analyze(table, "y", balanced=True, members=31, **model)
    found = analysis.predict(new)
    share = (table.y == 1).mean()
    assert found.probability_1.mean() == pytest.approx(share, abs=0.02)
    assert analysis.validation.held_out.outputs[:, 1].mean() == pytest.approx(share, abs=0.02)
    recall, counts = (found.prediction[new.y == 1] == 1).mean(), confusion(analysis.validation)
    assert min(recall, counts.recall[1]) > 0.5
    assert counts.accuracy == pytest.approx(analysis.headline.bagged)
    assert counts.accuracy == pytest.approx((found.prediction == new.y).mean(), abs=0.05)
    measured = analysis.tested[0].measures["balanced_accuracy"].mean
    assert measured == pytest.approx(counts.balanced_accuracy, abs=0.01)
    pd.testing.assert_frame_equal(load_model(analysis.model_file()).predict(new), found)


def test_balanced_answers_are_the_estimators_unless_a_threshold_is_set():
    table, new = rare(600, 0, 2), rare(600, 1, 2)
    analysis = analyze(table, "y", balanced=True, members=31, seed=3)
    plain = BaggedClassifier(n_estimators=31, balanced=True, random_state=3)
    plain.fit(table[[*"abc"]], table.y)
    np.testing.assert_array_equal(analysis.predict(new).prediction, plain.predict(new[[*"abc"]]))
    found = analysis.with_threshold(Threshold("1", 0.5)).predict(new)
    np.testing.assert_array_equal(found.prediction, found.probability_1 >= 0.5)
