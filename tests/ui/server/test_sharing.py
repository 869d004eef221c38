"""What visitors share, and what they never do."""

import gc
import re
from dataclasses import replace
from types import FunctionType, ModuleType

import joblib
import numpy as np
import pytest

from bagging_core.audit.preparing import prepare
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.models.recipe import Recipe
from bagging_core.tables import Table, read_table
from bagging_core.ui import navigation
from bagging_core.ui.server import computations
from bagging_core.ui.server.cache import SHARED, is_built_in, mark_built_in
from tests.support.pages import LIGHT, Page
from tests.support.servers import table

pytestmark = pytest.mark.slow

MARK, NUMBER = "confidential", 12.345678
LESSONS = [page.script for page in navigation.COURSE]
SMALL = f"rows=60&{LIGHT}"


@pytest.fixture
def started(monkeypatch):
    """For each computation, whether it was for all visitors."""
    found, run = [], computations.Computation._run

    def noting(computation, request):
        found.append(computation._cache.is_shared)
        run(computation, request)

    monkeypatch.setattr(computations.Computation, "_run", noting)
    return found


def private_things(root):
    """Everything of a visitor's that can be reached from `root`, through closures too."""
    seen, pending = {}, [root]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType):
            continue
        seen[id(item)] = item
        if isinstance(item, str | bytes):
            if MARK in str(item) or str(NUMBER) in str(item):
                yield item
        elif isinstance(item, np.ndarray):
            if item.dtype == float and (item == NUMBER).any():
                yield item
        elif isinstance(item, Table) and "." in item.name:
            yield item
        elif isinstance(item, FunctionType):
            pending += item.__closure__ or ()
        else:
            pending += gc.get_referents(item)


def shared_figures():
    figures = {key: kept.result for key, kept in SHARED._results.items()}
    return {key: joblib.hash(x) for key, x in figures.items() if isinstance(x, dict | np.ndarray)}


@pytest.mark.parametrize(
    "link", [*(f"{x}?data=moons&{SMALL}" for x in LESSONS), "your-data?data=iris&effort=quick"]
)
def test_a_later_visitor_computes_nothing_and_sees_the_same(started, link):
    first, figures = Page(link), shared_figures()
    assert started and all(started)
    started.clear()
    later = Page(link, is_first=False)
    assert not started
    assert (later.findings(), later.charts()) == (first.findings(), first.charts())
    assert shared_figures() == figures


def test_marks_on_one_visitors_charts_do_not_reach_the_next():
    clean = Page(f"?{SMALL}").charts()
    assert Page(f"?{SMALL}&look=0.5_0.5&member=3", is_first=False).charts() != clean
    assert Page(f"?{SMALL}", is_first=False).charts() == clean


def test_nothing_is_shared_on_any_page_of_an_upload(started):
    content = table(60, MARK, n_columns=3)
    page = Page(f"your-data?data=upload&{LIGHT}").upload("rows.csv", content)
    setup = page.click("Save").download("Download the set-up")
    page.upload("setup.json", setup, re.compile("earlier one|command line saved"))
    page.click("Predict").upload("new.csv", content, "New rows").click("Why this row?")
    for lesson in set(LESSONS) - {"averaging"}:
        assert page.go_to(f"{lesson}?{LIGHT}").findings()
    assert started and not any(started)
    assert not list(private_things(SHARED))
    assert list(private_things(page.app.session_state["results"]))


def test_new_and_typed_rows_for_a_shared_model_leave_nothing_in_it(started):
    link = "your-data?data=moons&rows=60&members=5"
    page = Page(f"{link}&view=predict")
    n_shared = sum(started)
    page.upload("new.csv", f"x1,x2,note\n{NUMBER},1,{MARK}\n".encode(), "New rows")
    assert any("Predicted 1 row" in finding for finding in page.findings())
    typist = Page(f"{link}&view=why&row-from=typed", is_first=False)
    typist.move(re.compile("x1"), str(NUMBER))
    assert sum(started) == n_shared
    assert not list(private_things(SHARED))
    for visitor in (page, typist):
        assert list(private_things(visitor.app.session_state["results"]))


def test_a_visitor_with_a_file_still_shares_the_lessons_on_built_in_data(started):
    page = Page(f"bags?data=upload&{SMALL}").upload("rows.csv", table(60, MARK))
    started.clear()
    page.select("Data", "Iris").go_to("your-data?members=5")
    assert started and all(started)
    assert not list(private_things(SHARED))


def test_only_settings_and_the_very_parts_of_shared_results_are_built_in():
    data, file = load(DataSettings()), table(60)
    assert not is_built_in(data)
    mark_built_in(data)
    assert is_built_in((load, data, replace(data, name="Other"), Recipe(), range(3), "tree", None))
    own = prepare(read_table(file)).dataset
    others = [file, own, replace(data, X=own.X), data.X.copy(), object(), lambda: own, own.take]
    assert not any(is_built_in((data, other)) for other in others)
