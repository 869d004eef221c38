from playwright.sync_api import expect

from bagging_core import BaggedClassifier


def engine_bags(n_rows, size, n_bags, **options):
    model = BaggedClassifier(n_estimators=n_bags, max_samples=size, **options)
    return model.fit([[row] for row in range(n_rows)], [0] * n_rows).estimators_samples_


def balls_in_bags(visitor, way):
    return [int(number) - 1 for number in visitor.traces(way)[-2]["text"] if number]


def test_the_balls_are_the_engines_bags_and_are_drawn_one_by_one(visitor):
    visitor.open("bags")
    for way, bootstrap in (("bagging", True), ("pasting", False)):
        bags = engine_bags(7, 4, 5, bootstrap=bootstrap, random_state=0)
        assert balls_in_bags(visitor, way) == [ball for bag in bags for ball in bag]
    assert "all 49 pairs" in visitor.findings()[2]
    assert visitor.figures(1)["Exact covariance"] == "−0.667"
    bags = engine_bags(7, 4, 5, random_state=1)
    player = visitor.click("Draw again").page.locator(".st-key-chart-bagging")
    player.get_by_role("button", name="Play").click()
    expect(player.locator("output")).to_contain_text("Bag 2")
    player.get_by_role("button", name="Pause").click()
    drawn = balls_in_bags(visitor.settle(), "bagging")
    assert 4 < len(drawn) < 20
    assert drawn == [ball for bag in bags for ball in bag][: len(drawn)]


def test_both_ends_of_the_controls(visitor):
    visitor.open("bags?data=diabetes&learner=linear")
    for key in ("Home", "End"):
        for slider in ("Rows", "Bag size", "Bags", "Sacks"):
            assert not visitor.press(slider, key).problems()
    counts = visitor.traces("bagging")[0]["z"]
    assert [sum(bag) for bag in counts] == [200] * 100
    assert "holds 63.3%" in visitor.findings()[1]
