"""An upload whose only feature is text, on every page."""

import re

import pytest

from tests.lessons.test_catalogues import OWN_MODELS, SMALL, TRAINS_IT
from tests.support.pages import Page
from tests.support.reviews import GOOD, reviews

pytestmark = pytest.mark.slow
FILE = reviews(120)[["review", "liked"]].to_csv(index=False).encode()
# One link to each page, and to each view of Your data.
LINKS = {re.sub(r"\?(?!view).*", "", x): x for x in ("bags?", *OWN_MODELS, *reversed(TRAINS_IT))}


def opened(link):
    return Page(f"{link}&data=upload&{SMALL}").upload("reviews.csv", FILE)


@pytest.mark.parametrize("link", LINKS.values())
def test_a_page_takes_it(link):
    page = opened(link)
    assert not page.problems()
    assert page.findings()


def test_the_reasons_name_words():
    page = opened("your-data?view=reasons")
    assert set(page.charts()["words"]["layout"]["yaxis"]["ticktext"]) & set(GOOD)


def test_a_typed_text_stays_text():
    page = opened("your-data?view=why").move(re.compile("review"), "<b>superb</b> lovely")
    (marked,) = (x for x in page._html() if "lab-marked" in str(x))
    assert "&lt;" in marked
    assert "<b>" not in marked
