from tests.support.pages import Page


def test_it_opens_on_the_textbook_cases_and_follows_its_controls():
    page = Page("averaging")
    coffee, crowd, ballot = page.findings()
    assert "from 1 to 0.71" in coffee
    assert "75.3%" in crowd
    assert "three answers" in ballot
    assert [trace["type"] for trace in page.traces("cups")].count("box") == 3

    assert "from 1 to 0.58" in page.move("Machines", 3).findings()[0]
    assert "below 0.22" in page.move("Machines' correlation", 0.05).findings()[0]
    assert "Floor" in [trace.get("name") for trace in page.traces("spread")]
    assert "make it worse" in page.move_to_end("Each voter is right", 0).findings()[1]
    assert "two answers" in page.move_to_end("Weight of member 4", 0).findings()[2]
