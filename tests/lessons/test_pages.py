"""What holds for every page of the course."""

import re

import pytest

from bagging_core.ui.navigation import COURSE
from tests.support.pages import LIGHT, Page


@pytest.mark.parametrize("stop", COURSE, ids=lambda stop: stop.script)
def test_it_opens_on_a_question_a_picture_and_a_finding(stop):
    page = Page(f"{stop.script}?{LIGHT}")
    assert page.app.title[0].value.endswith("?")
    assert page.findings()
    if stop != COURSE[-1]:
        boxed = [x for x in page.app.main.html if x.value.startswith('<p class="lab-finding">')]
        assert len(boxed) == 1
        # The idea comes before any number.
        parts = [node for node in page.app.main if node.type in ("title", "markdown", "html")]
        idea = parts[[node.type for node in parts].index("title") + 1]
        assert idea.type == "markdown"
        assert 2 <= re.sub("<.*?>", "", idea.value).count(".") <= 3
    else:
        # The summary draws its bars itself, and the other views have charts.
        assert "What drives it?" in "".join(x.value for x in page.app.main.html)
        page.click("Scores")
    assert page.charts()
    assert all(chart["data"] or chart["layout"]["images"] for chart in page.charts().values())
    assert not page.problems()


def test_the_lessons_are_numbered_and_the_recap_links_to_each():
    links = [node.proto.label for node in Page("recap").app.main if node.type == "page_link"]
    assert "1 · Bags" in links[0]
    assert "9 · Beyond labels (optional)" in links[8]
    assert links[9:] == ["Next: Your data"]
