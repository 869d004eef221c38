"""Smoothers in a model file."""

from typing import Annotated

import numpy as np
from pydantic import Field

from bagging_core.arrays import Floats, Ints
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.models.series.grid import FARTHEST_DAY, MAX_STEPS, STEPS, Grid
from bagging_core.models.series.members import PowerScale, Season, Smoothers, tree_inputs
from bagging_core.predictor.saved.entry import (
    SMALLEST,
    Entry,
    Known,
    Many,
    floats,
    ints,
    part,
    require,
    settles,
    stored_by,
)
from bagging_core.predictor.saved.members import BoostedEntry

MODERATE = 1e30


class GridEntry(Entry):
    time: int = Field(ge=0)
    key_features: Annotated[Ints, ints("key_features?", below="features")]
    keys: Annotated[Floats, floats("known_series", "key_features?")]
    end: float = Field(ge=-FARTHEST_DAY, le=FARTHEST_DAY)
    step: float = Field(ge=STEPS["second"] / 2, le=2 * FARTHEST_DAY)
    n_steps: int = Field(alias="steps", ge=1, le=MAX_STEPS)

    def build(self, known: Known) -> Grid:
        require(self.time < known["features"], "time", fault="is out of range")
        require(len(self.keys) == 1 or len(self.key_features), "keys")
        return Grid(**vars(self))


class PowerScaleEntry(Entry):
    holds = PowerScale

    power: float = Field(ge=0, le=1)
    sizes: Annotated[Floats, floats("series", low=SMALLEST)]
    shifts: Annotated[Floats, floats("series", low=-MODERATE, high=MODERATE)]
    stops_at_zero: bool


class SeasonEntry(Entry):
    holds = Season

    period: float = Field(ge=2, le=MAX_STEPS)
    profiles: Annotated[
        Floats, floats("smoothers", "series", "slots", low=-MODERATE, high=MODERATE)
    ]


def _read_trees(entries: object, known: Known) -> BoostedTrees:
    grid = known["grid"]
    n_own = tree_inputs(grid, np.zeros((1, known["features"])), np.zeros(1, np.intp)).shape[1]
    return BoostedEntry.read(entries, known | {"inputs": known["read?"] + n_own, "members": 1})


class SmoothersEntry(Entry):
    kind, holds = "smoothers", Smoothers

    grid: Annotated[
        Grid, part(GridEntry), settles(grid=lambda x, _: x, series=lambda x, _: len(x.keys) + 1)
    ]
    scale: Annotated[PowerScale, part(PowerScaleEntry)]
    knots: Annotated[Floats, floats("knots", low=-MODERATE, high=MODERATE)]
    levels: Annotated[Floats, floats("smoothers", "series", "knots", low=-MODERATE, high=MODERATE)]
    seasons: Many[Annotated[Season, part(SeasonEntry)]] = Field(max_length=3)
    factors: Annotated[Floats, floats("series", low=0, high=MODERATE)]
    columns: Annotated[Ints, ints("read?", below="inputs")]
    trees: Annotated[BoostedTrees, stored_by(_read_trees, BoostedEntry.write)] | None

    def build(self, known: Known) -> Smoothers:
        require(known["classes"] == 0, "kind")
        require(len(self.knots) > 1 and (np.diff(self.knots) > 0).all(), "knots")
        require(len(np.unique(self.columns)) == len(self.columns), "columns")
        return Smoothers(**dict(self))
