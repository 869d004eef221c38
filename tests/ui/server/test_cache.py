"""The rules by which visitors share memory."""

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from bagging_core import limits
from bagging_core.engine.jobs import Deferred
from bagging_core.ui.server import cache
from bagging_core.ui.server.cache import MB, ResultCache, weigh


def megabytes(count):
    return np.zeros(count * MB, np.uint8)


def kept(store, keys):
    return "".join(key for key in keys if store.recall(key) is not None)


@pytest.fixture
def caches(monkeypatch):
    monkeypatch.setattr(cache, "_caches", cache.WeakSet())
    monkeypatch.setenv(limits.VISITOR_CACHE_MB.variable, "4")
    monkeypatch.setenv(limits.SERVER_CACHE_MB.variable, "10")


def test_the_result_unused_for_longest_goes_first(caches):
    store = ResultCache()
    for key in "abcd":
        store.keep(key, megabytes(1))
    store.recall("a")
    store.keep("e", megabytes(2))
    assert kept(store, "abcde") == "ade"
    assert store.nbytes == 4 * MB


def test_only_what_is_on_screen_may_pass_a_visitors_limit(caches):
    store = ResultCache()
    store.keep("a", megabytes(3))
    store.keep("b", megabytes(3), in_use="a")
    store.show("ab")
    store.keep("c", megabytes(1))
    assert kept(store, "abc") == "abc"
    store.show("bc")
    assert kept(store, "abc") == "bc"


def test_the_server_takes_spare_results_first_and_then_those_of_the_idlest(caches):
    idle, hoarder, busy = ResultCache(), ResultCache(), ResultCache()
    idle.keep("a", megabytes(4))
    hoarder.keep("b", megabytes(2))
    hoarder.keep("c", megabytes(2))
    busy.keep("d", megabytes(4))
    assert (kept(idle, "a"), kept(hoarder, "bc")) == ("a", "c")
    busy.keep("e", megabytes(3), in_use="d")
    assert (kept(idle, "a"), kept(hoarder, "bc"), kept(busy, "de")) == ("", "c", "de")
    busy.keep("f", megabytes(11))
    assert cache.total_bytes() == 9 * MB


def test_a_table_that_many_results_hold_counts_once(caches):
    store, shared = ResultCache(), megabytes(3)
    for key in "abc":
        store.keep(key, {"view": shared[:10]})
    assert kept(store, "abc") == "abc"
    assert store.nbytes == 3 * MB


def test_shared_results_obey_the_servers_limit_and_those_on_any_screen_go_last(caches):
    shared, visitor = ResultCache(is_shared=True), ResultCache()
    visitor.show("a")
    for key in "abcd":
        shared.keep(key, megabytes(3))
    assert kept(shared, "abcd") == "acd"


def test_a_slow_result_outlasts_quick_ones_for_a_while(caches, monkeypatch):
    monkeypatch.setattr(cache, "MAX_SHARED_RESULTS", 3)
    shared = ResultCache(is_shared=True)
    shared.keep("slow", [], seconds=5)
    for is_kept in (True, False):
        for move in range(100):
            shared.keep((is_kept, move), [], seconds=0.1)
        assert ("slow" in shared._results) == is_kept


def test_a_result_that_has_grown_is_weighed_again(caches):
    store, model = ResultCache(), Deferred(lambda progress: megabytes(2))
    store.keep("a", model)
    model()
    store.weigh_again("ab")
    assert store.nbytes == 2 * MB


def test_spare_results_make_room_for_work_only_if_that_is_enough(caches):
    store, table = ResultCache(is_shared=True), megabytes(4)
    for key, result in {"a": megabytes(1), "b": megabytes(2), "c": [table], "d": table}.items():
        store.keep(key, result)
    assert cache.drop_spare(4 * MB) == 0 and kept(store, "abcd") == "abcd"
    assert cache.drop_spare(2 * MB) == 2 * MB and kept(store, "abd") == "ad"


def test_a_scikit_learn_tree_is_weighed_with_its_nodes():
    rows = np.arange(5000.0)
    tree = DecisionTreeRegressor().fit(rows[:, None], rows)
    assert sum(weigh(tree).values()) > 64 * tree.tree_.node_count
