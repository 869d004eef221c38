"""Numba's cache: a second start compiles nothing, and never runs stale code."""

import json
import pickle
import shutil

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from bagging_core import BaggedClassifier, BoostingClassifier, NetClassifier
from bagging_core.engine import compiled
from bagging_core.engine.ensemble.warmup import compile_all_kernels
from bagging_core.engine.learners.standard import Standard

EVERY_LAYOUT = """
import pickle
import numpy as np
import pandas as pd
from numba.core.event import install_recorder
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier
from bagging_core import BaggedClassifier, BaggedRegressor, BoostingClassifier, decision_surface

X = np.random.default_rng(0).integers(0, 30, (80, 2)).astype(float)
y = np.arange(80) % 3
frozen = X.copy()
frozen.flags.writeable = False
layouts = [
    np.asfortranarray(X), frozen, X.astype(np.float32), X.astype(int), X.astype(">f8"), X[::-1],
    np.c_[X, X][:, ::2], X[:, :1], pd.DataFrame(X), X.tolist(), X > 9, np.where(X > 3, X, np.nan),
]
tree = DecisionTreeClassifier(criterion="entropy", max_depth=np.int32(3), max_features="sqrt")
models = [
    BaggedClassifier(tree, np.int16(9), voting="weighted", oob_score=True, balanced=True),
    BaggedClassifier(n_estimators=2, max_samples=np.int32(5), max_features=1, bootstrap=False),
    BaggedRegressor(n_estimators=9, voting="median", oob_score=True),
    BaggedRegressor(n_estimators=9),
    BaggedClassifier(BoostingClassifier(np.int16(3), l2=1), 2, oob_score=True),
]
with install_recorder("numba:compile") as compilations:
    for table in layouts:
        for model, groups in zip(models, [None, None, np.arange(80) // 2, None, None]):
            fitted = pickle.loads(pickle.dumps(model.fit(table, y, groups=groups)))
            fitted.predict(table), fitted.predict(table[:1])
            fitted.predict(np.repeat(table, 5, axis=0))
            if fitted.n_features_in_ == 2:
                decision_surface(fitted, frozen[:, 0], range(5))
    for table in layouts[:-1]:
        BaggedClassifier(KNeighborsClassifier(), 200).fit(table, y).predict(table)
        BaggedRegressor(KNeighborsRegressor(), 200, max_samples=20).fit(table, y).predict(table)
print(sorted({event.data["dispatcher"].__name__ for _, event in compilations.buffer}))
"""

PREDICT = """
import json, pickle, sys
import bagging_core.engine.learners.catalogue

X, standard, committees = pickle.load(open("fitted", "rb"))
outputs = [committee.outputs(standard.apply(X)).tolist() for committee in committees]
print(json.dumps([outputs, list(sys.modules)]))
"""

CALLER = """
from toy.compiled import kernel
from toy.middle import middle

@kernel
def outer():
    return middle()
"""
MIDDLE = """
from toy import constants
from toy.compiled import kernel

@kernel
def middle():
    return constants.ANSWER
"""


def test_a_second_process_compiles_nothing_whatever_the_layout(python):
    compile_all_kernels()
    assert python("-c", EVERY_LAYOUT).stdout == "[]\n"


def test_a_kernel_follows_a_change_in_a_file_that_it_only_reaches(python, tmp_path):
    package = tmp_path / "toy"
    package.mkdir()
    shutil.copy(compiled.__file__, package)
    for name, source in {"__init__": "", "caller": CALLER, "middle": MIDDLE}.items():
        (package / f"{name}.py").write_text(source)
    ask = "from toy.caller import outer; print(outer(), len(outer.stats.cache_hits))"
    seen = []
    for answer in (1, 1, 2):
        (package / "constants.py").write_text(f"ANSWER = {answer}")
        run = python("-B", "-c", ask, cwd=tmp_path)
        seen.append((run.stdout.strip(), run.stderr.count("Compiling")))
    assert seen == [("1 0", 1), ("1 1", 0), ("2 0", 1)]


def test_fitted_members_predict_without_the_libraries_that_fit_them(python, tmp_path):
    X, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 3
    compile_all_kernels()
    learners = [None, BoostingClassifier(3), NetClassifier(epochs=1), LogisticRegression()]
    models = [BaggedClassifier(learner, 3, random_state=0).fit(X, y) for learner in learners]
    standard = Standard.plain_and_asinh(X)[1]
    stored = X, standard, [model.committee_ for model in models]
    (tmp_path / "fitted").write_bytes(pickle.dumps(stored))
    outputs, imported = json.loads(python("-c", PREDICT, cwd=tmp_path).stdout)
    expected = [model.predict_proba(standard.apply(X)) for model in models]
    assert np.array(outputs) == pytest.approx(np.array(expected), abs=1e-6)
    assert not {"sklearn", "joblib", "scipy.special", "scipy.linalg", "scipy.sparse"} & {*imported}
    assert "numba.np.arrayobj" not in imported
