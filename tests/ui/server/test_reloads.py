"""A reload keeps what the visitor brought, in that tab alone, and a page says when it is gone."""

import pytest

from bagging_core.ui import navigation
from tests.support.dashboard import Visitor
from tests.support.pages import Page
from tests.support.servers import hurry, probed, table, wait_for
from tests.support.uploads import birds

NO_FILE, GONE = "this tab has none", "no longer on the server"
WITHOUT_DATA = {"averaging"}


@pytest.mark.parametrize("page", sorted({x.script for x in navigation.COURSE} - WITHOUT_DATA))
def test_no_other_data_stands_in_for_a_missing_file(page):
    page = Page(f"{page}?data=upload")
    assert [NO_FILE in finding for finding in page.findings()] == [True]
    assert not page.charts() and "Bring your own table" in page.labels()


def test_the_offer_leads_to_the_file_its_problem_or_the_example():
    page = Page("bags?data=upload").upload("empty.csv", b"a,b\n", "Bring your own table")
    assert "no rows of data" in page.warnings()[0] and not page.charts()
    assert page.upload("birds.csv", birds(), "Bring your own table").charts()
    assert not page.click("Remove the file").charts()
    assert page.click("Use an example: Moons").charts() and "data" not in page.settings()


def shown(visitor):
    return visitor.settle().page.get_by_test_id("stMain").inner_text()


def reloaded(visitor):
    visitor.page.reload()
    return shown(visitor)


def other_tab(visitor, page):
    """The same browser, on another of its pages."""
    tab = Visitor.__new__(Visitor)
    vars(tab).update(vars(visitor), page=page)
    return tab


def test_a_reload_gets_everything_back_and_a_link_or_a_late_one_does_not(browser):
    with probed() as server:
        visitor = Visitor(browser, server.url)
        with visitor.context:
            visitor.open("your-data?data=upload&members=3&view=predict")
            visitor.upload("birds.csv", birds()).select("Column to predict", "island")
            visitor.upload("new.csv", birds(30, seed=1), place=-1)
            before = shown(visitor)
            assert "Predicted 30 rows of new.csv" in before and "island" in before
            assert reloaded(visitor) == before

            pasted = other_tab(visitor, visitor.context.new_page())
            pasted.page.goto(visitor.page.url)
            assert NO_FILE in shown(pasted)
            pasted.page.close()

            # Like a duplicated tab, one that the page opens starts with a copy of its storage.
            with visitor.page.expect_popup() as opened:
                visitor.page.evaluate("void open(location.href)")
            opened.value.wait_for_url(visitor.page.url)
            twin = other_tab(visitor, opened.value)
            assert shown(twin) == before
            twin.upload("other.csv", birds(12, seed=2), place=-1)
            assert "12 rows of other.csv" in reloaded(twin)
            assert reloaded(visitor) == before
            twin.page.close()

            link = visitor.page.url
            visitor.open("averaging?machines=5").click("About half")
            assert "Back to my settings" in reloaded(visitor)
            assert visitor.open("averaging?year=2").page.url.endswith("?year=2")
            assert "Back to my settings" not in shown(visitor)
            visitor.page.goto("about:blank")
            hurry(server)
            wait_for(server, files=0, cached=0)
            visitor.page.goto(link)
            assert GONE in shown(visitor) and not visitor.page.locator(".js-plotly-plot").count()
            assert "3 columns" in shown(visitor.upload("rows.csv", table(60, n_columns=3)))
        assert "Traceback" not in server.log(), server.log()


BLOCK_STORAGE = """
for (const name of ["localStorage", "sessionStorage"])
  Object.defineProperty(window, name, { get() { throw new DOMException("", "SecurityError"); } });
"""


def test_pages_work_where_the_browser_blocks_storage(browser, server):
    visitor = Visitor(browser, server.url)
    with visitor.context:
        visitor.context.add_init_script(BLOCK_STORAGE)
        visitor.open("bags?data=upload").upload("birds.csv", birds())
        assert "SecurityError" not in shown(visitor) and NO_FILE not in shown(visitor)
        assert NO_FILE in reloaded(visitor)
