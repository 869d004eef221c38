"""On a real scheduler and worker processes, all on 127.0.0.1."""

import os
import socket
import sys
import time
from contextlib import contextmanager

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from bagging_core import BaggedClassifier, InputError, cluster
from bagging_core.cluster import on_cluster
from bagging_core.engine.jobs import run_batches
from bagging_core.models.recipe import Recipe
from tests.support.mixes import curved, fit_mix

X, Y = make_classification(4000, 40, n_informative=8, n_classes=3, random_state=0)


@contextmanager
def local_cluster(n_workers):
    """Without a dashboard; the status pages that Dask always serves stay on the loopback too."""
    with (
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            silence_logs=50,
        ) as local,
        Client(local, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def dask_cluster():
    with local_cluster(2) as client:
        yield client


@pytest.fixture
def client(dask_cluster):
    # A killed worker is started again.
    dask_cluster.wait_for_workers(2, timeout=60)
    return dask_cluster


def batches_done(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def kill(client, n_workers):
    """Kill workers of this cluster, by their process ids."""
    for process in list(client.run(os.getpid).values())[:n_workers]:
        os.kill(process, 9)


@pytest.mark.parametrize("learner", ["tree", "net", "linear", "svm", "neighbours"])
def test_a_cluster_gives_exactly_the_local_result(client, learner):
    def fitted():
        recipe = Recipe(
            learner,
            members=200 if learner == "net" else 60,
            bag_size=300,
            feature_share=0.5 + (learner == "svm") / 2,
        )
        return recipe.ensemble("classification").fit(X, Y).predict_proba(X[:300])

    before = batches_done(client)
    with on_cluster(client.scheduler.address):
        remote = fitted()
    assert batches_done(client) > before
    np.testing.assert_array_equal(remote, fitted())


def test_the_table_reaches_each_worker_once(client):
    def count_bytes(dask_worker):
        from distributed.comm import tcp

        read = tcp.from_frames
        dask_worker.bytes_read = 0

        def counting(frames, *arguments, **options):
            dask_worker.bytes_read += sum(memoryview(frame).nbytes for frame in frames)
            return read(frames, *arguments, **options)

        tcp.from_frames = counting

    client.run(count_bytes)
    before = batches_done(client)
    with joblib.parallel_config(backend="dask", client=client):
        BaggedClassifier(LogisticRegression(), 64).fit(X, Y)
    assert batches_done(client) - before == 32
    for received in client.run(lambda dask_worker: dask_worker.bytes_read).values():
        assert 0.9 < received / X.nbytes < 1.3


def test_an_error_on_a_worker_reaches_the_caller(client):
    with on_cluster(client.scheduler.address), pytest.raises(ValueError, match="'C' parameter"):
        BaggedClassifier(LogisticRegression(C=-1, fit_intercept=False), 4).fit(X, Y)


def test_cancelling_clears_the_cluster(client):
    def cancel(done):
        raise KeyboardInterrupt

    before = batches_done(client)
    with joblib.parallel_config(backend="dask", client=client), pytest.raises(KeyboardInterrupt):
        run_batches(time.sleep, [0.1] * 200, progress=cancel)
    while client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks)):
        time.sleep(0.05)
    assert batches_done(client) - before < 100


def test_ensembles_inside_a_distributed_cross_validation(client):
    model = BaggedClassifier(LogisticRegression(), 4, random_state=0)
    with joblib.parallel_config(backend="dask", client=client):
        remote = cross_val_score(model, X, Y, cv=3, n_jobs=-1)
    np.testing.assert_array_equal(remote, cross_val_score(model, X, Y, cv=3))


def test_a_worker_killed_during_the_fit(client):
    # Slow enough that most batches are still to do when the first one is back.
    model = BaggedClassifier(LogisticRegression(), 64, random_state=0)
    before, seen = set(client.run(os.getpid).values()), []

    def kill_once(done):
        if not seen:
            kill(client, 1)
        seen.append(done)

    with on_cluster(client.scheduler.address):
        remote = model.fit(X, Y, progress=kill_once).predict_proba(X)
    np.testing.assert_array_equal(remote, model.fit(X, Y).predict_proba(X))
    assert seen == [(done + 1) / 32 for done in range(32)]
    assert len(before - set(client.run(os.getpid).values())) == 1


def test_the_work_is_sent_again_when_every_worker_has_died(client):
    before, done_here = set(client.run(os.getpid).values()), []

    def work(batch):
        # The first workers get no further than one batch each.
        while done_here and os.getpid() in before:
            time.sleep(0.1)
        done_here.append(batch)
        return batch, os.getpid() in before

    def kill_once(done):
        if done == 1 / 4:
            kill(client, 2)

    with on_cluster(client.scheduler.address):
        results = run_batches(work, [0, 1, 2, 3], progress=kill_once)
    batches, by_first_workers = zip(*results, strict=True)
    assert batches == (0, 1, 2, 3)
    assert sum(by_first_workers) in (1, 2)


@pytest.mark.slow
def test_a_scheduler_without_workers(monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.2)
    with (
        local_cluster(0) as client,
        on_cluster(client.scheduler.address),
        pytest.raises(InputError, match="no workers"),
    ):
        BaggedClassifier(LogisticRegression(), 4).fit(X, Y)


def test_nobody_at_the_address(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="No Dask scheduler answers"), on_cluster(address):
            pass


@pytest.mark.parametrize("address", ["", "127.0.0.1", "127.0.0.1:port", "pigeon://127.0.0.1:1"])
def test_what_is_not_an_address(address):
    with pytest.raises(InputError, match="tcp://HOST:8786"), on_cluster(address):
        pass


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"dask\[distributed\]"), on_cluster(""):
        pass


def test_a_cluster_gives_exactly_the_local_mix(client):
    data, before = curved(200, 3), batches_done(client)
    local = fit_mix(data).outputs(data.X)
    with on_cluster(client.scheduler.address):
        remote = fit_mix(data).outputs(data.X)
    assert batches_done(client) > before
    np.testing.assert_array_equal(remote, local)
