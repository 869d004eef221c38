import numpy as np
import plotly.graph_objects as go
import pytest

from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.lessons.bags import study
from bagging_core.lessons.bags.figures import balls_figure, counts_figure
from bagging_core.lessons.rows import project
from bagging_core.models.recipe import Recipe


def test_seven_sacks_have_their_closed_forms():
    bagging, pasting = study.all_pairs(7, True), study.all_pairs(7, False)
    assert (len(bagging.pairs), len(pasting.pairs)) == (49, 42)
    assert (bagging.covariance, pasting.covariance) == pytest.approx((0, -2 / 3))


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("n_sacks", [2, 7, 10])
def test_simulated_covariance_follows_the_exact_one(n_sacks, replace):
    curve = study.covariances(n_sacks, replace, 20_000, 0)
    assert curve.exact[0] == pytest.approx(study.all_pairs(n_sacks, replace).covariance)
    assert (np.abs(curve.simulated - curve.exact) <= 2 * curve.margins).all()


def test_coverage_follows_theory_to_its_limit():
    coverage = study.coverage_by_rows(0)
    assert coverage.theory[[0, 1, -1]] == pytest.approx([1, 0.75, 0.632], abs=5e-4)
    assert (np.abs(coverage.mean - coverage.theory) <= 4 * coverage.deviation / np.sqrt(200)).all()


@pytest.mark.parametrize(("source", "features"), [("moons", (0, 1)), ("sine", (0,))])
@pytest.mark.parametrize("size", [1, 4, 10])
def test_the_animation_ends_on_the_engines_bags(source, features, size):
    projection = project(load(DataSettings(source)), features)
    for drawing in study.draw_balls(projection, Recipe(members=5, bag_size=size), 7):
        figure = go.Figure(balls_figure(drawing, ["data:,"] * 5))
        bags = np.concatenate(drawing.model.ensemble.estimators_samples_)
        assert figure.data[-2].text == tuple(str(ball + 1) for ball in bags)
        assert len(figure.frames) == 1 + len(bags) + 5 + 1
        assert not any(figure.frames[0].data[-2].marker.opacity)
        assert np.sum(go.Figure(counts_figure(drawing)).data[0].z) == len(bags)
