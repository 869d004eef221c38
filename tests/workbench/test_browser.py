import io
import json
import runpy
import sys

import pandas as pd

from bagging_core import analyze
from tests.support.traps import HOSTILE, Maker, hostile_table
from tests.support.uploads import semicolons, sentences, target_last

COLUMNS = "The columns, and what was done to them"


def verdict(visitor):
    return visitor.page.locator(".lab-finding, .lab-warning").all_text_contents()


def send(visitor, widget, name, content):
    inputs = visitor.page.locator("input[type=file]")
    wanted = f'.closest("[class*=st-key-upload-{widget}-]")'
    place = inputs.evaluate_all(f"inputs => inputs.findIndex(input => input{wanted})")
    assert place >= 0
    visitor.upload(name, content, place)


def download(visitor, noun, folder):
    with visitor.page.expect_download() as started:
        visitor.page.get_by_role("button", name=f"Download the {noun}").click()
    path = folder / started.value.suggested_filename
    started.value.save_as(path)
    return path


def open_offline(visitor, report):
    """The report in a tab of its own, once every chart in it is drawn."""
    tab, before = visitor.context.new_page(), len(visitor.requests)
    errors = []
    tab.on("pageerror", errors.append)
    tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
    tab.set_content(report.read_text())
    charts = tab.locator("[data-figure]")
    assert charts.count() == tab.locator("[data-figure].js-plotly-plot").count() > 5
    assert not errors
    assert not [url for url in visitor.requests[before:] if not url.startswith("data:")]
    return tab


def test_from_an_upload_to_the_downloads(visitor, tmp_path, monkeypatch):
    make = Maker(11)
    frame = target_last(make.ordinary_classes(), make.target)
    (tmp_path / "cases.csv").write_bytes(semicolons(frame))
    send(visitor.open("your-data?members=20"), "table", "cases.csv", semicolons(frame))
    assert verdict(visitor) == sentences(analyze(tmp_path / "cases.csv", make.target, members=20))

    dropped = make.names[0]
    visitor.click(COLUMNS).select(f"Role of {dropped}", "Left out")
    expected = analyze(tmp_path / "cases.csv", make.target, ignore=[dropped], members=20)
    visitor.go_to("Playground").go_to("Your data")
    assert verdict(visitor) == sentences(expected)

    new = frame.head(25).iloc[:, ::-1].drop(columns=[make.target, dropped]).assign(memo="=1+1")
    new.loc[0, make.special] = "purple"
    visitor.click("Predict")
    send(visitor, "new-rows", "short.csv", semicolons(new.drop(columns=make.names[1])))
    assert make.names[1] in visitor.problems()[0]
    send(visitor, "new-rows", "next.csv", semicolons(new))
    assert visitor.page.get_by_text('"purple"').count() == 1
    written = pd.read_csv(download(visitor, "predictions", tmp_path), sep=";", decimal=",")
    wanted = expected.predict(new)
    assert list(written) == list(wanted) and set(written.memo) == {"'=1+1"}
    assert list(written.probability_yes) == list(wanted.probability_yes)

    visitor.click("Why this row?").click("From the new file")
    field = visitor.page.get_by_role("textbox", name=make.names[1])
    field.fill("-2,5")
    field.press("Enter")
    chance = expected.explain(new.head(1).assign(**{make.names[1]: -2.5})).sum(axis=1).item()
    assert f"chance of {chance:.1%}" in visitor.settle().findings()[-1]
    waterfall = visitor.chart("waterfall")
    assert waterfall.locator(".barlayer .point").count() == len(expected.used)
    assert f"{make.names[1]} = -2,5" in waterfall.locator(".ytick").all_text_contents()

    visitor.click("Save")
    assert json.loads(download(visitor, "set-up", tmp_path).read_text())["version"] == 3
    assert analyze(frame, setup=tmp_path / "setup.json").scores == expected.scores
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["analysis.py"])
    script = download(visitor, "script", tmp_path)
    assert runpy.run_path(script)["analysis"].scores == expected.scores
    report = open_offline(visitor, download(visitor, "report", tmp_path))
    assert {x.text for x in expected.findings} <= set(report.locator("li").all_inner_texts())


def test_the_verdict_is_drawn_with_its_views_in_reach_on_a_projector(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open("your-data?effort=quick&view=calls")
    box = visitor.page.get_by_text("Whom to call", exact=True).bounding_box()
    assert box["y"] + box["height"] < 720
    assert visitor.chart("gains").locator(".scatterlayer .js-line").count() == 3
    assert visitor.click("Scores").chart("scores").locator(".point").count() == 4
    box = visitor.click("Summary").page.get_by_text("What drives it?").bounding_box()
    assert box["y"] + box["height"] < 720


def test_hostile_text_stays_literal(visitor, tmp_path):
    content = hostile_table().to_csv(index=False).encode()
    send(visitor.open("your-data?members=20"), "table", "![x](trap.png)<i>.csv", content)
    assert HOSTILE["target"] in verdict(visitor)[0]
    main = visitor.page.get_by_test_id("stMain")
    views = "The table", "Whom to call", "Errors", "Reasons", "Predict", "Why this row?", "Save"
    for view in ("Summary", *views):
        visitor.click(view)
        if view == "Predict":
            send(visitor, "new-rows", "**b**.csv", content)
            written = pd.read_csv(
                io.BytesIO(download(visitor, "predictions", tmp_path).read_bytes())
            )
            assert f"'{HOSTILE['label']}" in set(written.prediction)
        if chart := {"Reasons": "importance", "Why this row?": "waterfall"}.get(view):
            ticks = visitor.chart(chart).locator(".ytick").all_text_contents()
            assert any(tick.startswith("</script><img") for tick in ticks)
        assert not main.locator("img, a[href*=trap], [*|href*=trap]").count()
    report = open_offline(visitor, download(visitor, "report", tmp_path))
    assert HOSTILE["target"] in report.locator("h1").first.inner_text()
    assert not report.locator("img, a").count()
    assert not [url for url in visitor.requests if "trap" in url]
