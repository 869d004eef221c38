from tests.support.pages import Page


def test_both_ends_of_the_controls():
    page = Page("bags?data=diabetes&learner=linear")
    for end in (0, -1):
        for slider in ("Rows", "Bag size", "Bags", "Sacks"):
            assert not page.move_to_end(slider, end).problems()
    counts = page.traces("bagging")[0]["z"]
    assert [sum(bag) for bag in counts] == [200] * 100
    assert "holds 63.3%" in page.findings()[1]


def test_the_draws_are_plain_ones_whatever_was_set_on_other_pages():
    page = Page("bags?data=iris&balanced=yes").click("Bags and voting")
    assert len(page.traces("bagging")[-2]["text"]) == 5 * 4
    assert page.findings() == Page("bags?data=iris").findings()
    assert "Balanced bags" not in page.labels()
