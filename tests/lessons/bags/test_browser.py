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
    assert "Over the 42 without, it is −0.67" in visitor.findings()[2]
    bags = engine_bags(7, 4, 5, random_state=1)
    player = visitor.click("Draw again").page.locator(".st-key-chart-bagging")
    player.get_by_role("button", name="Play").click()
    expect(player.locator("output")).to_contain_text("Bag 2")
    player.get_by_role("button", name="Pause").click()
    drawn = balls_in_bags(visitor.settle(), "bagging")
    assert 4 < len(drawn) < 20
    assert drawn == [ball for bag in bags for ball in bag][: len(drawn)]


def test_the_smallest_and_the_largest_bags_are_drawn(visitor):
    for sizes in ("balls=2&draws=1&bags=1", "balls=200&draws=200&bags=100"):
        assert not visitor.open(f"bags?data=diabetes&learner=linear&{sizes}").problems()
    assert len(visitor.traces("bagging")[0]["z"]) == 100
