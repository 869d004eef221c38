def test_narrow_data_leads_back_to_the_genes(visitor):
    link = "subspaces?data=sine&subspace-members=2&telling=0"
    assert "no subspaces" in visitor.open(link).findings()[0]
    assert "chance could explain" in visitor.click("Use the gene table").findings()[0]
    # Hollow dots take the theme's background, here white.
    assert "#FFFFFF" in visitor.traces("sizes")[1]["marker"]["color"]
    traces = visitor.press("Genes that matter", "End").traces("members")
    assert next(trace for trace in traces if trace["name"] == "Ensemble")["x"][0] > 0.6
