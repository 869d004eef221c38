"""Bagged neural nets, neighbours, linear models and SVMs against scikit-learn's bagging."""

import os
import warnings
from functools import partial
from typing import Any

from sklearn.datasets import make_classification, make_friedman1, make_moons
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Task
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.engine.learners.nets.devices import available_devices
from bagging_core.models.recipe import Recipe
from benchmarks.harness import Options, compare, duration, heading, race, row

TEST_ROWS = 4_000
BAGGING = {"classification": BaggingClassifier, "regression": BaggingRegressor}
MLP = {"classification": MLPClassifier, "regression": MLPRegressor}


def _split(X: Floats, y: Array) -> list[Array]:
    return train_test_split(scale(X), y, test_size=TEST_ROWS, random_state=0)


def _moons() -> list[Array]:
    return _split(*make_moons(375 + TEST_ROWS, noise=0.3, random_state=1))


def _five_classes(n_rows: int) -> list[Array]:
    return _split(
        *make_classification(n_rows + TEST_ROWS, n_informative=10, n_classes=5, random_state=1)
    )


def _fit_and_score(model: Any, split: list[Array]) -> float:
    X, X_test, y, y_test = split
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit(X, y).score(X_test, y_test)


def _against_bagging(
    work: str, recipe: Recipe, task: Task, member: Any, split: list[Array], target: float
) -> None:
    theirs = BAGGING[task](
        member, recipe.members, max_samples=recipe.bag_size, n_jobs=-1, random_state=0
    )
    models = {"ours": recipe.ensemble(task), "theirs": theirs}
    times = race({name: partial(_fit_and_score, model, split) for name, model in models.items()})
    scores = times["ours"].result, times["theirs"].result
    compare(work, times["ours"].seconds, "scikit-learn", times["theirs"].seconds, target, scores)


def _nets() -> None:
    heading(f"50 bagged neural nets: fit, and predict {TEST_ROWS:,} rows")
    X, y = make_friedman1(500 + TEST_ROWS, noise=1, random_state=1)
    cases: list[tuple[str, Task, list[Array], float, int]] = [
        ("Moons, bags of 100", "classification", _moons(), 100, 1),
        ("Moons, 375 rows", "classification", _moons(), 1.0, 1),
        ("Friedman 1, 500 x 10", "regression", _split(X, scale(y)), 1.0, 1),
        ("5 classes, 500 x 20", "classification", _five_classes(500), 1.0, 1),
        ("5 classes, 2,000 x 20, two layers", "classification", _five_classes(2_000), 1.0, 2),
    ]
    for work, task, split, bag_size, layers in cases:
        # Twenty times its default rate, which suits so few epochs.
        net = MLP[task](hidden_layer_sizes=(32,) * layers, learning_rate_init=0.02, max_iter=300)
        recipe = Recipe("net", members=50, bag_size=bag_size, layers=layers)
        _against_bagging(work, recipe, task, net, split, 25)


def _other_learners() -> None:
    heading(f"500 members on 100 rows of the moons: fit, and predict {TEST_ROWS:,} rows")
    for key in ("neighbours", "linear", "svm"):
        recipe = Recipe(key, members=500, bag_size=100)
        member = recipe.member("classification")
        _against_bagging(LEARNERS[key].label, recipe, "classification", member, _moons(), 5)


def _devices() -> None:
    heading("1,000 neural nets on 2,000 x 20, by device", ("Device", "Time", "Accuracy"))
    if "cuda" not in available_devices():
        row("cuda", "not measured: this machine has no CUDA GPU", "")
        return
    split = _five_classes(2_000)
    for device in available_devices():
        # The first use of a GPU loads its libraries.
        _fit_and_score(Recipe("net", members=2, device=device).ensemble("classification"), split)
        model = Recipe("net", members=1_000, device=device).ensemble("classification")
        timing = race({device: partial(_fit_and_score, model, split)})[device]
        row(device, duration(timing.seconds), f"{timing.result:.3f}")


def run(options: Options) -> None:
    # Starts scikit-learn's worker processes, and has them import the nets, outside the timing.
    warm = BaggingClassifier(MLPClassifier(max_iter=1), 4 * (os.cpu_count() or 1), n_jobs=-1)
    _fit_and_score(warm, _moons())
    for key in ("net", "neighbours"):
        _fit_and_score(Recipe(key, members=20).ensemble("classification"), _moons())
    _nets()
    _other_learners()
    _devices()
