import re

import numpy as np
import pytest
from sklearn.base import clone

from bagging_core import BaggedClassifier, playground_rows
from tests.support.pages import Page
from tests.support.uploads import birds


def test_a_link_obeys_the_bounds_of_the_controls():
    page = Page("?members=99999999&rows=-5&noise=nan&learner=%3Cb%3E&bag=x&edits=add_1&look=row_0")
    assert "1,000 trees" in page.findings()[0]
    assert "made 15 draws" in page.findings()[1]


def test_a_slow_learner_fills_in_and_a_curve_shows_its_truth():
    page = Page("?data=sine&learner=neighbours&members=30&voting=median")
    assert "30 nearest-neighbour models" in page.findings()[0]
    truth = next(trace for trace in page.traces("ensemble") if trace["name"] == "Truth")
    assert truth["y"] == pytest.approx(np.sin(truth["x"]))


def test_settings_that_cannot_work_give_a_message_and_keep_the_controls():
    page = Page("?replace=no&bag=375&voting=weighted&members=5")
    assert "Every bag holds every row" in page.problems()[0]
    assert not page.move("Rows in each bag", 374).problems()


def test_an_upload_and_the_ensemble_follow_the_visitor_through_the_pages(tmp_path):
    (tmp_path / "birds.csv").write_bytes(birds())
    page = Page("?members=30").select("Data", "Your own file").upload("birds.csv", birds())
    axes = (page.charts()["single"]["layout"][axis]["title"]["text"] for axis in ("xaxis", "yaxis"))
    features = [["island", "beak", "wing", "mass"].index(name) for name in axes]
    rows = playground_rows(file=tmp_path / "birds.csv", features=features)
    model = BaggedClassifier(n_estimators=30, random_state=0).fit(rows.X_train, rows.y_train)
    shown = page.figures(1)
    assert shown["Test"] == f"{model.score(rows.X_test, rows.y_test):.1%}"
    assert any("trained on only 2 features" in note for note in page.notes())
    assert any("the test row's species is" in note for note in page.go_to("bags").notes())
    assert "bias² + noise" in page.go_to("bias-variance").findings()[0]
    assert page.traces("pair")[0]["y"] == ["One tree", "Ensemble of<br>30 trees"]
    assert page.go_to("playground").figures(1) == shown


def test_a_point_that_tells_nothing_new_changes_neither_model():
    assert "changed neither model" in Page("?edits=add_-0.5_1.2_0").findings()[0]


@pytest.mark.parametrize(
    ("link", "words"),
    [
        (
            "tree-complexity=2&look=-0.5_0",
            "273 for B, 227 for A. But A wins, since its voters are surer",
        ),
        ("members=2&look=0.5_0.3", "1 for A, 1 for B. It is a tie"),
        ("members=9&look=-1_1", "9 for A. So the answer is A."),
        ("data=sine&voting=median&members=9&look=1_0", "their median is"),
    ],
)
def test_a_vote_explains_its_outcome(link, words):
    assert words in Page(f"?{link}").findings()[0]


def test_the_headlines_figures_add_up_and_one_member_is_no_ensemble():
    sentence = Page("?rows=20&imbalance=20").findings()[0]
    single, bagged, gain = map(float, re.findall(r"\d+\.\d", sentence))
    assert gain == pytest.approx(bagged - single)
    assert not re.search("ensemble|gains", Page("?members=1").findings()[0])


def test_the_votes_stand_in_blocks_and_are_counted_on_the_map():
    rows = playground_rows()
    model = BaggedClassifier(n_estimators=60, max_samples=100, random_state=0)
    shares = model.fit(rows.X_train, rows.y_train).predict_proba([[0.5, 0.3]])[0]
    counts = sorted(zip((60 * shares).round().astype(int), "AB", strict=True), reverse=True)
    told = [f"<b>{count}</b> for {name}" for count, name in counts]
    page = Page("?members=60&look=0.5_0.3")
    first, second = page.traces("votes")
    assert [first["name"], second["name"]] == told
    assert max(first["x"]) < min(second["x"])
    assert page.charts()["ensemble"]["layout"]["annotations"][0]["text"] == "<br>".join(told)

    # The lecture says that a member is poor.
    member = clone(model).set_params(n_estimators=1).fit(rows.X_train, rows.y_train)
    alone = member.score(rows.X_fresh, rows.y_fresh)
    together = model.score(rows.X_fresh, rows.y_fresh)
    assert alone < together
    assert f"is {alone:.1%}, and the ensemble's {together:.1%}." in page.findings()[2]


def test_long_class_names_can_be_told_apart_in_every_chart():
    x = np.random.default_rng(0).normal(size=(80, 2)).round(2)
    lines = [f"{a},{b},Customer {'left us' if a > 0 else 'stayed'}" for a, b in x]
    file = "\n".join(["age,spend,outcome", *lines]).encode()
    page = Page("?data=upload&members=5&useless=0").upload("customers.csv", file)
    for path, chart in (("playground", "tree"), ("bags", "bagging"), ("forests", "cut")):
        drawn = str(page.go_to(path).charts()[chart])
        assert all(name in drawn for name in ("…left us", "…stayed")), path
        assert not re.search(r"Cust\w* ?…", drawn), path
