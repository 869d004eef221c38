"""A link takes only the values that its controls declare."""

from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

from streamlit.proto.WidgetStates_pb2 import WidgetState
from streamlit.testing.v1.element_tree import Selectbox

from tests.support.pages import Page
from tests.support.servers import table


def test_a_label_that_is_no_longer_listed_changes_nothing():
    page = Page("?data=wine&members=5&x=3")
    with patch.object(Selectbox, "_widget_state", property(as_sent)):
        assert page.run().settings()["x"] == "3"
    assert page.control("Across").value == 3


def as_sent(box):
    label = "monthly spend" if box.label == "Across" else box.options[box.index]
    return WidgetState(id=box.id, string_value=label)


def test_lists_follow_the_data_and_no_name_of_a_file_reaches_the_link(visitor):
    def lists():
        boxes = (visitor.page.get_by_role("combobox", name=x) for x in ("Across", "Up", "Class"))
        return " ".join(box.input_value() for box in boxes)

    visitor.open("?data=upload&members=5&tool=add").upload("a.csv", table(80, "secret"))
    assert lists().count("secret") == 3
    visitor.upload("b.csv", table(80, "other")).press("Members", "ArrowRight")
    assert lists().count("other") == 3
    visitor.select("Data", "Wine").press("Members", "ArrowRight")
    assert "other" not in lists()
    link = dict(parse_qsl(urlsplit(visitor.page.url).query))
    assert link == {"data": "wine", "members": "7", "tool": "add"}
