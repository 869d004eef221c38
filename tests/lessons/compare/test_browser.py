import pytest
from playwright.sync_api import expect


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
    expect(visitor.select("Measure against", "One model").chart("ranking")).to_contain_text(
        "over one "
    )
    visitor.click("Bagging against pasting")
    expect(finding).to_contain_text("does best with")
    assert not visitor.problems()
