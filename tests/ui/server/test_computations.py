"""Work that runs apart from the pages that wait for it."""

import threading
import time

import pytest

from bagging_core.ui.server import computations
from bagging_core.ui.server.cache import ResultCache
from bagging_core.ui.server.computations import Request, is_under_way, watching
from tests.support.dashboard import PATIENCE_SECONDS


class Work:
    def __init__(self, error=None):
        self.cache, self.error = ResultCache(), error
        self.n_starts, self.may_end, self.has_ended = 0, threading.Event(), threading.Event()

    def __call__(self, progress):
        self.n_starts += 1
        try:
            while not self.may_end.wait(0.005):
                progress(0.5)
        finally:
            self.has_ended.set()
        if self.error:
            raise self.error
        return "result"

    def watch(self):
        return watching(self.cache, "key", Request("Working", self, 0, "", ()))


def test_work_that_nobody_waits_for_is_given_up_and_starts_afresh():
    work = Work()
    with work.watch():
        time.sleep(0.02)
    assert work.has_ended.wait(PATIENCE_SECONDS)
    assert not is_under_way(work.cache, "key") and work.cache.recall("key") is None
    work.may_end.set()
    for _ in range(2):
        with work.watch() as computation:
            assert computation.outcome.result(PATIENCE_SECONDS) == "result"
    assert work.n_starts == 2


def test_long_work_goes_on_when_a_page_asks_again_but_not_after_cancel(monkeypatch):
    monkeypatch.setattr(computations, "PAUSE_SECONDS", 2 * PATIENCE_SECONDS)
    work = Work()
    with work.watch() as first:
        first._started -= 2 * PATIENCE_SECONDS
    assert not work.has_ended.wait(0.2)
    with work.watch() as second:
        assert second is first
    computations.cancel("key")
    assert work.has_ended.wait(PATIENCE_SECONDS)


def test_an_error_reaches_all_who_wait_and_is_not_kept():
    work = Work(ZeroDivisionError())
    with work.watch() as first, work.watch() as second:
        work.may_end.set()
        for computation in (first, second):
            with pytest.raises(ZeroDivisionError):
                computation.outcome.result(PATIENCE_SECONDS)
    assert work.n_starts == 1
    assert not is_under_way(work.cache, "key") and work.cache.recall("key") is None
