from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor, GradientBoostingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.lessons.boosting import study
from bagging_core.lessons.boosting.adaboost import boost
from bagging_core.lessons.boosting.figures import animation
from bagging_core.lessons.rows import project
from bagging_core.models.screening import telling_features


def stage_of(source, **settings):
    data = load(DataSettings(source, **settings))
    return project(data, telling_features(data))


@pytest.mark.parametrize(("source", "depth"), [("moons", 1), ("moons", 3), ("blobs", 2)])
def test_rounds_on_classes_are_those_of_scikit_learn(source, depth):
    projection = stage_of(source)
    X, y = projection.training.X, projection.training.y
    ours = boost(X, y, len(projection.training.classes), 25, depth)
    theirs = AdaBoostClassifier(
        DecisionTreeClassifier(max_depth=depth), n_estimators=25, random_state=0
    ).fit(X, y)
    assert ours.tree_weights == pytest.approx(theirs.estimator_weights_)
    assert (ours.weights * ours.losses).sum(axis=1) == pytest.approx(theirs.estimator_errors_)
    stages = [outputs.argmax(axis=1) for outputs in ours.stages(projection.test.X, range(1, 26))]
    assert np.array_equal(stages, list(theirs.staged_predict(projection.test.X)))


@pytest.mark.parametrize("source", ["sine", "chirp"])
def test_rounds_on_numbers_are_those_of_scikit_learn(source):
    projection = stage_of(source)
    X, y = projection.training.X, projection.training.y
    ours = boost(X, y, 0, 30, 3)
    theirs = AdaBoostRegressor(DecisionTreeRegressor(max_depth=3), n_estimators=30, random_state=0)
    expected = list(theirs.fit(X, y).staged_predict(projection.test.X))
    assert len(ours.trees) == len(expected) > 5
    stages = ours.stages(projection.test.X, range(1, len(expected) + 1))
    assert pytest.approx(np.array(expected)) == np.hstack(list(stages)).T


@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (3, 0.2)])
def test_rounds_on_residuals_are_those_of_scikit_learn(depth, rate):
    projection = stage_of("chirp")
    training, X = projection.training, projection.test.X
    ours = study.boost_residuals(study.train_pair(training, 20, depth), depth, rate)
    theirs = GradientBoostingRegressor(n_estimators=20, max_depth=depth, learning_rate=rate)
    expected = list(theirs.fit(training.X, training.y).staged_predict(X))
    assert ours.sums(X)[1:] == pytest.approx(np.array(expected))
    assert study.score_residuals(ours, projection).training[-1].curve[-1] == pytest.approx(
        theirs.train_score_[-1]
    )


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60), np.repeat([0, 1e-8], 30)])
def test_values_that_float32_would_merge_stay_apart(x):
    y = np.repeat([0, 1], 30)
    result = boost(x[:, None], y, 2, 10, 1)
    assert result.ending == "perfect"
    assert "round 1: its tree made no mistake" in study.ending_reading(result, 10)
    assert np.array_equal(next(result.stages(x[:, None], [10])).argmax(axis=1), y)


def test_a_first_tree_no_better_than_guessing_is_kept_and_explained():
    X = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]])
    result = boost(X, np.array([0, 1, 1, 0]), 2, 10, 1)
    assert len(result.trees) == 1
    assert "no better than guessing" in study.ending_reading(result, 10)


@pytest.mark.parametrize("source", ["moons", "sine"])
def test_the_animation_rings_the_rows_that_grow_and_shows_the_real_bags(source):
    projection = stage_of(source)
    pair = study.train_pair(projection.training, 4, 2)
    rounds_shown = list(study.rounds_shown(pair, projection.plane, [1, 2, 3, 4]))
    for member in range(3):
        (bagging, now), (_, later) = rounds_shown[member : member + 2]
        assert np.array_equal(now.growing, later.row_weights > now.row_weights)
        drawn = pair.bagged.ensemble.estimators_samples_[member]
        assert np.array_equal(bagging.row_weights, np.bincount(drawn, minlength=375))
    if source == "moons":
        # After a round, its mistakes hold half of the weight.
        assert later.row_weights[now.growing].sum() == pytest.approx(375 / 2)


def test_boosting_builds_on_stumps_and_bagging_cannot():
    projection = stage_of("moons")
    curves = study.score_pair(study.train_pair(projection.training, 50, 1), projection)
    assert curves.unseen[1].score > curves.unseen[0].score + 0.05
    assert "boosting wins" in study.reading(curves)


def test_boosting_dwells_on_spoiled_labels_and_suffers():
    trial = study.noise_study(stage_of("moons"), 30, 3)
    bagging, boosting = trial.attention.mean(axis=2)
    assert bagging == pytest.approx(study.NOISE_LEVELS, abs=0.01)
    assert boosting[1] > 2 * bagging[1]
    assert "boosting suffers more" in study.noise_reading(trial)


@pytest.mark.parametrize("source", ["blobs", "sine"])
def test_spoiling_changes_exactly_the_share_asked_for(source):
    data = load(DataSettings(source))
    spoiled, is_spoiled = study.spoil(data, 0.2, seed=1)
    assert np.array_equal(spoiled.y != data.y, is_spoiled)
    assert is_spoiled.sum() == 100


@pytest.mark.parametrize("source", SOURCES)
def test_every_data_set_gives_a_animation_whose_frames_match(source):
    projection = stage_of(source, rows=60)
    pair = study.train_pair(projection.training, 9, 2)
    figure = animation(pair, projection.plane)
    assert {len(frame["data"]) for frame in figure["frames"]} == {len(figure["data"])}
    assert "After 9 rounds" in study.reading(study.score_pair(pair, projection))


@pytest.mark.parametrize("classes", [None, ("a", "b", "never seen", "d")])
@pytest.mark.parametrize("features", [(0, 1), (0,), (1,), (1, 2)])
def test_categories_gaps_and_absent_classes_are_taken(classes, features):
    generator = np.random.default_rng(0)
    X = np.column_stack([generator.normal(size=90), generator.integers(0, 4, 90), [np.nan] * 90])
    y = np.array([0, 1, 3])[generator.integers(0, 3, 90)]
    X[::7, 0] = X[::11, 1] = np.nan
    kinds = (Feature("n", "n"), Feature("c", "c", tuple("wxyz")), Feature("empty", "empty"))
    data = Dataset("file", X, y, kinds, "t", classes)
    projection = project(data if classes else replace(data, y=y * 1.5), features)
    assert (
        len(animation(study.train_pair(projection.training, 3, 2), projection.plane)["frames"]) == 3
    )
    assert np.isfinite(study.noise_study(projection, 2, 2).errors).all()
