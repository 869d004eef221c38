"""The manual's examples run as they stand, and its links lead somewhere."""

import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from bagging_core.datasets.catalogue import SOURCES
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.ui import glossary
from bagging_core.ui.navigation import PAGES as STOPS
from bagging_core.ui.navigation import PLAYGROUND
from tests.support.dashboard import ROOT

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


def test_the_lectures_links_name_real_pages_settings_and_sections():
    links = re.findall(
        r"\(http://127.0.0.1:8501/(.*?)\)", (ROOT / "docs" / "lecture.md").read_text()
    )
    code = "".join(path.read_text() for path in (ROOT / "bagging_core").rglob("*.py"))
    assert len(links) > 20
    for link in map(urlsplit, links):
        script = (ROOT / "pages" / f"{link.path.replace('-', '_') or 'playground'}.py").read_text()
        assert not link.fragment or f'?", "{link.fragment}")' in script, link
        assert all(f'"{name}"' in script + code for name, _ in parse_qsl(link.query)), link
