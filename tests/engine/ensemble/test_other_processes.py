"""Estimators and errors that pass through joblib's backends, mapped files and pickles."""

import pickle

import joblib
import numpy as np
import pytest
from joblib.parallel import ThreadingBackend
from numba.core.event import install_recorder
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from bagging_core import BaggedClassifier, BoostingClassifier, NetClassifier, decision_surface
from bagging_core.engine.ensemble.warmup import compile_all_kernels
from bagging_core.engine.learners.trees import family
from bagging_core.tables.options import Ambiguity

X, Y = make_classification(1000, 2, n_redundant=0, flip_y=0.2, random_state=0)


def mapped(thing, folder):
    path = folder / str(len(list(folder.iterdir())))
    joblib.dump(thing, path)
    return joblib.load(path, mmap_mode="r")


@pytest.mark.parametrize(
    "member",
    [
        None,
        KNeighborsClassifier(),
        SVC(gamma=1),
        LogisticRegression(),
        NetClassifier(),
        BoostingClassifier(5),
    ],
)
def test_read_only_arrays_compile_nothing(member, tmp_path, monkeypatch):
    def results(model):
        return model.predict_proba(X), decision_surface(model, range(3), range(3))

    def work_from_a_file(work, batches, *_):
        return list(map(mapped(work, tmp_path), batches))

    compile_all_kernels()
    model = BaggedClassifier(member, 50, max_samples=50, random_state=0)
    expected = results(model.fit(X, Y))
    # As joblib hands large arrays to its processes.
    monkeypatch.setattr(family, "run_batches", work_from_a_file)
    with install_recorder("numba:compile") as compilations:
        found = results(mapped(model.fit(*mapped((X, Y), tmp_path)), tmp_path))
    assert not compilations.buffer
    np.testing.assert_equal(found, expected)


@pytest.mark.slow
def test_the_multiprocessing_backend_gives_the_same_members_with_progress():
    model, seen = BaggedClassifier(n_estimators=200, n_jobs=2, random_state=0), []
    expected = model.fit(X, Y).predict_proba(X)
    with joblib.parallel_config(backend="multiprocessing"):
        np.testing.assert_array_equal(
            model.fit(X, Y, progress=seen.append).predict_proba(X), expected
        )
    assert len(seen) > 2 and seen[-1] == 1


def test_members_predict_here_whatever_joblibs_backend():
    class Remote(ThreadingBackend):
        def submit(self, *arguments, **options):
            raise AssertionError("A prediction was sent away.")

    model = BaggedClassifier(KNeighborsClassifier(weights="distance"), 3).fit(X, Y)
    with joblib.parallel_config(backend=Remote(), n_jobs=2):
        assert model.score(X, Y) > 0.8


def test_an_ambiguity_survives_pickling():
    error = pickle.loads(pickle.dumps(Ambiguity("Which?", "decimal", {"1,5": ","})))
    assert (str(error), error.option, error.choices) == ("Which?", "decimal", {"1,5": ","})
