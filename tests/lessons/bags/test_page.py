from tests.support.pages import Page


def test_both_ends_of_the_controls():
    page = Page("bags?data=diabetes&learner=linear")
    for end in (0, -1):
        for slider in ("Rows", "Bag size", "Bags", "Sacks"):
            assert not page.move_to_end(slider, end).problems()
    counts = page.traces("bagging")[0]["z"]
    assert [sum(bag) for bag in counts] == [200] * 100
    assert "holds 63.3%" in page.findings()[1]
