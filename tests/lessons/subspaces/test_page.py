import re

import pytest

from bagging_core.charts.palette import PAPER
from tests.support.pages import Page
from tests.support.uploads import birds


def leaves_out_zero(means, whiskers):
    reaches = zip(means, whiskers["array"], whiskers["arrayminus"], strict=True)
    return [mean + up < 0 or mean - down > 0 for mean, up, down in reaches]


@pytest.mark.slow
def test_weak_members_on_the_genes_make_a_strong_ensemble():
    page = Page("subspaces")
    assert "30 of the 2,000 features" in page.findings()[0]
    assert "help trees" in page.findings()[1]
    scores = {trace["name"]: trace["x"] for trace in page.traces("members")}
    assert len(scores["Member"]) == 50
    assert scores["Ensemble"][0] > max(*scores["Member"], scores["One tree"][0]) + 0.1
    assert len(page.traces("sizes")[1]["y"]) == 7


def test_the_sentences_and_the_charts_use_the_same_test():
    page = Page("subspaces?subspace=1&subspace-members=10")
    _, learners, sizes = page.findings()
    marks = page.traces("learners")[0]
    is_clear = leaves_out_zero(marks["x"], marks["error_x"])
    assert set(is_clear) == {True, False}
    clear_part = learners.partition(" For ")[0]
    assert [name in clear_part for name in ("trees", "neighbour", "linear", "SVMs")] == is_clear
    assert [colour != PAPER for colour in marks["marker"]["color"]] == is_clear
    marks = page.traces("sizes")[1]
    named = [int(size.replace(",", "")) for size in re.findall(r"\d+(?:,\d{3})?", sizes)]
    assert [size in named for size in marks["x"]] == leaves_out_zero(marks["y"], marks["error_y"])


@pytest.mark.slow
def test_it_takes_a_file_with_categories_and_gaps():
    page = Page("subspaces?data=upload&subspace-members=2").upload("birds.csv", birds())
    assert "of the 6 features" in page.findings()[0]
    assert "Genes that matter" not in page.labels()
    assert not page.problems()
