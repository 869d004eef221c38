"""From an upload to its first verdict."""

import json

import pytest

from bagging_core import analyze
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.examples import EXAMPLES, example_file
from bagging_core.workbench import inputs
from bagging_core.workbench.columns import TITLE
from bagging_core.workbench.start import QUESTION, START
from tests.predictor.saved.mutations import content_of
from tests.support.pages import Page
from tests.support.uploads import birds

SAVED, LINK = "A file that this page or the command line saved", "your-data?data=upload&members=3"


def setup_of(page):
    return json.loads(page.click("Save").download("Download the set-up"))


def test_nothing_trains_until_the_column_is_chosen(monkeypatch):
    targets, judge = [], inputs.judge_plain

    def noted(table, screening, *rest):
        targets.append(screening.data.target)
        return judge(table, screening, *rest)

    monkeypatch.setattr(inputs, "judge_plain", noted)
    page = Page(LINK, accepts=False).upload("birds.csv", birds(60))
    assert page.chosen(QUESTION) == "species"
    assert f'"gull" in {birds(60).count(b"gull")} rows' in page.findings()[0]
    assert '"mass" is a number, from ' in page.select(QUESTION, "mass").findings()[0]
    assert not targets and not page.charts()
    assert page.click(START).findings() and targets == ["mass"]
    assert START not in page.go_to("bags").go_to("your-data").labels()


def test_choices_about_one_file_reach_the_next_only_when_asked():
    page = Page(f"{LINK}&view=calls", accepts=False).upload("may.csv", birds(60)).click(START)
    page.click(TITLE).select("Weight column", "mass").click("A budget")
    page.upload("june.csv", birds(60, seed=1))
    assert 'may.csv do not apply to this file: how to use "mass" and' in " ".join(page.notes())
    kept = setup_of(page.click("Use them here too").click(START))
    assert kept["table"]["weight"] == "mass" and kept["stakes"]
    fresh = setup_of(page.upload("july.csv", birds(60, seed=2)).click(START))
    assert not fresh["table"]["weight"] and not fresh["stakes"]


def test_a_set_up_is_confirmed_before_its_table_and_stays_with_that_table():
    setup = Setup().with_model({"learner": "linear", "members": 2}).with_table(target="beak")
    page = Page(LINK, accepts=False).upload("setup.json", setup.to_json().encode(), SAVED)
    assert page.findings() == ['The set-up for "beak" is loaded. Now add the table to use it on.']
    assert setup_of(page.upload("may.csv", birds(60)))["model"]["learner"] == "linear"
    page.upload("june.csv", birds(60, seed=1)).move("Learner", "tree").click(START)
    assert "members" not in page.settings()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.model", b"", "The file is empty"),
        ("a.json", b" \n", "The file is empty"),
        ("a.model", bytes(9) + content_of("mix-cost")[9:], "model"),
        ("a.csv", birds(9), "neither a saved model nor a set-up"),
    ],
    ids=["empty model", "empty set-up", "damaged model", "table"],
)
def test_what_cannot_be_loaded_is_called_what_it_is(name, content, said):
    (problem,) = Page(LINK).upload(name, content, SAVED).problems()
    assert said in problem.removeprefix(name) and "JSON" not in problem


def test_the_lessons_and_the_analysis_each_keep_their_own_model():
    page = Page("bags?data=upload&learner=linear&members=7&bag=20&seed=4", accepts=False)
    lessons = page.upload("birds.csv", birds(60)).settings()
    assert page.go_to("your-data").settings() == {"data": "upload"}
    assert page.control("Learner").value == "auto"
    own = page.move("Learner", "tree").move("Members", 5).move("Rows in each bag", 30).settings()
    assert page.go_to("bags").settings() == lessons
    assert page.go_to("your-data").settings() == own


@pytest.mark.parametrize("key", EXAMPLES)
def test_an_example_gets_the_verdict_of_its_file_and_leaves_the_visitors_own(key):
    page = Page(LINK).upload("birds.csv", birds(60))
    own, expected = page.findings(), analyze(example_file(key), members=3)
    assert page.select("Data", EXAMPLES[key].label).findings()[0] == expected.notes[0]
    assert page.click("Save").download("Download the example's file") == example_file(key)
    assert page.select("Data", "Your own file").findings()[0] == own[0]
