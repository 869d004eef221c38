import re

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.svm import OneClassSVM

from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.lessons.beyond_labels import anomalies, denoising, detectors
from bagging_core.lessons.beyond_labels.anomalies import File, read_rows
from bagging_core.lessons.beyond_labels.detectors import (
    DETECTORS,
    DetectorSettings,
    fit_detectors,
    score_rows,
)
from bagging_core.lessons.beyond_labels.figures import score_figure
from bagging_core.models.plane import plane_of
from bagging_core.tables import TableSetup, read_table


def rows_of(X):
    names = numeric_features([f"x{place}" for place in range(X.shape[1])])
    return Dataset("rows", X, np.zeros(len(X), int), names, "kind", anomalies.KINDS)


def planted_moons(clump):
    ordinary = anomalies.without_labels(load(DataSettings()))
    return anomalies.plant(ordinary, 10, clump, (0, 1))


def n_found(data, detection):
    return data.y[anomalies.oddest(score_rows(data, detection), 10)].sum()


def test_a_score_is_the_mean_distance_to_the_nearest_other_row_of_each_bag(monkeypatch):
    monkeypatch.setattr(detectors, "BLOCK_CELLS", 300)
    data = rows_of(np.random.default_rng(0).normal(size=(80, 5)))
    detection = DetectorSettings("neighbour", members=7, bag=12, subspace=3)
    bags, points = detectors.bags_of(data, detection), detectors.robust_scaling(data).apply(data.X)
    distances = []
    for member, features in enumerate(bags.features(range(7))):
        gaps = cdist(points[:, features], points[:, features]) + np.diag([np.inf] * 80)
        distances.append(gaps[:, bags.draws(member)].min(axis=1) / np.sqrt(3))
    assert score_rows(data, detection) == pytest.approx(np.mean(distances, axis=0))


def test_the_svm_score_is_a_rescaling_of_scikit_learns():
    X, new = np.random.default_rng(1).normal(size=(2, 150, 2))
    fitted = fit_detectors(rows_of(X), DetectorSettings("svm").single(rows_of(X)))
    svm = OneClassSVM(gamma=detectors.GAMMA / 2, nu=detectors.NU).fit(fitted.scaling.apply(X))
    kernel_sums = np.exp(-detectors.GAMMA * fitted.scores(new) ** 2) * detectors.NU * 150
    assert kernel_sums == pytest.approx(svm.score_samples(fitted.scaling.apply(new)), rel=0.02)


def test_clumps_hide_from_one_detector_and_not_from_bags_but_lone_anomalies_from_neither():
    clumped, lone, detection = planted_moons(4), planted_moons(1), DetectorSettings()
    assert n_found(clumped, detection.single(clumped)) <= 2
    assert n_found(lone, detection.single(lone)) >= 8
    assert min(n_found(clumped, detection), n_found(lone, detection)) >= 8


@pytest.mark.parametrize("detector", DETECTORS)
def test_units_do_not_matter_and_a_wild_value_hides_no_other(detector):
    X = np.random.default_rng(2).normal(size=(300, 4))
    X[5, 0], X[6, 0], X[:, 3] = 1e300, 9, 0.1
    detection = DetectorSettings(detector)
    scores = score_rows(rows_of(X), detection)
    assert anomalies.oddest(scores, 2).tolist() == [5, 6]
    rescaled = score_rows(rows_of(X * [1e-6, 1e4, 1, 3] + [0, 1.7e9, 0, 0]), detection)
    assert rescaled == pytest.approx(scores, rel=0.02)


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("X", [np.eye(2), np.ones((6, 2)), np.full((6, 2), np.nan)])
def test_tiny_constant_and_empty_tables_get_finite_scores(detector, X):
    scores = score_rows(rows_of(X), DetectorSettings(detector))
    assert np.isfinite(scores).all()
    assert "no row is odder" in anomalies.ranking_reading(rows_of(X), scores)


def test_two_levels_are_equally_far_apart_and_rare_levels_share_a_coordinate():
    codes = np.concatenate([np.repeat([np.nan, *range(19)], 3), [19, 20]])[:, None]
    data = anomalies.unlabelled("made", codes, (Feature("c", "c", tuple(map(str, range(21)))),))
    points = detectors.robust_scaling(data).apply(np.array([[np.nan], [0], [18], [19], [20]]))
    expected = 1 - np.eye(5)
    expected[3:, 3:] = 0
    assert cdist(points, points) == pytest.approx(np.sqrt(2) * expected)


def test_a_files_rows_are_all_ranked_each_with_its_own_cells():
    generator = np.random.default_rng(3)
    frame = pd.DataFrame(
        {
            "name": [f"item {row:03}" for row in range(200)],
            "rank": generator.normal(50, 5, 200).round(2),
            "site": generator.choice(["north", "south", "east"], 200),
            "load": generator.normal(7, 1, 200).round(2),
        }
    )
    frame.loc[[3, 40], "load"] = np.nan
    frame.loc[40, "rank"], frame.loc[150, "load"] = 500, 30
    table = read_table(frame.to_csv(index=False).encode(), "plant.csv")
    data = read_rows(File(table, TableSetup())).data
    scores = score_rows(data, DetectorSettings())
    rows = anomalies.oddest(scores)
    ranked = anomalies.ranking(table.take(rows).cells(), scores, rows)
    assert list(ranked.columns) == ["rank_new", "anomaly_score", "row", *frame.columns]
    assert ranked["row"][:2].tolist() == [41, 151]
    assert ranked["name"].tolist() == [f"item {row - 1:03}" for row in ranked["row"]]
    assert len(ranked) == 200 and ranked["anomaly_score"].is_monotonic_decreasing
    assert anomalies.oddest_features(data, rows[:2].tolist()) == ["rank", "load"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("detector", DETECTORS)
def test_every_data_set_gives_a_map_on_which_far_corners_are_odder_than_rows(source, detector):
    ordinary = anomalies.without_labels(load(DataSettings(source, rows=60)))
    data = anomalies.plant(ordinary, 3, 2, (0, 1)).select((0, 1))
    plane, detection = plane_of(data), DetectorSettings(detector, members=5)
    shading = anomalies.score_map(data, (0, 1), detection)
    score_map = anomalies.ScoreMap(score_rows(data, detection), shading)
    assert score_map.map[:: len(score_map.map) - 1, :: len(score_map.map) - 1].max() > np.median(
        score_map.scores
    )
    assert len(score_figure(data, plane, score_map, 3)["data"][-1]["x"]) == 3


def test_denoising_reaches_the_reference_errors():
    result = denoising.denoise(noise=0.25, members=20)
    errors = [result.errors(x).mean() for x in (result.noisy, result.single, result.bagged)]
    assert errors == pytest.approx([0.062, 0.034, 0.026], abs=0.0025)
    assert result.growth[-1].mean() == pytest.approx(errors[-1])
    assert len(result.examples) == 10
    assert denoising.reading(result).endswith("% less.")


def test_denoising_clean_images_is_said_to_do_harm():
    sentence = denoising.reading(denoising.denoise(0.0))
    assert "both do harm" in sentence
    single, bagged, percent = map(
        float, re.search(r"to (\S+),.* to (\S+): (\d+)%", sentence).groups()
    )
    assert percent == round(100 * abs(bagged / single - 1))


@pytest.mark.parametrize("labels", [["yes", "no"], ["north", "south", "east"], ["0", "1"]])
@pytest.mark.parametrize("slips", [[700], [700, 1500]])
def test_a_stray_label_is_the_oddest_as_a_mistyped_number_is(labels, slips):
    generator = np.random.default_rng(4)
    frame = pd.DataFrame(generator.normal(size=(2000, 4)).round(3), columns=list("abcd"))
    frame["answer"] = generator.choice(labels, 2000)
    frame.loc[slips, "answer"] = "banana"
    table = read_table(frame.to_csv(index=False).encode(), "survey.csv")
    data = read_rows(File(table, TableSetup())).data
    oddest = anomalies.oddest(score_rows(data, DetectorSettings()), len(slips))
    assert sorted(oddest) == slips
    assert anomalies.oddest_features(data, slips)[0].startswith("answer")
