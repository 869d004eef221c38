import re

import pytest
from playwright.sync_api import expect

from tests.support.pages import Page
from tests.support.uploads import birds


def test_the_tiles_show_what_the_sentences_say():
    page = Page("forests")
    split, firsts, trade, useless, _ = page.findings()
    assert split.startswith('The best cut of "x1"')
    tiles = [sum(map(sum, page.traces(f"first-{count}")[0]["z"])) for count in (25, 5)]
    assert re.fullmatch(f"{tiles[0]} of 100 bagged trees .* {tiles[1]} do.", firsts)
    assert tiles[0] > 95 > 30 > tiles[1]
    assert trade.endswith("the forest wins.")
    assert useless.endswith("too few.")
    assert 'But "x1" reaches' in page.select("Feature to cut", "x2").findings()[0]
    sizes = re.findall(r"trained on (\d+) rows of (\d+) features", " ".join(page.notes()))
    assert sizes == [("375", "25"), ("400", "2")]


def test_the_best_cut_can_be_left_to_the_class_to_find():
    page = Page("forests?rows=100&useless=0&best-cut=no")
    assert page.findings()[0] == 'Drag the cut of "x1" to where the impurity is lowest.'
    handle, curve, *_ = page.traces("cut")
    assert not curve["visible"]
    assert handle["y"][0] > min(curve["y"]) + 0.05
    assert page.click("Show the best cut").traces("cut")[0]["y"] == [min(curve["y"])]


@pytest.mark.parametrize(
    "link",
    [
        "data=sine&rows=20",
        "data=moons&rows=20&imbalance=20&useless=0",
        "data=digits&cut=0&useless=0",
    ],
)
def test_one_feature_one_class_and_a_constant_feature(link):
    page = Page(f"forests?{link}&ranked=data")
    assert not page.problems()
    assert not re.search(r"\bnan\b", " ".join(page.findings()))


def test_it_takes_a_file_with_categories_and_gaps():
    page = Page("forests?data=upload&ranked=data&useless=10").upload("birds.csv", birds())
    assert "of the 6 features" in page.findings()[1]
    assert "beak" in str(page.charts()["impurity"]["layout"]["yaxis"])


def test_the_cut_follows_the_pointer_and_a_bar_picks_its_feature(visitor):
    chart, mouse = visitor.open("forests").page.locator(".st-key-chart-cut"), visitor.page.mouse

    def shown():
        figures = re.findall(r"−?[\d.]+", chart.locator("output").inner_text())
        return [float(figure.replace("−", "-")) for figure in figures]

    best, least = shown()
    mouse.move(*visitor.point("cut", best, 0.45))
    mouse.down()
    x, y = visitor.point("cut", 1.5, 0.45)
    mouse.move(x, y, steps=3)
    mouse.up()
    visitor.settle()
    assert shown()[0] == pytest.approx(1.5, abs=0.1)
    assert shown()[1] > least
    line = chart.locator(".shapelayer path").bounding_box()
    assert line["x"] == pytest.approx(x, abs=12)
    visitor.click_chart("features", 0.01, 1)
    expect(visitor.page.locator(".lab-finding").first).to_contain_text('But "x1" reaches')
