"""The smoothers as components of the mix, for a number that is judged on later rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.learners.boosting.binning import MAX_BINS, BinnedTable, bin_table
from bagging_core.engine.learners.boosting.booster import Booster
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules
from bagging_core.models.mix.components import Component, Stage
from bagging_core.models.mix.effort import LENGTHS, Effort
from bagging_core.models.mix.fold import PreparedFold
from bagging_core.models.mix.inputs import View
from bagging_core.models.series.fitting import History, fit_smoothers
from bagging_core.models.series.grid import calendar_parts
from bagging_core.models.series.members import tree_inputs

BAGGED_SMOOTHERS, BAGGED_POWER = "Bagged smoothers", 0.3
# A bagged smoother's most members, and their cells in all.
MEMBERS, LEAST_MEMBERS, BAGGED_CELLS = 10, 5, 15_000
# The last boosting's most rounds, and its work in cells. The earlier ones have a fifth.
ROUNDS, BOOSTING_CELLS, LEAST_ROUNDS = 200, 60_000_000, 25
# With more rows than this for each series and step, they are records rather than a series.
ROWS_PER_CELL = 1.2
NEAR_EVENNESS = 0.04
RULES = Rules(12, 0.1, 0.6, 1.0, 0.6, MAX_BINS, 3.0, 3.0)


@dataclass(frozen=True, kw_only=True)
class Smoothed(Component):
    # It has tested its trend on its own past, so the vote need not fear it.
    kind, extrapolates = "Smoothers", False
    view: View = "dated"
    power: float
    n_members: int = 1
    leads_at_first: bool = False

    def scale(self, fold: PreparedFold) -> None:
        return None

    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        assert fold.dated
        members = fit_smoothers(
            History.of(fold.dated),
            self.power,
            n_members=self.n_members,
            seed=fold.seed + place,
            is_for_mean=fold.metric == "rmse",
        )
        yield Stage(np.zeros(1), lambda _: members)


@dataclass(frozen=True, kw_only=True)
class BaggedSmoothed(Smoothed):
    kind, cost = BAGGED_SMOOTHERS, 3


@dataclass(frozen=True, kw_only=True)
class SmoothedAndBoosted(Smoothed):
    kind, cost = "Smoothers with boosted trees", 3
    # Of the level that the trees see taken out, in horizons.
    width: float
    n_rounds: int

    def train(self, fold: PreparedFold, place: int) -> Iterator[Stage]:
        assert fold.dated
        data, history = fold.dated, History.of(fold.dated)
        columns = np.flatnonzero(np.isin(fold.encoding.sources, _other_features(data)))
        others = fold.tables["encoded"].take(np.arange(data.n_rows)).select(columns)
        own = bin_table(tree_inputs(history.grid, data.X, history.series))
        table = BinnedTable(*map(np.concatenate, zip(others, own, strict=True)))
        seed = fold.bags(place).learner_seeds(range(1))[0]

        def boost(residuals: Floats, is_last: bool) -> tuple[BoostedTrees, Floats]:
            n_rounds = self.n_rounds if is_last else max(self.n_rounds // 5, LEAST_ROUNDS // 2)
            rate = min(0.4, max(RULES.learning_rate, 6 / n_rounds))
            rules = RULES._replace(learning_rate=rate, is_unsquared=fold.metric == "mae")
            start = Booster.start(table, residuals, data.n_rows, 0, rules, seed, history.weights)
            booster, trees = start.advance(n_rounds)
            outputs = booster.base + booster.unit * booster.state[:, 0]
            return BoostedTrees.of([(booster.base, trees)], 0), outputs

        members = fit_smoothers(
            history, self.power, boost=boost, width=self.width, is_for_mean=fold.metric == "rmse"
        )
        members = replace(members, columns=len(data.features) + columns)
        yield Stage(np.zeros(1), lambda _: members)


def _other_features(data: Dataset) -> Ints:
    """All but the time and its parts, also where those are columns of their own."""
    own = data.positions[data.time_column or ""]
    parts = calendar_parts(np.nan_to_num(data.X[:, own[0]])).values()
    is_time = [any(np.array_equal(column, x) for x in parts) for column in data.X.T]
    return np.setdiff1d(np.flatnonzero(np.logical_not(is_time)), own)


def series_components(data: Dataset, effort: Effort) -> list[Component]:
    """None unless the data set is dated."""
    if not data.is_dated:
        return []
    history, length = History.of(data), LENGTHS[effort]
    cells = data.n_rows * (len(data.features) + 16)
    n_rounds = int(length * np.clip(BOOSTING_CELLS // cells, LEAST_ROUNDS, ROUNDS))
    n_members = int(length * min(MEMBERS, BAGGED_CELLS // history.counts.size))
    components = [
        BaggedSmoothed(power=BAGGED_POWER, n_members=n_members)
        if n_members >= LEAST_MEMBERS
        else Smoothed(power=BAGGED_POWER),
        SmoothedAndBoosted(power=0, width=1.2, n_rounds=n_rounds),
    ]
    if effort != "quick":
        components += [
            Smoothed(power=0),
            Smoothed(power=1),
            SmoothedAndBoosted(power=0.7, width=0.5, n_rounds=n_rounds),
        ]
    is_series = np.count_nonzero(history.weights) <= ROWS_PER_CELL * np.count_nonzero(
        history.counts
    )
    return [replace(component, leads_at_first=bool(is_series)) for component in components]


def near_weights(weights: Floats, components: Sequence[Component]) -> Floats | None:
    """Only smoothers know where a series stands now, which matters most for its next steps."""
    leads = np.array([isinstance(x, Smoothed) and x.leads_at_first for x in components])
    near = leads * (weights + NEAR_EVENNESS)
    return near / near.sum() if leads.any() else None
