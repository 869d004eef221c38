def test_it_opens_on_the_textbook_cases_and_follows_its_controls(visitor):
    coffee, crowd, ballot = visitor.open("averaging").findings()
    assert "from 1 to 0.71" in coffee
    assert "75.3%" in crowd
    assert "three answers" in ballot
    boxes = [trace for trace in visitor.traces("cups") if trace["type"] == "box"]
    assert len(boxes) == 3

    assert "from 1 to 0.58" in visitor.press("Machines", "ArrowRight").findings()[0]
    assert "below 0.22" in visitor.press("Machines' correlation", "ArrowRight").findings()[0]
    assert "Floor" in [trace.get("name") for trace in visitor.traces("spread")]
    assert "make it worse" in visitor.press("Each voter is right", "Home").findings()[1]
    assert "two answers" in visitor.press("Weight of member 4", "Home").findings()[2]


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
