import os
import threading
import time

import joblib
import numpy as np
import pytest
import sklearn  # noqa: F401  (loads OpenMP)
from threadpoolctl import threadpool_info, threadpool_limits

from bagging_core import InputError
from bagging_core.engine.jobs import run_batches, sharing_cores, thread_count

NATIVE_THREADS = """
import sklearn
from threadpoolctl import threadpool_info
from bagging_core.engine.jobs import run_batches

def threads(batch=None):
    return [library["num_threads"] for library in threadpool_info()]

before = threads()
assert max(before) == 2
assert run_batches(threads, range(6), 3) == [[1] * len(before)] * 6
assert threads() == before
"""


class Cancelled(Exception):
    pass


def cancel(done):
    raise Cancelled


@pytest.fixture
def two_native_threads():
    with threadpool_limits(2):
        yield


def native_threads():
    return [library["num_threads"] for library in threadpool_info()]


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_results_keep_their_order_and_progress_stays_on_the_callers_thread(n_jobs):
    seen = []
    squares = run_batches(
        np.square, range(4), n_jobs, lambda done: seen.append((done, threading.get_ident()))
    )
    assert squares == [0, 1, 4, 9]
    assert seen == [(done / 4, threading.get_ident()) for done in range(1, 5)]


@pytest.mark.filterwarnings("error")
def test_cancelling_starts_no_further_batch(two_native_threads):
    started, gate, before = [], threading.Event(), set(threading.enumerate())
    native = native_threads()

    def work(batch):
        started.append(batch)
        return batch and gate.wait()

    with pytest.raises(Cancelled):
        run_batches(work, range(100), 2, cancel)
    gate.set()
    for thread in set(threading.enumerate()) - before:
        if thread.name.startswith("ThreadPoolExecutor"):
            thread.join()
    assert len(started) <= 3
    assert native_threads() == native


@pytest.mark.slow
def test_joblibs_processes_are_used_and_cancelled_without_a_warning(recwarn):
    with joblib.parallel_config(backend="loky"):
        assert os.getpid() not in run_batches(lambda batch: os.getpid(), range(2), 2)
        shared = run_batches(lambda batch: os.getpid(), range(2), 2, shares_memory=True)
        assert shared == [os.getpid()] * 2
        with pytest.raises(Cancelled):
            run_batches(abs, range(100), 2, cancel)
    assert not recwarn.list


def test_n_jobs_is_read_as_in_joblib():
    for n_jobs in (None, 1, 3, -1, -2, -500):
        assert thread_count(n_jobs) == joblib.effective_n_jobs(n_jobs)
    with joblib.parallel_config(n_jobs=3):
        assert thread_count(None) == 3
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(0)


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

    with sharing_cores(lambda: 2):
        assert run_batches(work, range(12), 4, pause) == [-batch for batch in range(12)]
    assert max(crowds) <= 2 and max(started) < 2


def test_batches_start_no_threads_of_their_own(python):
    # A new thread takes its limit from the process's start, where the suite's workers have 1.
    python("-c", NATIVE_THREADS, OMP_NUM_THREADS="2", OPENBLAS_NUM_THREADS="2")
    assert run_batches(thread_count, [4, 4], 2) == [1, 1]
