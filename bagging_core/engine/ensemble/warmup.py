"""Compiles the kernels ahead of their first use, or loads them from Numba's cache on disk.

Each kernel has one signature, whatever the input and settings, so small jobs reach all.
"""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from bagging_core.engine.compiled import awaits_compiling
from bagging_core.engine.ensemble.estimators import BaggedClassifier
from bagging_core.engine.ensemble.surface import decision_surface
from bagging_core.engine.jobs import thread_count
from bagging_core.engine.learners.boosting.booster import boost
from bagging_core.engine.learners.boosting.estimators import BoostingClassifier
from bagging_core.engine.learners.nets.compiled import compile_descent
from bagging_core.engine.learners.smoothing import forecast_levels
from bagging_core.engine.learners.standard import Standard
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.growth import grow_batch
from bagging_core.engine.learners.trees.nodes import STORED

_X, _Y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2


def compile_first_kernels() -> None:
    """Growing and painting trees, which is all that the first chart needs."""
    model = BaggedClassifier(n_estimators=8, random_state=0).fit(_X, _Y)
    decision_surface(model, _X[:, 0], _X[:, 1])


def compile_all_kernels() -> None:
    """In the order in which a visitor is likely to need them."""
    compile_first_kernels()
    compile_mix_kernels()
    forecast_levels(_X.T, np.ones_like(_X.T), 2, np.ones(1))
    BaggedClassifier(KNeighborsClassifier(), 100, random_state=0).fit(_X, _Y).predict(_X)


def compile_mix_kernels() -> None:
    """All that the mix needs beyond growing trees."""
    # Trees of one leaf need no growing. So many rows go through their tops.
    Forest(np.zeros(20, STORED), np.arange(21)).leaves(np.tile(_X, (200, 1)), range(20))
    BoostingClassifier(1).fit(np.eye(2), [0, 1])
    compile_descent()
    Standard.plain_and_asinh(_X)


@contextmanager
def compiling_mix_meanwhile() -> Iterator[None]:
    """For work that grows trees first. While it compiles those, another process compiles the mix.

    Numba compiles on one thread at a time. Nothing waits for the other process: whatever it has
    not put into the cache in time is compiled here as usual.
    """
    # In a frozen program, `sys.executable` would start that program again.
    has_python = sys.executable and not getattr(sys, "frozen", False)
    is_first_use = awaits_compiling(grow_batch) and awaits_compiling(boost)
    with ExitStack() as stack:
        if has_python and is_first_use and thread_count(-1) > 1:
            code = f"from {__name__} import compile_mix_kernels; compile_mix_kernels()"
            with suppress(OSError):
                helper = subprocess.Popen(
                    [sys.executable, "-P", "-c", code],
                    env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )
                stack.enter_context(helper)
                stack.callback(helper.kill)
        yield
