import contextlib
import io
from dataclasses import replace

import numpy as np
import plotly.graph_objects as go
import pytest

from bagging_core.audit.preparing import prepare
from bagging_core.charts.plane import bag_traces, plane_figure, split_traces
from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.engine.ensemble.surface import grid_points
from bagging_core.engine.learners.catalogue import learners_for
from bagging_core.lessons.playground import readings
from bagging_core.lessons.playground.edits import (
    Added,
    Flipped,
    as_prepared,
    edited,
    read_edits,
    refit,
    row_edits,
    write_edits,
)
from bagging_core.lessons.playground.figures import (
    error_curves,
    growing_map,
    tree_figure,
    votes_figure,
)
from bagging_core.lessons.playground.scripts import engine_script, scikit_script
from bagging_core.lessons.playground.study import (
    changes,
    outline,
    score_model,
    votes_at,
    votes_on_row,
)
from bagging_core.lessons.rows import project
from bagging_core.models import maps
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.models.screening import telling_features
from bagging_core.stored import to_plain
from bagging_core.tables import read_table

MOONS = project(load(DataSettings()), (0, 1))


def staged(source):
    data = load(DataSettings(source))
    return project(data, telling_features(data))


def refitted(recipe, projection, *edits):
    return refit(fit_model(recipe, projection.training), row_edits(projection, edits))


def printed(script):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        exec(script, {})
    pairs = (line.rsplit(" ", 1) for line in out.getvalue().splitlines())
    return {name: float(value) for name, value in pairs}


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_gives_valid_figures_and_sentences(source):
    projection, recipe = staged(source), Recipe(members=6)
    model, plane = fit_model(recipe, projection.training), projection.plane
    scores = score_model(model, projection)
    counts = model.ensemble.bags_.counts(range(1))[0]
    traces = split_traces(plane, projection.training, projection.test) + bag_traces(
        plane, projection.training, counts
    )
    votes = votes_on_row(model, 3), votes_at(model, plane, plane.x_range[0], plane.y_range[0])
    for figure in (
        plane_figure(plane, maps.map_of(model, plane), traces),
        error_curves(scores, scores, "One"),
        growing_map(plane, [1, 6], maps.growing_maps(model, plane, [1, 6])),
        tree_figure(outline(model, 0), plane),
        *(votes_figure(vote, plane) for vote in votes),
    ):
        assert go.Figure(figure).layout.height >= 80
    assert "too close to tell apart" in readings.comparison(scores, scores, recipe)
    assert all("nan" not in readings.vote_tally(vote, plane).split() for vote in votes)


@pytest.mark.parametrize("learner", learners_for("classification"))
def test_a_refined_map_shows_the_classes_that_the_model_predicts(learner):
    model = fit_model(Recipe(learner, members=5, bag_size=100), MOONS.training)
    shown = maps.map_of(model, MOONS.plane, maps.MEDIUM).argmax(axis=2).ravel()
    assert np.mean(shown == model.predict(grid_points(*MOONS.plane.axes(maps.MEDIUM)))) > 0.997


@pytest.mark.parametrize(
    ("source", "recipe"),
    [
        ("moons", Recipe(members=40, bag_size=100, voting="weighted", seed=3)),
        ("moons", Recipe("neighbours", 9, 10, 100, replace=False)),
        ("moons", Recipe("net", members=4, replace=False)),
        ("iris", Recipe("svm", members=10, balanced=True)),
        ("sine", Recipe(complexity=3, members=30, voting="median")),
        ("diabetes", Recipe("subset", 1, members=10)),
    ],
)
@pytest.mark.filterwarnings("ignore")
@pytest.mark.slow
def test_the_scripts_give_the_pages_numbers(source, recipe):
    data = load(DataSettings(source, seed=7))
    features, edits = telling_features(data), (Added(1.5, 0.5, 1), Flipped(4))
    unedited = project(data, features)
    made, origin = row_edits(unedited, edits), {"source": source, "seed": 7, "features": features}
    projection = edited(unedited, made)
    models = [refit(fit_model(x, unedited.training), made) for x in (recipe.single(), recipe)]
    single, bagged = (score_model(model, projection) for model in models)
    expected = {"single test": single.test.score, "bagged test": bagged.test.score}
    if bagged.fresh:
        expected |= {"single fresh": single.fresh.score, "bagged fresh": bagged.fresh.score}
    has_out_of_bag = not np.isnan(bagged.out_of_bag.score)
    if has_out_of_bag:
        expected["bagged out-of-bag"] = bagged.out_of_bag.score
    script = engine_script(origin, projection, recipe, has_out_of_bag, as_prepared(models[1], made))
    assert printed(script) == pytest.approx(expected)
    script = scikit_script(origin | {"edits": write_edits(edits)}, projection, recipe)
    assert "from bagging_core import playground_rows\n" in script
    theirs = printed(script)
    assert len(theirs) >= 2
    assert theirs == pytest.approx({name: expected[name] for name in theirs}, abs=0.12)


@pytest.mark.parametrize(
    ("source", "recipe"),
    [
        ("moons", Recipe("neighbours", members=30, bag_size=3)),
        ("moons", Recipe("svm", members=9, bag_size=2)),
        ("moons", Recipe("net", 2, members=2, bag_size=2)),
        ("moons", Recipe("boosting", 1, members=3, bag_size=2)),
        ("iris", Recipe("linear", members=25, bag_size=2)),
        ("diabetes", Recipe("subset", 1, members=3, bag_size=3)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_the_scikit_learn_script_runs_on_the_smallest_bags(source, recipe):
    projection = project(load(DataSettings(source)), (0, 1))
    script = scikit_script({"source": source}, projection, recipe)
    assert "from bagging_core import playground_rows\n" in script
    assert "bagged test" in printed(script)


def test_the_script_for_a_file_keeps_its_names_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generator = np.random.default_rng(0)
    name, header = 'it\'s "x".csv', '"a""); raise SystemExit #",town,kind,y\n'
    rows = (
        f"{x:.3f},t{k % 25},k{k % 3},{x + k % 3:.3f}\n"
        for k, x in enumerate(generator.normal(size=300))
    )
    (tmp_path / name).write_text(header + "".join(generator.permutation(list(rows))))
    prepared = prepare(read_table(tmp_path / name))
    for features in ((0, 2), (1, 2)):
        projection, recipe = project(prepared.dataset, features), Recipe(members=10)
        origin = {"file": name, "columns": to_plain(prepared.setup), "features": features}
        model = fit_model(recipe, projection.training)
        scores = printed(engine_script(origin, projection, recipe, True))
        assert scores["bagged test"] == pytest.approx(score_model(model, projection).test.score)


def test_the_script_follows_a_compact_encoding(tmp_path, monkeypatch):
    monkeypatch.setattr("bagging_core.models.preparation._most_added", lambda data: 4)
    codes = np.random.default_rng(0).integers(0, 9, (300, 3))
    path = tmp_path / "kinds.csv"
    path.write_text("a,b,y\n" + "".join(f"a{a},b{b},y{(a + c // 6) % 4}\n" for a, b, c in codes))
    projection = project(prepare(read_table(path)).dataset, (0, 1))
    recipe = Recipe("linear", members=5)
    script = engine_script({"file": str(path)}, projection, recipe, False)
    assert "encoded=True" in script
    expected = score_model(fit_model(recipe, projection.training), projection).test.score
    assert printed(script)["bagged test"] == pytest.approx(expected)


def test_a_rows_vote_is_its_out_of_bag_vote():
    model = fit_model(Recipe(members=51, bag_size=100), MOONS.training)
    for row in range(0, 375, 25):
        vote = votes_on_row(model, row)
        in_bag = [k for k, bag in enumerate(model.ensemble.estimators_samples_) if row in bag]
        assert list(vote.in_bag) == in_bag
        assert vote.outcome == np.bincount(np.delete(vote.answers, in_bag).astype(int)).argmax()


def test_flipped_labels_move_one_tree_more_than_the_ensemble():
    def moved(recipe):
        def picture(*edits):
            return maps.map_of(refitted(recipe, MOONS, *edits), MOONS.plane, maps.SMALL)

        before = picture()
        return np.mean([changes(before, picture(Flipped(k))).mean() for k in range(30)])

    assert moved(Recipe().single()) > 4 * moved(Recipe(members=500, bag_size=100))


def test_a_point_added_to_a_curve_pulls_one_tree_all_the_way_to_it():
    projection = staged("sine")
    for x in np.linspace(2.8, 3.4, 7):
        model = refitted(Recipe().single(), projection, Added(x, 1.5, 0))
        assert 1.5 in maps.map_of(model, projection.plane)


def test_edits_survive_a_link_and_nonsense_in_one_is_skipped():
    edits = (Added(-1.25, 3e12, 1), Flipped(17))
    assert read_edits(write_edits(edits)) == edits
    assert read_edits("flip_x,add_nan_1_0,add_1,,flip_2") == (Flipped(2),)
    ignored = read_edits("flip_9999,flip_-1,add_0_0_7")
    assert row_edits(MOONS, ignored) == ()


def test_the_margin_of_a_score_is_the_binomial_one_and_widens_with_groups():
    model = fit_model(Recipe(members=20), MOONS.training)
    scores = score_model(model, MOONS)
    accuracy = scores.fresh.score
    assert scores.fresh.margin == pytest.approx(
        1.96 * np.sqrt(accuracy * (1 - accuracy) / 4000), rel=0.01
    )
    repeats = np.repeat(np.arange(125), 9)
    copied = replace(MOONS, test=replace(MOONS.test.take(repeats), groups=repeats))
    assert score_model(model, copied).test.margin == pytest.approx(scores.test.margin)
    single = score_model(fit_model(Recipe(complexity=1).single(), MOONS.training), MOONS)
    assert scores.fresh.gain_over(single.fresh)[1]


def test_the_features_shown_first_are_the_informative_ones():
    X = np.random.default_rng(0).normal(size=(400, 300))
    data = Dataset(
        "wide", X, X[:, 17] + X[:, 250], numeric_features(list(map(str, range(300)))), "y"
    )
    assert set(telling_features(data)) == {17, 250}


def test_an_outline_names_categories_and_counts_draws():
    colour = np.tile([0.0, 1, 2], 20)
    features = (Feature("colour", "colour", ("red", "green", "blue")),)
    data = Dataset(
        "paint", colour[:, None], (colour == 1).astype(int), features, "y", ("no", "yes")
    )
    root = outline(fit_model(Recipe().single(), data), 0)
    assert root.question == "colour"
    assert [(child.condition, child.draws, child.answer) for child in root.children] == [
        ("not green", 40, 0),
        ("green", 20, 1),
    ]


@pytest.mark.parametrize(("bag_size", "has_score"), [(1.0, False), (0.5, True)])
def test_balanced_pasting_has_no_oob_score_without_the_rare_class(bag_size, has_score):
    data = load(DataSettings())
    data = data.take(np.flatnonzero((data.y == 0) | (np.arange(data.n_rows) % 5 == 0)))
    projection = project(data, (0, 1))
    recipe = Recipe(members=30, bag_size=bag_size, replace=False, balanced=True)
    scores = score_model(fit_model(recipe, projection.training), projection)
    assert np.isfinite(scores.out_of_bag.score) == has_score
