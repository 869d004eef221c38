import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_bags_find_the_planted_anomalies_and_clean_the_digits(visitor):
    finding = visitor.open("beyond-labels").findings()[0]
    assert "one detector finds 1 of the 10 planted anomalies" in finding
    assert finding.endswith(("finds 9.", "finds 10."))
    expect(visitor.chart("detectors").locator("image")).to_have_count(1)

    assert visitor.click("Clean up images").findings()[0].endswith("% less.")
    strips = visitor.chart("digits").locator("image")
    expect(strips).to_have_count(4)
    before = strips.nth(1).get_attribute("href")
    visitor.click("Show only the errors")
    assert strips.nth(1).get_attribute("href") != before


def test_a_files_rows_come_back_ranked_with_their_own_cells(visitor):
    numbers = np.random.default_rng(0).normal(20, 2, (120, 3)).round(2)
    numbers[76, 2], numbers[10, 2] = 95, np.nan
    frame = pd.DataFrame(numbers, columns=["width", "depth", "mass"])
    frame.insert(0, "part", [f"=P{row:03}" for row in range(1, 121)])
    visitor.open("beyond-labels?data=upload")
    visitor.upload("parts.csv", frame.to_csv(index=False).encode())
    expect(visitor.page.locator(".lab-finding").last).to_contain_text("the oddest is row 77")

    with visitor.page.expect_download() as download:
        visitor.settle().page.get_by_role("button", name="Download all 120 rows").click()
    ranked = pd.read_csv(download.value.path())
    assert ranked.loc[0, ["rank", "row", "part", "mass"]].tolist() == [1, 77, "'=P077", 95]
    assert ranked["part"].tolist() == [f"'=P{row:03}" for row in ranked["row"]]
    assert sorted(ranked["row"]) == list(range(1, 121))
