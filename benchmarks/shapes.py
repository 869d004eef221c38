"""The tables that the trees are timed on: generated shapes, and a folder of real files."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification, make_friedman1, make_moons
from sklearn.model_selection import train_test_split

from bagging_core import InputError
from bagging_core.arrays import Array, Floats
from bagging_core.audit.preparing import prepare
from bagging_core.models.preparation import fit_preparation
from bagging_core.tables import read_table

TEST_ROWS, TEST_CELLS = 20_000, 4_000_000
SEED = 2027

Maker = Callable[[int, int], tuple[Floats, Array]]


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    X: Floats
    # Whole numbers are classes, and floats are a regression's target.
    y: Array
    X_test: Floats
    y_test: Array
    members: int = 100
    # Features drawn at each split: None for all, or "sqrt".
    split_features: str | None = None
    # Draws per bag, or None for as many as there are rows.
    bag: int | None = None

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind != "f"

    @property
    def label(self) -> str:
        return f"{self.name}, {len(self.X):,} × {self.X.shape[1]:,}, {self.members} trees"


def classes(rows: int, columns: int, n_classes: int = 2) -> tuple[Floats, Array]:
    return make_classification(
        rows,
        columns,
        n_informative=min(columns // 2, 12),
        n_classes=n_classes,
        flip_y=0.02,
        random_state=SEED,
    )


def moons(rows: int, columns: int) -> tuple[Floats, Array]:
    return make_moons(rows, noise=0.3, random_state=SEED)


def numbers(rows: int, columns: int) -> tuple[Floats, Array]:
    return make_friedman1(rows, columns, noise=1, random_state=SEED)


def few_valued(rows: int, columns: int) -> tuple[Floats, Array]:
    X, y = classes(rows, columns)
    return np.round(X / X.std(axis=0) * 1.5).clip(-3, 3), y


def one_hot(rows: int, columns: int, levels: int = 10) -> tuple[Floats, Array]:
    generator = np.random.default_rng(SEED)
    codes = generator.integers(0, levels, (rows, columns // levels))
    X = np.eye(levels)[codes].reshape(rows, -1)
    signal = X @ generator.normal(size=X.shape[1]) + generator.normal(size=rows)
    return X, (signal > np.median(signal)).astype(int)


def with_gaps(rows: int, columns: int) -> tuple[Floats, Array]:
    X, y = classes(rows, columns)
    X[np.random.default_rng(SEED).random(X.shape) < 0.1] = np.nan
    return X, y


# Name, maker, rows, columns, and the case's settings.
SHAPES: list[tuple[str, Maker, int, int, dict]] = [
    ("Two classes", moons, 500, 2, {}),
    ("Two classes", classes, 2_000, 20, {}),
    ("Two classes", classes, 20_000, 20, {}),
    ("Two classes", classes, 1_000_000, 8, {"members": 8}),
    ("Two classes", classes, 500, 2_000, {}),
    ("20 classes", partial(classes, n_classes=20), 20_000, 20, {"members": 40}),
    ("Regression", numbers, 20_000, 20, {"members": 40}),
    ("Seven values", few_valued, 50_000, 20, {"members": 40}),
    ("One-hot", one_hot, 20_000, 100, {"members": 40}),
    ("10% missing", with_gaps, 20_000, 20, {"members": 40}),
    ("Square root", classes, 20_000, 20, {"split_features": "sqrt"}),
    ("Square root", classes, 2_000, 2_000, {"split_features": "sqrt"}),
    ("Square root, regression", numbers, 20_000, 50, {"split_features": "sqrt", "members": 40}),
    ("Bags of 2,000", classes, 500_000, 20, {"bag": 2_000}),
]


def generate(name: str, make: Maker, rows: int, columns: int, settings: dict) -> Case:
    X, y = make(rows + min(TEST_ROWS, TEST_CELLS // columns), columns)
    X = np.ascontiguousarray(X)
    return Case(name, X[:rows], y[:rows], X[rows:], y[rows:], **settings)


def generated_cases() -> Iterator[Case]:
    return (generate(*shape) for shape in SHAPES)


def file_cases(folder: Path) -> Iterator[Case]:
    """Each file as the dashboard would read and encode it, with its default target."""
    for path in sorted(filter(Path.is_file, folder.iterdir())):
        try:
            data = prepare(read_table(path)).dataset
        except InputError as error:
            print(f"Skipped {path.name}: {error}", file=sys.stderr)
            continue
        train, test = map(data.take, train_test_split(np.arange(data.n_rows), random_state=SEED))
        preparation, X = fit_preparation(train)
        X_test = preparation.apply(test.X) if preparation else test.X
        y, y_test = train.y, test.y
        if data.classes is not None:
            # The peers want classes without gaps; one that training lacks is never predicted.
            seen, y = np.unique(y, return_inverse=True)
            y_test = np.where(np.isin(y_test, seen), np.searchsorted(seen, y_test), -1)
        yield Case(path.name, np.ascontiguousarray(X), y, np.ascontiguousarray(X_test), y_test)
