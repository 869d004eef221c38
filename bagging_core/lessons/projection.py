"""A data set arranged for a picture: split, and cut down to two features."""

from dataclasses import dataclass

from bagging_core.datasets.dataset import Dataset, fresh_rows
from bagging_core.evaluation.holdout import live_split
from bagging_core.models.plane import Plane, plane_of

FRESH_ROWS = 4_000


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


def project(data: Dataset, features: tuple[int, ...]) -> Projection:
    shown = data.select(features)
    fresh = fresh_rows(data, FRESH_ROWS)
    return Projection(*live_split(shown), fresh and fresh.select(features), plane_of(shown))
