import pytest
from playwright.sync_api import expect

from tests.support.uploads import birds

QUICK = "resamples=3&gain-members=2"


def test_the_unstable_tree_gains_most_and_bagging_steadies_its_fits(visitor):
    (finding,) = visitor.open("learners").findings()
    assert finding.startswith("The tree, the least stable learner here, gains most")
    (marks,) = visitor.traces("gains")
    assert {"Tree", "Stump", "Neural net", "Subset", "Neighbours", "Linear", "SVM"} <= {
        *marks["text"]
    }
    assert min(marks["error_x"]["array"] + marks["error_y"]["array"]) > 0

    shown = visitor.traces("refits")[1]["y"]
    visitor.page.get_by_role("slider", name="Step").fill("0")
    expect(visitor.page.get_by_text("Training set 1", exact=True)).to_be_visible()
    first = visitor.settle().traces("refits")[1]["y"]
    assert first != shown
    assert visitor.click("Bagged").traces("refits")[1]["y"] not in (first, shown)


def test_many_classes_in_few_rows_are_drawn(visitor):
    link = f"data=blobs&classes=8&rows=20&noise=0&{QUICK}"
    assert "gain" in visitor.open(f"learners?{link}").findings()[0]
    expect(visitor.chart("refits")).to_contain_text("Neural net")
    assert not visitor.problems()


def test_it_takes_a_file_and_draws_regions_and_boundaries(visitor):
    visitor.open(f"learners?data=upload&{QUICK}").upload("birds.csv", birds())
    visitor.select("Across", "island")
    assert visitor.chart("refits").locator("image").count() == 2 * len(
        visitor.traces("gains")[0]["x"]
    )
    assert not visitor.problems()


def test_breimans_experiment_runs_again_beside_the_same_published_figures(visitor):
    assert "in Breiman's paper" in visitor.open("learners?evidence=breiman&repeats=5").findings()[0]
    expect(visitor.page.get_by_text("secondary summaries")).to_be_visible()
    ours, published = (trace["y"] for trace in visitor.traces("waveform"))
    assert ours == pytest.approx(published, rel=0.2)
    again = [
        trace["y"] for trace in visitor.click("Run it again on new samples").traces("waveform")
    ]
    assert again[0] != ours
    assert again[1] == published
