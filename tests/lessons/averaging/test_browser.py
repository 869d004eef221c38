def test_both_ends_of_every_control(visitor):
    low = "machines=1&voters=1&voter-skill=0&expert=0&weight=0&certainty=0"
    coffee, crowd, ballot = visitor.open(f"averaging?{low}").findings()
    assert "With one machine" in coffee
    assert crowd.startswith("One voter is right 5%")
    assert ballot == "All three rules say cat."

    high = "machines=30&voters=201&voter-skill=1&expert=1&weight=5&certainty=1&year=9999"
    both = "machine-correlation=1&voter-correlation=1"
    coffee, crowd, ballot = visitor.open(f"averaging?{high}&{both}").findings()
    assert "always agree" in coffee
    assert "are one voter" in crowd
    assert len(visitor.traces("votes")[0]["z"]) == 201
