"""The built-in data. One entry here puts a data set on every page."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn import datasets as bundled

from bagging_core.datasets import genes
from bagging_core.datasets.dataset import Dataset, Truth, numeric_features
from bagging_core.datasets.generated import Curve, Dominant, Friedman, Shape, Waveform


@dataclass(frozen=True)
class DataSettings:
    source: str = "moons"
    rows: int = 500
    noise: float = 0.3
    label_noise: float = 0.0
    imbalance: float = 1.0
    classes: int = 4
    seed: int = 42


@dataclass(frozen=True)
class DataSource:
    label: str
    # Takes the label and the settings.
    make: Callable[[str, DataSettings], Dataset]
    # The fields of DataSettings that it reads.
    controls: tuple[str, ...] = ()
    credit: str = ""


def generate(
    name: str,
    truth: Truth,
    settings: DataSettings,
    classes: tuple[str, ...] | None = None,
) -> Dataset:
    X, y = truth.sample(settings.rows, settings.seed)
    names = ["x"] if X.shape[1] == 1 else [f"x{place + 1}" for place in range(X.shape[1])]
    target = "y" if classes is None else "class"
    return Dataset(name, X, y, numeric_features(names), target, classes, truth=truth)


def _shape(name: str, settings: DataSettings) -> Dataset:
    n_classes = settings.classes if settings.source == "blobs" else 2
    truth = Shape(
        settings.source, n_classes, settings.noise, settings.label_noise, settings.imbalance
    )
    return generate(name, truth, settings, tuple(chr(ord("A") + k) for k in range(n_classes)))


def _curve(name: str, settings: DataSettings) -> Dataset:
    return generate(name, Curve(settings.source, settings.noise, settings.label_noise), settings)


def _sampled(label: str, truth: Truth, classes: tuple[str, ...] | None = None) -> DataSource:
    return DataSource(label, lambda name, x: generate(name, truth, x, classes), ("rows", "seed"))


def _bundled(label: str, load: Callable[[], Any], target: str, authors: str) -> DataSource:
    def make(name: str, settings: DataSettings) -> Dataset:
        bunch = load()
        X, features = np.ascontiguousarray(bunch.data), list(map(str, bunch.feature_names))
        classes = tuple(map(str, bunch.target_names)) if "target_names" in bunch else None
        return Dataset(name, X, bunch.target, numeric_features(features), target, classes)

    return DataSource(label, make, credit=f"{authors}, through scikit-learn")


_CURVE = ("rows", "noise", "label_noise", "seed")
_SHAPE = (*_CURVE, "imbalance")

SOURCES: dict[str, DataSource] = {
    "moons": DataSource("Moons", _shape, _SHAPE),
    "circles": DataSource("Circles", _shape, _SHAPE),
    "spirals": DataSource("Spirals", _shape, _SHAPE),
    "xor": DataSource("XOR", _shape, _SHAPE),
    "blobs": DataSource("Blobs", _shape, (*_SHAPE, "classes")),
    "sine": DataSource("Sine curve", _curve, _CURVE),
    "steps": DataSource("Step curve", _curve, _CURVE),
    "chirp": DataSource("Chirp curve", _curve, _CURVE),
    "waveform": _sampled("Waveform", Waveform(), ("A", "B", "C")),
    "friedman-1": _sampled("Friedman 1", Friedman(1)),
    "friedman-2": _sampled("Friedman 2", Friedman(2)),
    "friedman-3": _sampled("Friedman 3", Friedman(3)),
    "dominant": _sampled("One strong feature", Dominant(), ("A", "B")),
    "genes": DataSource(genes.NAME, lambda name, settings: genes.gene_table()),
    "iris": _bundled("Iris", bundled.load_iris, "species", "Anderson and Fisher"),
    "wine": _bundled("Wine", bundled.load_wine, "cultivar", "Forina and others"),
    "breast-cancer": _bundled(
        "Breast cancer", bundled.load_breast_cancer, "diagnosis", "Wolberg, Street and Mangasarian"
    ),
    "digits": _bundled("Digits", bundled.load_digits, "digit", "Alpaydin and Kaynak"),
    "diabetes": _bundled(
        "Diabetes",
        partial(bundled.load_diabetes, scaled=False),
        "progression",
        "Efron, Hastie, Johnstone and Tibshirani",
    ),
}


def load(settings: DataSettings) -> Dataset:
    source = SOURCES[settings.source]
    return source.make(source.label, settings)
