import re
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect

from bagging_core import BaggedClassifier, playground_rows
from tests.support.dashboard import ROOT
from tests.support.uploads import birds

ROWS = playground_rows()


def scores_in_python(members, rows=ROWS):
    model = BaggedClassifier(n_estimators=members, max_samples=100, oob_score=True, random_state=0)
    model.fit(rows.X_train, rows.y_train)
    scores = {
        "Training": model.score(rows.X_train, rows.y_train),
        "Out-of-bag": model.oob_score_,
        "Test": model.score(rows.X_test, rows.y_test),
        "Fresh": model.score(rows.X_fresh, rows.y_fresh),
    }
    return model, {name: f"{score:.1%}" for name, score in scores.items()}


def test_it_opens_on_the_moons_and_follows_the_slider_and_its_link(visitor):
    assert visitor.open().figures(1) == scores_in_python(500)[1]
    visitor.press("Members", "End")
    assert visitor.figures(1) == scores_in_python(1000)[1]
    assert visitor.page.url.endswith("?members=1000")
    visitor.page.reload()
    assert "1,000 trees" in visitor.settle().findings()[0]


def test_a_folded_control_keeps_its_value_while_it_is_shut(visitor):
    visitor.open("?members=60").click("Shape the data").press("Noise", "End")
    noisy = scores_in_python(60, playground_rows(noise=1.0))[1]
    assert visitor.figures(1) == noisy
    visitor.click("Shape the data").press("Members", "ArrowRight").press("Members", "ArrowLeft")
    assert visitor.figures(1) == noisy
    assert visitor.click("Shape the data").slider("Noise").input_value() == "1"


def test_a_moved_slider_swaps_the_ensembles_map(visitor):
    picture = visitor.open().chart("ensemble").locator("image")
    first = picture.get_attribute("href")
    visitor.press("Members", "Home")
    swapped = picture.get_attribute("href")
    visitor.open("?members=1")
    assert first != swapped == picture.get_attribute("href")


def test_a_link_obeys_the_bounds_of_the_controls(visitor):
    visitor.open("?members=99999999&rows=-5&noise=nan&learner=%3Cb%3E&bag=x&edits=add_1&look=row_0")
    assert "1,000 trees" in visitor.findings()[0]
    assert "made 15 draws" in visitor.findings()[1]


def test_clicks_show_the_vote_at_a_place_and_on_a_row(visitor):
    model = scores_in_python(60)[0]
    visitor.open("?members=60").click_chart("ensemble", -0.6, -1.2)
    x, y = map(float, re.search(r"look=(.*)_(.*)", visitor.page.url).groups())
    assert (x, y) == pytest.approx((-0.6, -1.2), abs=0.02)
    votes = (60 * model.predict_proba([[x, y]])[0]).round().astype(int)
    assert f"{votes.max()} for {'AB'[votes.argmax()]}" in visitor.findings()[1]
    row = int(ROWS.X_train[:, 0].argmax())
    visitor.click_chart("single", *ROWS.X_train[row])
    n_bags = sum(row in bag for bag in model.estimators_samples_)
    assert re.match(rf"Row {row + 1} .* is in {n_bags} of 60 bags", visitor.findings()[1])


def test_the_gallery_shows_a_members_real_bag(visitor):
    bag = scores_in_python(60)[0].estimators_samples_[6]
    visitor.open("?members=60").page.get_by_role("button", name="7", exact=True).click()
    filled = [t for t in visitor.settle().traces("member") if "open" not in t["marker"]["symbol"]]
    assert sorted(row - 1 for trace in filled for row in trace["customdata"]) == sorted(set(bag))
    assert visitor.findings()[1].startswith(f"Member 7 made 100 draws and got {len(set(bag))} ")


def test_edits_retrain_can_be_undone_and_are_in_the_script(visitor, tmp_path):
    visitor.open("?members=60&tool=add").click_chart("single", 2.5, -1)
    visitor.click("Flip a label").click_chart(
        "ensemble", *ROWS.X_train[ROWS.X_train[:, 1].argmax()]
    )
    assert visitor.findings()[1].startswith("Your last edit changed the class of")
    script = visitor.click("Show the code").page.locator("pre code").first.inner_text()
    assert "add_2." in script and "flip_" in script
    lines = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, text=True
    ).splitlines()
    shown = {f"bagged {name.lower()}": value for name, value in visitor.figures(1).items()}
    for name, value in (line.rsplit(" ", 1) for line in lines if line.startswith("bagged")):
        assert shown[name] == f"{float(value):.1%}"
    assert visitor.click("Undo").click("Undo").figures(1) == scores_in_python(60)[1]


def test_zoom_is_shared_and_survives_a_change_of_settings(visitor):
    mouse = visitor.open("?members=60").page.mouse
    mouse.move(*visitor.point("single", 0, 1))
    mouse.down()
    mouse.move(*visitor.point("single", 1, 0), steps=4)
    mouse.up()
    visitor.settle().press("Members", "ArrowRight")
    assert "look=" not in visitor.page.url
    for key in ("single", "ensemble"):
        shown = visitor.chart(key).evaluate("plot => plot._fullLayout.xaxis.range")
        assert shown == pytest.approx([0, 1], abs=0.03)


def test_play_grows_the_ensemble(visitor):
    player = visitor.open("?members=5").page.locator(".st-key-chart-growing")
    picture = player.locator("image")
    last = picture.get_attribute("href")
    player.get_by_role("slider").press("Home")
    expect(player.locator("output")).to_have_text("1 member")
    expect(picture).not_to_have_attribute("href", last)
    player.get_by_role("button", name="Play").click()
    expect(player.locator("output")).to_have_text("5 members")
    expect(picture).to_have_attribute("href", last)


def test_a_slow_learner_fills_in_and_a_curve_shows_its_truth(visitor):
    visitor.open("?data=sine&learner=neighbours&members=30&voting=median")
    assert "30 neighbours models" in visitor.findings()[0]
    truth = next(trace for trace in visitor.traces("ensemble") if trace["name"] == "Truth")
    assert truth["y"] == pytest.approx(np.sin(truth["x"]))


def test_settings_that_cannot_work_give_a_message_and_keep_the_controls(visitor):
    visitor.open("?replace=no&bag=375&voting=weighted&members=5")
    assert "Every bag holds every row" in visitor.problems()[0]
    assert not visitor.press("Rows in each bag", "ArrowLeft").problems()


def test_an_upload_and_the_ensemble_follow_the_visitor_through_the_pages(visitor, tmp_path):
    (tmp_path / "birds.csv").write_bytes(birds())
    visitor.open("?members=30").select("Data", "Your own file").upload("birds.csv", birds())
    x, y = (visitor.chart("single").evaluate(f"p => p.layout.{a}axis.title.text") for a in "xy")
    features = [["island", "beak", "wing", "mass"].index(name) for name in (x, y)]
    rows = playground_rows(file=tmp_path / "birds.csv", features=features)
    model = BaggedClassifier(n_estimators=30, random_state=0).fit(rows.X_train, rows.y_train)
    shown = visitor.figures(1)
    assert shown["Test"] == f"{model.score(rows.X_test, rows.y_test):.1%}"
    expect(visitor.page.get_by_text("trained on only 2 features")).to_be_visible()
    visitor.go_to("Bags", "Why it works")
    expect(visitor.page.get_by_text("the test row's species is").first).to_be_visible()
    visitor.go_to("Bias and variance", "Why it works")
    assert "bias² + noise" in visitor.findings()[0]
    assert visitor.traces("pair")[0]["y"] == ["One tree", "30 trees"]
    assert visitor.go_to("Playground").figures(1) == shown
