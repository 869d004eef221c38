"""A data set arranged for a picture: split, cut down to two features, and edited."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from bagging_core.datasets.dataset import Dataset, fresh_rows
from bagging_core.evaluation.folds import holdout
from bagging_core.evaluation.losses import mean_error
from bagging_core.lessons.playground.edits import Edit, apply_edits
from bagging_core.modelling.model import fit_model
from bagging_core.modelling.plane import Plane, plane_of
from bagging_core.modelling.recipe import Recipe

# Live pages work on this many rows of a larger table, and say so.
MAX_ROWS = 20_000
FRESH_ROWS = 4_000
_SCREENING = Recipe(members=12, min_leaf=3)
_SCREENED_ROWS, _SCREENED_FEATURES, _FINALISTS = 400, 40, 5


@dataclass(frozen=True, eq=False)
class Projection:
    training: Dataset
    test: Dataset
    # A large new sample, where the data is generated.
    fresh: Dataset | None
    plane: Plane

    @property
    def key(self) -> tuple[str, str]:
        return self.training.key, self.test.key

    def edited(self, edits: tuple[Edit, ...]) -> "Projection":
        return replace(self, training=apply_edits(self.training, self.plane, edits))


def split_rows(data: Dataset) -> tuple[Dataset, Dataset]:
    """The training and test rows of the live pages."""
    training, test = holdout(data)
    share = min(1, MAX_ROWS / data.n_rows)
    return tuple(
        data.take(rows).thinned(max(1, round(share * len(rows)))) for rows in (training, test)
    )  # type: ignore[return-value]


def project(data: Dataset, features: tuple[int, ...]) -> Projection:
    shown = data.select(features)
    fresh = fresh_rows(data, FRESH_ROWS)
    return Projection(*split_rows(shown), fresh and fresh.select(features), plane_of(shown))


def telling_features(data: Dataset) -> tuple[int, ...]:
    """Two features that predict the target well together, judged on training rows alone."""
    if len(data.features) <= 2:
        return tuple(range(len(data.features)))
    sample = data.take(holdout(data)[0]).thinned(_SCREENED_ROWS)

    def error(features: tuple[int, ...]) -> float:
        model = fit_model(_SCREENING, sample.select(features))
        outputs = next(model.training_stages([_SCREENING.members]))
        return mean_error(outputs, sample.y, sample.task)

    # Numbers make a better picture than categories do.
    numbers = [place for place, feature in enumerate(data.features) if feature.levels is None]
    places = numbers if len(numbers) >= 2 else list(range(len(data.features)))
    places = _most_related(sample, places)
    finalists = sorted(places, key=lambda place: error((place,)))[:_FINALISTS]
    return min(combinations(finalists, 2), key=error)


def _most_related(sample: Dataset, places: list[int]) -> list[int]:
    """A short list of a wide table's features, by their correlation with the target or a class."""
    X = np.ma.masked_invalid(sample.X[:, places])
    standard = ((X - X.mean(axis=0)) / X.std(axis=0)).filled(0)
    targets = sample.y[:, None] if sample.classes is None else np.eye(len(sample.classes))[sample.y]
    related = ((standard.T @ (targets - targets.mean(axis=0))) ** 2).sum(axis=1)
    return [places[place] for place in np.argsort(-related, kind="stable")[:_SCREENED_FEATURES]]
