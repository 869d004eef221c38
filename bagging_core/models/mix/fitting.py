"""One fit gives the mix and its score, since the bags are the folds' training rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.cluster import current_client
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, part, run_batches
from bagging_core.engine.sampling import at_most
from bagging_core.engine.sampling.streams import member_seeds
from bagging_core.evaluation.folds import Fold
from bagging_core.models.mix.bag import Bag, Shape, prepare_bag
from bagging_core.models.mix.effort import PASSES, Effort, choose_components
from bagging_core.models.mix.layout import Layout, lay_out
from bagging_core.models.mix.mix import BagModel, Mix, Part, row_blocks
from bagging_core.models.mix.stopping import Component, fit_component
from bagging_core.models.mix.target import log_shift
from bagging_core.models.mix.trees import Boosted, RandomForest
from bagging_core.models.mix.vote import Vote, fit_vote

# Up to this many cells, a component's whole fit is short enough to be one batch.
SMALL_CELLS = 20_000
# Out-of-bag rows × classes from each bag that set the vote, and from all above which it is float32.
VOTE_CELLS, DOUBLE_CELLS = 100_000, 2_000_000
# By time, after one period: the further loss feared of a model that extrapolates, as a multiple.
EXTRAPOLATION_RISK = 1


@dataclass(frozen=True, eq=False)
class OutOfBag:
    # Of each component, and of one member of it.
    outputs: list[Floats]
    firsts: list[Floats]


@dataclass(frozen=True, eq=False)
class FittedBags:
    data: Dataset
    layout: Layout
    kinds: list[str]
    models: list[BagModel]
    out_of_bag: list[OutOfBag]

    def vote(self, advisers: Sequence[int]) -> Vote:
        data, outputs, y, emphasis = self.data, [], [], []
        for own in advisers:
            train, test = self.layout.folds[own]
            rows = at_most(
                np.arange(len(test)), VOTE_CELLS // self.out_of_bag[own].outputs[0].shape[1]
            )
            outputs.append([output[rows] for output in self.out_of_bag[own].outputs])
            y.append(data.y[test[rows]])
            # By time, the later bags have more rows, and are more like the model that predicts.
            emphasis.append(np.full(len(rows), len(train) / data.n_rows))
        scales = [part.scale for part in self.models[0].parts]
        is_logged = np.array([bool(scale and scale.shift is not None) for scale in scales])
        stacked = [np.vstack(own) for own in zip(*outputs, strict=True)]
        # Trees stay within what they have seen. A few periods say little about those that do not.
        extrapolates = ~np.isin(self.kinds, [Boosted.kind, RandomForest.kind])
        risks = extrapolates * EXTRAPOLATION_RISK / len(advisers) ** 2
        by_time = risks if data.split == "time" else None
        return fit_vote(stacked, np.concatenate(y), is_logged, np.concatenate(emphasis), by_time)

    def mix(self) -> Mix:
        final = [self.models[own] for own in self.layout.final]
        return Mix.of(final, self.kinds, self.vote(self.layout.scored))


def fit_bags(
    data: Dataset, dealt: Sequence[Fold], effort: Effort, seed: int, progress: Progress
) -> FittedBags:
    shape = Shape.of(data)
    components, layout = choose_components(shape, effort), lay_out(data, dealt, PASSES[effort])
    seeds = (member_seeds(seed, 0, 0, len(layout.folds)) >> np.uint64(2)).tolist()
    jobs = list(zip(layout.folds, seeds, strict=True))
    bags = run_batches(
        partial(prepare_bag, data, shape, log_shift(data)),
        jobs,
        progress=part(progress, 0, 0.08),
        shares_memory=True,
    )
    models = _fit_models(bags, layout, components, part(progress, 0.08, 0.88))
    del bags
    out_of_bag = _predict_out_of_bag(data, layout, models, part(progress, 0.88, 1))
    return FittedBags(data, layout, [one.kind for one in components], models, out_of_bag)


def _fit_models(
    bags: list[Bag], layout: Layout, components: list[Component], progress: Progress
) -> list[BagModel]:
    fit, jobs = partial(fit_component, bags, layout.advisers), list(enumerate(components))
    cells = bags[-1].tables["encoded"].bins.size * max(1, bags[0].n_classes // 4)
    if current_client.get() or cells <= SMALL_CELLS:
        fitted = run_batches(fit, jobs, progress=progress)
    else:
        costs = np.cumsum([0, *(component.cost for component in components)])
        ends = (costs / costs[-1]).tolist()
        fitted = [fit(job, part(progress, *ends[job[0] : job[0] + 2])) for job in jobs]
    return [
        BagModel(
            bag.encoding,
            bag.inputs,
            tuple(
                Part(members, component.view, bag.scales and bag.scales[component.logarithm])
                for members, component in zip(own, components, strict=True)
            ),
        )
        for bag, *own in zip(bags, *fitted, strict=True)
    ]


def _predict_out_of_bag(
    data: Dataset, layout: Layout, models: list[BagModel], progress: Progress
) -> list[OutOfBag]:
    width = models[0].parts[0].members.width
    kind = np.float32 if width > 2 and data.n_rows * width > DOUBLE_CELLS else np.float64
    found, jobs = [], []
    for own, ((_, test), model) in enumerate(zip(layout.folds, models, strict=True)):
        outputs = [np.empty((len(test), width), kind) for _ in model.parts]
        sizes = [part.members.n_members for part in model.parts]
        firsts = [np.empty_like(o) if n > 1 else o for o, n in zip(outputs, sizes, strict=True)]
        found.append(OutOfBag(outputs, firsts))
        jobs += [(own, rows) for rows in row_blocks(len(test), len(data.features) + width)]

    def predict(job: tuple[int, range]) -> None:
        own, rows = job[0], slice(job[1].start, job[1].stop)
        views = models[own].views(data.X[layout.folds[own][1][rows]])
        for one, whole, first in zip(
            models[own].parts, found[own].outputs, found[own].firsts, strict=True
        ):
            whole[rows] = one.outputs(views[one.view])
            if first is not whole:
                first[rows] = one.outputs(views[one.view], 1)

    run_batches(predict, jobs, progress=progress, shares_memory=True)
    return found
