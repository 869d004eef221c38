import re

import pytest

from tests.support.pages import Page
from tests.support.uploads import birds


@pytest.mark.slow
def test_it_names_a_winner_and_one_click_adopts_a_variant():
    # The Playground's earlier data must not make it forget the adopted bag.
    page = Page().go_to("compare")
    assert re.search(
        "by the mix, but gradient boosting is within|Choose the mix", page.findings()[0]
    )
    assert "Lead over the mix" in str(page.charts()["ranking"]["layout"])
    assert "15 folds, except that the mix gets only the first 5." in " ".join(page.notes())
    page.select("Measure against", "One model").select("Rank by", "Mean miss")
    assert "Lead over one tree" in str(page.charts()["ranking"]["layout"])
    table = page.app.dataframe[0].value.set_index("Method")
    misses = table["Mean miss"].astype(float)
    assert misses.is_monotonic_increasing
    lead = float(table["Lead over one tree"]["Bagging"].split()[0])
    assert lead == pytest.approx(misses["One tree"] - misses["Bagging"])

    bag = page.click("Patches").go_to("playground").control("Rows in each bag")
    assert bag.proto.format % bag.value == "187 of 375"
    assert page.control("Draw with replacement").value is False
    assert {"data": "friedman-1", "features": "0.5"}.items() <= page.settings().items()


@pytest.mark.slow
def test_the_sweep_takes_a_file_with_categories_and_gaps():
    page = Page("compare?data=upload&contest=bag&members=5").upload("birds.csv", birds())
    curves = {trace.get("name"): trace["y"] for trace in page.traces("bag-size")}
    assert 0.7 < curves["Bagging"][-1] <= 1
    assert curves["Pasting"][0] < curves["Pasting"][4]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "advice"),
    [
        # The mix is the best on fresh rows of the sine too.
        ("data=sine&rows=20&members=1000&tree-complexity=1", "Choose the mix"),
        ("data=moons&rows=20&imbalance=20&learner=svm&members=1", "No clear winner"),
    ],
)
def test_tiny_data_gets_its_advice_at_either_end_of_the_controls(link, advice):
    page = Page(f"compare?{link}")
    assert advice in page.findings()[0]
    assert "over one " in str(page.select("Measure against", "One model").charts()["ranking"])
    assert "does best with" in page.click("Bagging against pasting").findings()[0]
    assert not page.problems()
