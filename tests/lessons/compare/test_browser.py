import pytest
from playwright.sync_api import expect

from tests.support.uploads import birds


def test_it_names_a_winner_and_one_click_adopts_a_variant(visitor):
    # The Playground's earlier data must not make it forget the adopted bag.
    visitor.open().go_to("Compare", "Rivals and variants")
    expect(visitor.page.locator(".lab-finding")).to_contain_text("Choose gradient boosting")
    expect(visitor.chart("ranking")).to_contain_text("gap to gradient boosting")
    expect(visitor.click("One model").chart("ranking")).to_contain_text("gap to one tree")

    visitor.page.get_by_role("button", name="Patches").click()
    visitor.settle().go_to("Playground")
    sidebar = visitor.page.get_by_test_id("stSidebar")
    expect(sidebar).to_contain_text("187 of 375")
    expect(sidebar.get_by_label("Draw with replacement", exact=True)).not_to_be_checked()
    assert "data=friedman-1" in visitor.page.url
    assert "features=0.5" in visitor.page.url


@pytest.mark.parametrize(
    "link",
    [
        "data=sine&rows=20&members=1000&tree-complexity=1",
        "data=moons&rows=20&imbalance=20&learner=svm&members=1",
    ],
)
def test_tiny_data_has_no_clear_winner_at_either_end_of_the_controls(visitor, link):
    finding = visitor.open(f"compare?{link}").page.locator(".lab-finding")
    expect(finding).to_contain_text("No clear winner")
    visitor.click("Bagging against pasting")
    expect(finding).to_contain_text("does best with")
    assert not visitor.problems()


def test_the_sweep_takes_a_file_with_categories_and_gaps(visitor):
    visitor.open("compare?data=upload&contest=bag&members=5").upload("birds.csv", birds())
    curves = {trace.get("name"): trace["y"] for trace in visitor.traces("bag-size")}
    assert 0.7 < curves["Bagging"][-1] <= 1
    assert curves["Pasting"][0] < curves["Pasting"][4]
