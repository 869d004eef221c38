import re

import pytest
from playwright.sync_api import expect

from bagging_core import BaggedClassifier, playground_rows
from bagging_core.charts.palette import ENSEMBLE
from tests.support.pictures import pixels_like

ROWS = playground_rows()
WATCH_FADING = """() => {
  window.fading = 0;
  document.querySelector(".st-key-page").addEventListener("transitionrun", (event) => {
    fading += event.propertyName === "opacity";
  });
}"""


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


def scores(visitor):
    """The ensemble's, which are folded away."""
    row = visitor.page.locator(".lab-figures").nth(1)
    labels, values = (row.locator(tag).all_text_contents() for tag in ("dt", "dd span"))
    return dict(zip(labels, values, strict=True))


def test_it_opens_on_the_moons_and_its_scores_map_and_link_follow_the_slider(visitor):
    assert scores(visitor.open()) == scores_in_python(500)[1]
    picture = visitor.chart("ensemble").locator("image")
    first = picture.get_attribute("href")
    visitor.page.evaluate(WATCH_FADING)
    assert scores(visitor.press("Members", "End")) == scores_in_python(1000)[1]
    # Each would cost the browser a layer, and the slider its speed.
    assert visitor.page.evaluate("fading") == 0
    assert "1,000 trees" in visitor.findings()[0]
    assert visitor.page.url.endswith("?members=1000")
    visitor.press("Members", "Home")
    swapped = picture.get_attribute("href")
    visitor.page.reload()
    assert visitor.settle().slider("Members").input_value() == "1"
    assert first != swapped == picture.get_attribute("href")


def test_a_folded_control_keeps_its_value_while_it_is_shut(visitor):
    visitor.open("?members=60").click("Shape the data").press("Noise", "End")
    noisy = scores_in_python(60, playground_rows(noise=1.0))[1]
    assert scores(visitor) == noisy
    visitor.click("Shape the data").press("Members", "ArrowRight").press("Members", "ArrowLeft")
    assert scores(visitor) == noisy
    assert visitor.click("Shape the data").slider("Noise").input_value() == "1"


def test_clicks_show_the_vote_at_a_place_and_on_a_row_and_a_members_real_bag(visitor):
    model = scores_in_python(60)[0]
    visitor.open("?members=60").click_chart("ensemble", -0.6, -1.2)
    x, y = map(float, re.search(r"look=(.*)_(.*)", visitor.page.url).groups())
    assert (x, y) == pytest.approx((-0.6, -1.2), abs=0.02)
    votes = (60 * model.predict_proba([[x, y]])[0]).round().astype(int)
    assert f"{votes.max()} for {'AB'[votes.argmax()]}" in visitor.findings()[0]
    row = int(ROWS.X_train[:, 0].argmax())
    visitor.click_chart("single", *ROWS.X_train[row])
    n_bags = sum(row in bag for bag in model.estimators_samples_)
    assert re.match(rf"Row {row + 1} .* is in {n_bags} of 60 bags", visitor.findings()[0])

    bag = model.estimators_samples_[6]
    visitor.page.get_by_role("button", name=re.compile(r"^7 · \d\d\.\d%$")).click()
    filled = [t for t in visitor.settle().traces("member") if "open" not in t["marker"]["symbol"]]
    assert sorted(row - 1 for trace in filled for row in trace["customdata"]) == sorted(set(bag))
    assert visitor.findings()[2].startswith(f"Member 7 made 100 draws and got {len(set(bag))} ")


def test_edits_retrain_can_be_undone_and_are_in_the_script(visitor, python):
    visitor.open("?members=60&tool=add").click_chart("single", 2.5, -1)
    visitor.click("Flip a label").click_chart(
        "ensemble", *ROWS.X_train[ROWS.X_train[:, 1].argmax()]
    )
    assert visitor.findings()[0].startswith("Your last edit changed the class of")
    script = visitor.click("Show the code").page.locator("pre code").first.inner_text()
    assert "refit_edited" in script
    lines = python("-c", script).stdout.splitlines()
    shown = {f"bagged {name.lower()}": value for name, value in scores(visitor).items()}
    for name, value in (line.rsplit(" ", 1) for line in lines if line.startswith("bagged")):
        assert shown[name] == f"{float(value):.1%}"
    assert scores(visitor.click("Undo").click("Undo")) == scores_in_python(60)[1]


def test_on_a_projector_a_typed_flip_is_shaded_and_answered_in_view(visitor):
    page = visitor.page
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("?tool=flip")
    assert pixels_like(visitor.chart("single"), ENSEMBLE) == 0
    visitor.click("Type it").page.get_by_label("Training row", exact=True).fill("20")
    visitor.click("Use this row")
    assert "edits=flip_19" in page.url
    page.keyboard.press("Escape")
    # The ring around the row alone has about 150.
    assert pixels_like(visitor.settle().chart("single"), ENSEMBLE) > 400
    assert visitor.chart("ensemble").locator("image").count() == 2
    for part in (*page.locator(".lab-scored").all(), page.locator(".lab-finding").first):
        expect(part).to_be_in_viewport(ratio=1)


def test_on_a_projector_a_guess_leaves_the_pictures_and_the_verdict_in_view(visitor):
    page = visitor.page
    page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("?look=0.5_0.3").click("The single tree")
    pictures = [visitor.chart(key) for key in ("single", "ensemble")]
    for part in (*pictures, page.locator(".lab-verdict")):
        expect(part).to_be_in_viewport(ratio=1)
    above, verdict = pictures[0].bounding_box(), page.locator(".lab-verdict").bounding_box()
    assert above["y"] + above["height"] <= verdict["y"]
    visitor.go_to("1 · Bags", "Lessons").page.locator("h1").scroll_into_view_if_needed()
    expect(page.get_by_role("button", name="Play", exact=True).first).to_be_in_viewport(ratio=1)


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
    visitor.click("Reset zoom")
    assert visitor.chart("ensemble").evaluate("plot => plot._fullLayout.xaxis.range[0]") < -1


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
