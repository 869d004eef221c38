from playwright.sync_api import expect

from tests.support.uploads import birds


def scores(visitor):
    traces = {trace["name"]: trace["x"] for trace in visitor.traces("members")}
    return traces["Member"], traces["Ensemble"][0], traces["One tree"][0]


def test_weak_members_on_the_genes_make_a_strong_ensemble(visitor):
    assert "30 of the 2,000 features" in visitor.open("subspaces").findings()[0]
    expect(visitor.page.locator(".lab-finding").last).to_contain_text("help trees")
    visitor.settle()
    members, ensemble, single = scores(visitor)
    assert len(members) == 50
    assert ensemble > max(*members, single) + 0.1
    for learner in ("tree", "linear", "svm", "neighbours"):
        assert len(visitor.traces(f"sizes-{learner}")[1]["y"]) == 7
    assert "see 1,000 of" in visitor.press("Features per member", "End").findings()[0]
    assert "see 1 of" in visitor.press("Features per member", "Home").findings()[0]


def test_narrow_data_leads_back_to_the_genes(visitor):
    link = "subspaces?data=sine&subspace-members=2&telling=0"
    assert "no subspaces" in visitor.open(link).findings()[0]
    assert "chance could explain" in visitor.click("Use the gene table").findings()[0]
    assert scores(visitor.press("Genes that matter", "End"))[1] > 0.6


def test_it_takes_a_file_with_categories_and_gaps(visitor):
    visitor.open("subspaces?data=upload&subspace-members=2").upload("birds.csv", birds())
    assert "of the 6 features" in visitor.findings()[0]
    expect(visitor.page.get_by_text("Genes that matter", exact=True)).to_have_count(0)
    assert not visitor.problems()
