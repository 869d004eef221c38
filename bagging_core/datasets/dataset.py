"""The data set: a matrix, a target, and the structure that splits and bags must respect."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.texts import Texts
from bagging_core.engine.sampling import at_most
from bagging_core.errors import InputError

Task = Literal["classification", "regression"]
Split = Literal["rows", "groups", "time"]

# The fields of a data set that tie its rows to each other.
STRUCTURE = ("copies", "groups", "time")

# Above every seed that a data set can be given, so that fresh rows never repeat its own.
FRESH_SEED = 1_000_000
# However wide a table is, thinning leaves it this many rows.
FEWEST_THINNED_ROWS = 200

TIME_BLOCKS = 40


@dataclass(frozen=True)
class Feature:
    """One column of the matrix. A date gives several features with the same `column`."""

    name: str
    column: str
    # A category is stored as its position in `levels`.
    levels: tuple[str, ...] | None = None
    # A text is stored as its key. Only a data set's feature holds the texts behind the keys.
    is_text: bool = False
    texts: Texts | None = field(default=None, compare=False, repr=False)

    @property
    def is_number(self) -> bool:
        return self.levels is None and not self.is_text


class Truth(Protocol):
    """The process behind generated data."""

    def sample(self, n_rows: int, seed: int) -> tuple[Floats, Array]:
        """Fresh rows and their targets."""

    def expected(self, X: Floats) -> Floats:
        """Class probabilities, or the noiseless target as one column, at each row."""

    def noise(self, X: Floats) -> Floats:
        """The squared or Brier loss that even `expected` makes at each row."""


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    # Missing values are NaN.
    X: Floats
    # Positions in `classes`, or numbers where `classes` is None.
    y: Array
    features: tuple[Feature, ...]
    target: str
    classes: tuple[str, ...] | None = None
    # Rows that are copies of each other share a label here.
    copies: Ints | None = None
    # Rows of one subject share a label here.
    groups: Ints | None = None
    # Set only where a model is to be judged on later rows.
    time: Floats | None = None
    truth: Truth | None = None
    # How much each row counts, in training and in scores. All are above 0.
    weights: Floats | None = None
    # The column whose first feature is each row's time in days, and those that tell series apart.
    time_column: str | None = None
    series_columns: tuple[str, ...] = ()

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def n_rows(self) -> int:
        return len(self.y)

    @property
    def columns(self) -> tuple[str, ...]:
        """The user's columns that the features came from."""
        return tuple(self.positions)

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """The positions in the matrix that each of the user's columns fills."""
        positions: dict[str, list[int]] = {}
        for position, feature in enumerate(self.features):
            positions.setdefault(feature.column, []).append(position)
        return positions

    @property
    def split(self) -> Split:
        """The kind of split that gives the honest score."""
        if self.groups is not None:
            return "groups"
        return "rows" if self.time is None else "time"

    @property
    def is_dated(self) -> bool:
        """Whether it is a number to be predicted for later rows, whose time is a feature."""
        return self.classes is None and self.split == "time" and self.time_column in self.positions

    @cached_property
    def key(self) -> str:
        """A digest of the whole content, for caches."""
        described = (
            self.name,
            self.features,
            self.target,
            self.classes,
            self.truth,
            self.time_column,
            self.series_columns,
        )
        digest = hashlib.sha256(repr(described).encode())
        for values in (self.X, self.y, self.copies, self.groups, self.time, self.weights):
            digest.update(b"|" if values is None else np.ascontiguousarray(values).data)
        return digest.hexdigest()

    def weights_of(self, rows: Ints | slice = slice(None)) -> Floats:
        """Ones where the rows have no weights."""
        return np.ones(len(self.y[rows])) if self.weights is None else self.weights[rows]

    def take(self, rows: Ints | slice) -> "Dataset":
        by_row = {name: getattr(self, name) for name in ("X", "y", "weights", *STRUCTURE)}
        return replace(self, **{name: x[rows] for name, x in by_row.items() if x is not None})

    def thinned(self, max_rows: int, max_cells: int | None = None) -> "Dataset":
        """At most this many rows, picked at random but always the same, in their order."""
        if max_cells:
            max_rows = max(min(max_rows, max_cells // len(self.features)), FEWEST_THINNED_ROWS)
        if self.n_rows <= max_rows:
            return self
        return self.take(at_most(np.arange(self.n_rows), max_rows))

    def select(self, positions: Sequence[int]) -> "Dataset":
        """The same rows and splits with only these features."""
        kept = list(positions)
        if kept == list(range(len(self.features))):
            return self
        features = tuple(self.features[position] for position in kept)
        columns = {feature.column for feature in features}
        return replace(
            self,
            X=self.X.take(kept, axis=1),
            features=features,
            truth=None,
            time_column=self.time_column if self.time_column in columns else None,
            series_columns=tuple(name for name in self.series_columns if name in columns),
        )


def fresh_rows(data: Dataset, n_rows: int, stream: int = 0) -> Dataset | None:
    """New rows from the process behind generated data; other ones for each `stream`."""
    if data.truth is None:
        return None
    X, y = data.truth.sample(n_rows, FRESH_SEED + stream)
    return replace(data, X=X, y=y)


def is_level(codes: Floats) -> Bools:
    """Whether each of a category's codes is neither a gap nor a label that training never saw."""
    return (codes >= 0) & (codes == np.floor(codes))


def numeric_features(names: Sequence[str]) -> tuple[Feature, ...]:
    return tuple(Feature(name, name) for name in names)


def bag_groups(data: Dataset) -> Ints | None:
    """What a bag draws whole: subjects, stretches of time, or copies. None means single rows."""
    if data.groups is not None:
        return data.groups
    if data.time is not None:
        moments = _dense(data.time)
        return moments * TIME_BLOCKS // (moments.max() + 1)
    return data.copies


def units(data: Dataset, split: Split) -> Ints:
    """A label from 0 for each row; rows that share one stay on one side of the split."""
    labels = {"rows": data.copies, "groups": data.groups, "time": data.time}[split]
    unit_of = np.arange(data.n_rows) if labels is None else _dense(labels)
    if unit_of.max() == 0:
        unit = {"rows": "distinct row", "groups": "group", "time": "date"}[split]
        raise InputError(f"There is only one {unit}, so nothing can be held out to test on.")
    return unit_of


def _dense(labels: np.ndarray) -> Ints:
    if labels.dtype.kind == "f":
        # Nothing shows that a row without a date is a later one, so it joins the earliest.
        labels = np.nan_to_num(labels, nan=np.fmin.reduce(labels))
    return np.unique(labels, return_inverse=True)[1]


def bag_units(data: Dataset) -> Ints:
    """`bag_groups` as a label from 0 for each row."""
    groups = bag_groups(data)
    return np.arange(data.n_rows) if groups is None else _dense(groups)
