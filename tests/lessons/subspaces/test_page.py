import pytest

from tests.support.pages import Page
from tests.support.uploads import birds


@pytest.mark.slow
def test_weak_members_on_the_genes_make_a_strong_ensemble():
    page = Page("subspaces")
    assert "30 of the 2,000 features" in page.findings()[0]
    assert "help trees" in page.findings()[-1]
    scores = {trace["name"]: trace["x"] for trace in page.traces("members")}
    assert len(scores["Member"]) == 50
    assert scores["Ensemble"][0] > max(*scores["Member"], scores["One tree"][0]) + 0.1
    for learner in ("tree", "linear", "svm", "neighbours"):
        assert len(page.traces(f"sizes-{learner}")[1]["y"]) == 7
    assert "see 1,000 of" in page.move_to_end("Features per member", -1).findings()[0]
    assert "see 1 of" in page.move_to_end("Features per member", 0).findings()[0]


@pytest.mark.slow
def test_it_takes_a_file_with_categories_and_gaps():
    page = Page("subspaces?data=upload&subspace-members=2").upload("birds.csv", birds())
    assert "of the 6 features" in page.findings()[0]
    assert "Genes that matter" not in page.labels()
    assert not page.problems()
