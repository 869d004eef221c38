"""The GPU's path, with the CPU standing in for it under the GPU's own limits."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from bagging_core import BaggedRegressor, InputError, NetRegressor
from bagging_core.engine.learners.nets import devices
from bagging_core.engine.learners.nets.devices import DEVICES, Device

X = np.random.default_rng(0).normal(size=(20_000, 2))


class Cancelled(Exception):
    pass


@pytest.fixture(autouse=True, params=["numpy", "torch"])
def library(request, monkeypatch):
    stand_in = replace(DEVICES["cuda"], library=f"array_api_compat.{request.param}", place="cpu")
    monkeypatch.setitem(DEVICES, "cuda", stand_in)
    monkeypatch.setattr(devices, "_has_gpu", lambda: True)
    return pytest.importorskip(request.param)


def nets(count, **settings):
    return BaggedRegressor(NetRegressor((2,), device="cuda", **settings), count, random_state=0)


def test_a_thousand_nets_can_be_cancelled_at_once_in_bounded_memory():
    seen = []

    def cancel(done):
        seen.append(done)
        raise Cancelled

    nets(1, epochs=1).fit(X[:9], X[:9, 0])
    tracemalloc.start()
    with pytest.raises(Cancelled):
        nets(1000).fit(X, X[:, 0], progress=cancel)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # In one group, their rows alone would take 700 MB.
    assert peak < 120e6 and seen[0] < 0.001


def test_progress_rises_to_one_within_a_group():
    seen = []
    nets(3, epochs=2).fit(X[:500], X[:500, 0], progress=seen.append)
    assert len(seen) > 10 and seen == sorted(seen) and seen[-1] == 1


def test_a_full_gpu_is_named_in_training_and_in_predicting(library, monkeypatch):
    def fail(error):
        def put(*_):
            raise error

        monkeypatch.setattr(Device, "put", put)

    model = nets(2, epochs=1).fit(X[:50], X[:50, 0])
    fail(
        getattr(library, "OutOfMemoryError", RuntimeError)("CUDA out of memory. Tried to allocate")
    )
    for use in (lambda: model.predict(X), lambda: nets(2).fit(X, X[:, 0])):
        with pytest.raises(InputError, match="The GPU ran out of memory"):
            use()
    fail(RuntimeError("Another fault"))
    with pytest.raises(RuntimeError, match="Another fault"):
        model.predict(X)
