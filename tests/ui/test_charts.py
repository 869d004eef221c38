"""Charts in the lecture hall and on a phone."""

import base64
import re

import pytest
from playwright.sync_api import expect

from bagging_core.charts.palette import CLASSES
from tests.support.pictures import pixels_like

# The texts of each chart that run into each other or into one of its buttons.
OVERLAPS = """() => [...document.querySelectorAll(".lab-chart")].flatMap((chart) => {
  const parts = [...chart.querySelectorAll("text, .lab-corner button")]
    .map((part) => [part.textContent.trim(), part.getBoundingClientRect()])
    .filter(([, box]) => box.width);
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  return parts.flatMap(([text, box], place) =>
    parts.slice(0, place).filter(([, other]) => meet(box, other)).map(([name]) => [name, text]));
})"""


def saved(page, kind):
    with page.expect_download() as download:
        page.get_by_role("button", name=f"Save {kind}").click()
    assert download.value.suggested_filename == f"ensemble.{kind.lower()}"
    return download.value.path().read_bytes()


def test_an_enlarged_chart_takes_clicks_and_is_saved_with_its_map(visitor):
    page, chart = visitor.open("?members=20").page, visitor.chart("ensemble")
    small = chart.bounding_box()
    page.locator(".st-key-chart-ensemble").get_by_role("button", name="Enlarge or save").click()
    assert visitor.settle().chart("ensemble").bounding_box()["width"] > 2 * small["width"]

    area = chart.locator(".nsewdrag").bounding_box()
    ranges = chart.evaluate("plot => [plot.layout.xaxis.range, plot.layout.yaxis.range]")
    page.mouse.click(area["x"] + area["width"] / 4, area["y"] + area["height"] * 3 / 4)
    place = map(float, re.search(r"look=(.*)_(.*)", visitor.settle().page.url).groups())
    assert list(place) == pytest.approx([low + (high - low) / 4 for low, high in ranges], abs=0.03)

    expect(page.locator(".lab-sheet[popover] .lab-answer")).to_contain_text("the votes are")

    png, svg = saved(page, "PNG"), saved(page, "SVG").decode()
    assert pixels_like(png, CLASSES[0]) > 5_000
    assert pixels_like(png, "#b9d7f0") > 100_000
    assert base64.b64decode(re.search(r"image/png;base64,([^\"]+)", svg)[1]).startswith(b"\x89PNG")
    assert "The ensemble's predictions" in svg and "the votes are" in svg
    assert re.search(r"Source Sans[^}]+data:[^,]*,d09GMg", svg), "The font is not in the file"
    page.keyboard.press("Escape")
    assert visitor.settle().chart("ensemble").bounding_box() == pytest.approx(small, abs=1)


def test_on_a_phone_a_swipe_scrolls_a_tap_votes_and_no_button_covers_text(visitor):
    page = visitor.page
    page.set_viewport_size({"width": 390, "height": 760})
    touch = visitor.context.new_cdp_session(page)
    touch.send("Emulation.setTouchEmulationEnabled", {"enabled": True})
    try:
        x, y = visitor.open("?members=20").point("single", 0.5, -1)
        main = page.get_by_test_id("stMain")
        before = main.evaluate("main => main.scrollTop")
        for place, kind in enumerate(["touchStart", *["touchMove"] * 5, "touchEnd"]):
            points = [] if kind == "touchEnd" else [{"x": x + 4 * place, "y": y - 25 * place}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        visitor.settle()
        assert main.evaluate("main => main.scrollTop") > before + 50
        expect(page.get_by_role("button", name="Reset zoom")).to_have_count(0)
        assert "look=" not in page.url

        x, y = visitor.open("?members=20").point("single", -1.7, -1.2)
        for kind, points in (("touchStart", [{"x": x, "y": y}]), ("touchEnd", [])):
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        expect(page.locator(".lab-finding").first).to_contain_text("the votes are")
    finally:
        touch.send("Emulation.setTouchEmulationEnabled", {"enabled": False})
    assert visitor.settle().page.evaluate(OVERLAPS) == []
    assert visitor.open("subspaces?subspace-members=2").page.evaluate(OVERLAPS) == []


def test_charts_have_their_height_before_they_are_drawn_and_a_link_reaches_its_section(visitor):
    page = visitor.open("bags#sacks").page
    expect(page.locator("#sacks")).to_be_in_viewport()
    heights = "parts => parts.map(part => part.offsetHeight)"
    drawn = page.locator("[class*=st-key-chart-]").evaluate_all(heights)
    page.locator(".lab-chart").evaluate_all("charts => charts.forEach(chart => chart.remove())")
    assert page.locator("[class*=st-key-chart-]").evaluate_all(heights) == drawn
