"""One catalogue entry puts a learner, or a data set with categories and gaps, on every page."""

import re

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge
from sklearn.naive_bayes import GaussianNB

from bagging_core.cli import main
from bagging_core.datasets.catalogue import SOURCES, DataSource
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.learners.catalogue import LEARNERS, Complexity, Learner
from bagging_core.ui.navigation import COURSE
from tests.support.pages import Page
from tests.support.uploads import birds

pytestmark = pytest.mark.slow

# Neither of these estimators takes gaps, and the levels are not in alphabetical order.
BAYES = Learner(
    "Bayesian model",
    "Bayes",
    "Bayesian model",
    Complexity("Smoothing", "More gives a simpler model.", (1, 0.01), 0.01),
    {
        "classification": lambda amount: GaussianNB(var_smoothing=amount),
        "regression": lambda amount: BayesianRidge(lambda_2=amount),
    },
)
SOILS = ("sand", "clay", "loam")
SMALL = "members=3&rounds=5&resamples=3&gain-members=2&subspace-members=2&boosting-rounds=2"

# Each experiment, and the text that shows the new learner at work in it.
TRAINS_IT = {
    "playground?": "for one Bayesian model",
    "playground?x=0&y=2&look=row_1": "for one Bayesian model",
    "bias-variance?vary=members": "3 Bayesian models",
    "bias-variance?vary=bag": "3 Bayesian models",
    "bias-variance?vary=complexity": "Smoothing: the ensemble's error",
    "learners?evidence=gains": '"Bayes"',
    "compare?contest=methods": "One Bayesian model",
    "compare?contest=bag": "One Bayesian model",
    "subspaces?": "Bayesian models",
    **{
        f"your-data?view={view}": "one Bayesian model"
        for view in ("summary", "table", "scores", "errors", "reasons", "predict", "why")
    },
}
# These have models of their own, and the last three data of their own too.
OWN_MODELS = ("boosting?", "forests?ranked=data&useless=10", "beyond-labels?unlabelled=anomalies")
OWN_DATA = (
    "averaging?",
    "learners?evidence=breiman&repeats=5",
    "beyond-labels?unlabelled=denoising&denoisers=2",
)


def fields(name, has_classes):
    """Clay gives the harvest away but for noise. Every column has gaps."""
    generator = np.random.default_rng(0)
    soil = generator.integers(3, size=80)
    X = np.column_stack([soil, generator.normal(size=(80, 2))])
    harvest = 4 * (soil == 1) + X[:, 1] + generator.normal(size=80)
    X[1:][generator.random((79, 3)) < 0.08] = np.nan
    features = (Feature("soil", "soil", SOILS), Feature("rain", "rain"), Feature("sun", "sun"))
    if has_classes:
        return Dataset(name, X, (harvest > 2).astype(np.intp), features, "crop", ("poor", "good"))
    return Dataset(name, X, harvest, features, "harvest")


@pytest.fixture(params=["classes", "numbers"])
def open_page(request, monkeypatch):
    source = DataSource("Fields", lambda name, _: fields(name, request.param == "classes"))
    monkeypatch.setitem(SOURCES, "fields", source)
    monkeypatch.setitem(LEARNERS, "bayes", BAYES)

    def opened(link):
        page = Page(f"{link}&data=fields&learner=bayes&{SMALL}")
        assert not page.problems()
        assert page.findings()
        assert link in OWN_DATA or page.control("Data").value == "fields"
        assert not re.search(r"\bnan\b", " ".join(page.texts("finding", "note", "warning")))
        return page

    return opened


def test_the_links_here_cover_the_course():
    paths = {link.partition("?")[0] for link in ("bags", *TRAINS_IT, *OWN_MODELS, *OWN_DATA)}
    assert paths == {entry.script.replace("_", "-") for entry in COURSE}


@pytest.mark.parametrize("link", TRAINS_IT)
def test_a_page_trains_the_new_learner_on_the_new_data(open_page, link):
    page = open_page(link)
    assert TRAINS_IT[link] in " ".join([*page.findings(), str(page.charts()).replace("'", '"')])


def test_the_bags_train_the_new_learner(open_page):
    page = open_page("bags?x=1&y=2")
    assert page.control("Learner").value == "bayes"
    pictures = page.charts()["bagging"]["layout"]["images"]
    assert (
        pictures != page.select("Learner", "Decision tree").charts()["bagging"]["layout"]["images"]
    )


@pytest.mark.parametrize("link", OWN_MODELS)
def test_the_other_pages_draw_the_new_data(open_page, link):
    assert open_page(link).charts()


@pytest.mark.parametrize("open_page", ["classes"], indirect=True)
@pytest.mark.parametrize("link", OWN_DATA)
def test_pages_with_data_of_their_own_still_open(open_page, link):
    assert open_page(link).charts()


def test_both_of_the_playgrounds_scripts_run(open_page, capsys):
    scripts = open_page("playground?x=0&y=1").click("Show the code").app.code
    assert len(scripts) == 2
    for script in scripts:
        assert re.search("GaussianNB|BayesianRidge", script.value)
        exec(script.value, {})
        assert float(re.search(r"bagged test (\S+)", capsys.readouterr().out)[1]) > 0.5


def test_a_typed_rows_category_reaches_the_model(open_page):
    page = open_page("your-data?view=why").click("Typed").move(re.compile("rain"), "0")
    sand, clay = (page.select(re.compile("soil"), soil).findings()[-1] for soil in SOILS[:2])
    if "answers" in sand:
        assert 'answers "poor"' in sand
        assert 'answers "good"' in clay
    else:
        low, high = (re.search(r"predicts (\S+)", text)[1] for text in (sand, clay))
        assert float(high) - float(low.replace("−", "-")) == pytest.approx(4, abs=1)


def test_members_that_cannot_be_saved_leave_the_other_downloads(open_page):
    page = open_page("your-data?view=scores").click("Save")
    assert page.problems() == ["The members of this learner cannot be saved as plain numbers."]
    assert b"Bayesian model" in page.download("Download the report")


def test_the_command_lists_and_takes_the_new_learner(monkeypatch, tmp_path, capsys):
    monkeypatch.setitem(LEARNERS, "bayes", BAYES)
    (path := tmp_path / "birds.csv").write_bytes(birds(60))
    command = ["analyze", str(path), "--target", "mass", "--members", "3", "--learner"]
    assert main([*command, "unknown"]) and "bayes" in capsys.readouterr().err
    assert not main([*command, "bayes"]) and "Bayesian" in capsys.readouterr().out
