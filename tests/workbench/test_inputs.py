import pytest

from bagging_core.analysis.scenarios import screen
from bagging_core.analysis.setup import Setup
from bagging_core.analysis.verdict import analyze, judge_plain
from bagging_core.audit.preparing import prepare
from bagging_core.tables.files.reading import read_table
from bagging_core.tables.setup import TableSetup
from bagging_core.ui.server.cache import ResultCache
from bagging_core.ui.server.computations import current_cache
from bagging_core.workbench import inputs
from tests.support.traps import Maker


@pytest.fixture
def trained(monkeypatch):
    """The recipes that were fitted through the cache."""
    recipes, fit_model = [], inputs.fit_model

    def fit(recipe, *rest, **more):
        recipes.append(recipe)
        return fit_model(recipe, *rest, **more)

    monkeypatch.setattr(inputs, "fit_model", fit)
    token = current_cache.set(ResultCache())
    yield recipes
    current_cache.reset(token)


def voter(frame, target):
    table = read_table(frame)
    prepared = prepare(table, TableSetup(target))

    def verdict(voting):
        setup = Setup().with_model({"members": 12, "complexity": 4, "voting": voting})
        return judge_plain(table, screen(prepared), setup, fit=inputs.kept_fit)

    return verdict


@pytest.mark.parametrize(
    ("kind", "voting"),
    [("ordinary_classes", "majority"), ("grouped", "weighted"), ("drifting", "median")],
)
def test_another_voting_rule_trains_nothing_and_scores_as_a_fresh_run(trained, kind, voting):
    make = Maker(3)
    frame = getattr(make, kind)()
    verdict = voter(frame, make.target)
    first = verdict("average")
    first.predictor()
    assert trained
    trained.clear()
    second = verdict(voting)
    fresh = analyze(frame, make.target, members=12, complexity=4, voting=voting)
    assert second.scores == fresh.scores != first.scores
    assert second.importance == fresh.importance
    assert second.predict(frame).equals(fresh.predict(frame))
    assert not trained


def test_large_fits_are_not_kept(trained, monkeypatch):
    make = Maker(3)
    monkeypatch.setattr(inputs, "MAX_KEPT_FIT", 6 * make.rows)
    verdict = voter(make.ordinary_classes(), make.target)
    verdict("average")
    trained.clear()
    verdict("majority")
    assert {recipe.members for recipe in trained} == {12}
