"""The manual's examples run as they stand, and its links lead somewhere."""

import re
from collections import defaultdict
from unittest.mock import patch
from urllib.parse import parse_qsl

import pytest

from bagging_core.datasets.catalogue import SOURCES
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.ui import glossary, work
from bagging_core.ui.navigation import PAGES as STOPS
from bagging_core.ui.navigation import PLAYGROUND
from bagging_core.ui.settings import as_text
from tests.support.dashboard import ROOT
from tests.support.pages import LIGHT, Page

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(python, page, tmp_path):
    (tmp_path / "examples.py").write_text("\n".join(examples(page)))
    python("examples.py", cwd=tmp_path)


def test_links_between_pages_lead_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\(([^):#]+)(?:#[^)]*)?\)", page.read_text())
    ]
    assert [link for link in links if not link.exists()] == []
    assert set(PAGES[1:]) <= {link.resolve() for link in links}


def test_the_glossary_is_what_the_pages_show():
    lines = (ROOT / "docs" / "glossary.md").read_text().splitlines()
    rows = [line.split(" | ") for line in lines if line.startswith("| ")][1:]
    assert [(term[2:], meaning) for term, meaning, _ in rows] == list(glossary.TERMS.items())


def test_the_manual_names_every_page_source_and_learner():
    named = set(re.findall(r"`/?([\w-]+)`", (ROOT / "docs" / "dashboard.md").read_text()))
    pages = [stop.script.replace("_", "-") for stop in STOPS if stop != PLAYGROUND]
    assert {*pages, *SOURCES, *LEARNERS} <= named


def lecture_scenes():
    """Each page with its settings, and the sections that links to it name."""
    scenes = defaultdict(set)
    for link in re.findall(r"//127.0.0.1:8501/(.*?)\)", (ROOT / "docs" / "lecture.md").read_text()):
        scene, _, section = link.partition("#")
        scenes[scene] |= {section} - {""}
    return scenes


def open_scene(scene, sections):
    path, _, query = scene.partition("?")
    # The link's own settings come last, and so count. A page's first look has all its parts.
    with patch.object(work, "finish_run"):
        page = Page(f"{path}?{LIGHT}&useless=0&{query}", is_first=False)
    assert not page.problems()
    for name, value in parse_qsl(query):
        assert as_text(page.app.session_state[f"control-{name}"]) == value
    assert sections <= {header.anchor for header in page.app.header}


@pytest.mark.parametrize("scene", lecture_scenes())
def test_a_link_of_the_lecture_sets_its_controls_and_has_its_sections(scene):
    open_scene(scene, lecture_scenes()[scene])


@pytest.mark.parametrize(
    ("scene", "sections"), [("?voters=5", set()), ("?tool=erase", set()), ("", {"importance"})]
)
def test_a_link_with_another_pages_setting_or_section_would_be_noticed(scene, sections):
    assert len(lecture_scenes()) > 10
    with pytest.raises((AssertionError, KeyError)):
        open_scene(scene, sections)
