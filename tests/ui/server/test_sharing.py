"""The rules by which visitors share cores and memory."""

import threading
import time

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from bagging_core import jobs, limits
from bagging_core.ui.server import cache, queue
from bagging_core.ui.server.cache import MB, ResultCache


def megabytes(count):
    return np.zeros(count * MB, np.uint8)


def kept(store, keys):
    return "".join(key for key in keys if store.recall(key) is not None)


@pytest.fixture
def caches(monkeypatch):
    monkeypatch.setattr(cache, "_memories", cache.WeakSet())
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


def test_a_scikit_learn_tree_is_weighed_with_its_nodes():
    rows = np.arange(5000.0)
    tree = DecisionTreeRegressor().fit(rows[:, None], rows)
    assert sum(cache.weigh(tree).values()) > 64 * tree.tree_.node_count


def test_heavy_jobs_queue_in_order_and_long_ones_let_others_pass(monkeypatch):
    line = queue.JobQueue()
    with line.job("a") as first, line.job("b") as second, line.job("c") as third:
        first.worked = second.worked = 2 * queue.HEAVY_SECONDS
        assert [line.place(job) for job in (first, second, third)] == [0, 1, 0]
        first.worked, third.worked = 2 * queue.LONG_SECONDS, second.worked
        assert [line.place(job) for job in (first, second, third)] == [2, 0, 1]
        monkeypatch.setenv(limits.HEAVY_JOBS.variable, "2")
        assert [line.place(job) for job in (first, second, third)] == [1, 0, 0]
    assert not line.jobs


def test_a_heavy_job_leaves_a_core_only_while_someone_else_is_active(monkeypatch):
    monkeypatch.setattr(queue, "thread_count", lambda n_jobs: 8)
    line = queue.JobQueue()
    with line.job("a") as heavy, line.job("b") as light:
        heavy.worked = 2 * queue.HEAVY_SECONDS
        line.note_move("a")
        assert line.threads(heavy) == 8
        line.note_move("b")
        assert (line.threads(heavy), line.threads(light)) == (7, 8)
        monkeypatch.setattr(queue, "ACTIVE_SECONDS", -1)
        assert line.threads(heavy) == 8


def test_shared_batches_keep_to_their_allowance_and_start_only_between_reports():
    lock, running, crowds, started = threading.Lock(), set(), [], []

    def work(batch):
        with lock:
            running.add(batch)
            crowds.append(len(running))
        time.sleep(0.005)
        running.remove(batch)
        return -batch

    def pause(done):
        time.sleep(0.02)
        started.append(len(crowds) - round(done * 12))

    with jobs.sharing_cores(lambda: 2):
        assert jobs.run_batches(work, range(12), 4, pause) == [-batch for batch in range(12)]
    assert max(crowds) <= 2 and max(started) < 2
