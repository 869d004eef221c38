"""The ensemble refitted on its two most important columns, so that it can be drawn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bagging_core.analysis.evidence import Evidence
from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.jobs import Progress, part, silent
from bagging_core.modelling.maps import map_of
from bagging_core.modelling.plane import Plane, plane_of

MAX_ROWS = 10_000


@dataclass(frozen=True, eq=False)
class Boundary:
    data: Dataset
    plane: Plane
    outputs: Floats


def boundary(analysis: Evidence, ranked: Iterable[str], progress: Progress = silent) -> Boundary:
    features = analysis.data.positions
    positions = [features[name][0] for name in list(ranked)[:2]]
    data = analysis.data.select(positions).thinned(MAX_ROWS)
    plan = analysis.plan
    plan = replace(plan, recipe=replace(plan.recipe, feature_share=1.0))
    model, plane = plan.fit(data, part(progress, 0, 0.5)), plane_of(data)
    return Boundary(data, plane, map_of(model, plane, progress=part(progress, 0.5, 1)))
