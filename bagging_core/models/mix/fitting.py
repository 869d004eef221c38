"""One fit gives the mix and its score, since the bags are the folds' training rows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.cluster import current_client
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Deferred, Progress, part, run_batches, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.engine.sampling.streams import member_seeds
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation, FoldResult
from bagging_core.evaluation.folds import Fold, count_repeats, folds, validation_folds
from bagging_core.evaluation.losses import favoured_class, mean_error
from bagging_core.models.mix.components import Boosted, Component, RandomForest, fit_component
from bagging_core.models.mix.effort import PASSES, Effort, choose_components
from bagging_core.models.mix.fold import Bag, Shape, prepare_bag
from bagging_core.models.mix.inputs import log_shift
from bagging_core.models.mix.model import BagModel, Mix, Part, Vote, row_blocks
from bagging_core.models.mix.vote import fit_vote


@dataclass(frozen=True, eq=False)
class Layout:
    # For each bag: its rows and those out of bag, and its advisers.
    folds: list[Fold]
    advisers: list[list[int]]
    # The bags that are scored, which also set the final vote, and those that predict new rows.
    scored: range
    final: range


def lay_out(data: Dataset, dealt: Sequence[Fold], n_passes: int) -> Layout:
    """`dealt` are whole passes over the rows, of which at most `n_passes` are used."""
    if data.split == "time":
        # One more bag advises the first fold, and a last one has every row.
        first, last = dealt[0][0], len(dealt) + 1
        train, test = any_folds(data.take(first))[-1]
        every = [(first[train], first[test]), *dealt, (np.arange(data.n_rows), first[:0])]
        advisers = [[0], [0], *(list(range(1, bag)) for bag in range(2, last + 1))]
        return Layout(every, advisers, range(1, last), range(last, last + 1))
    size = len(dealt) // count_repeats(dealt)
    bags = range(min(len(dealt), n_passes * size))
    advisers = [[k for k in bags if k // size == bag // size and k != bag] or [bag] for bag in bags]
    return Layout(list(dealt[: len(bags)]), advisers, bags, bags)


def any_folds(data: Dataset) -> list[Fold]:
    """For choosing, not for scoring: even one date, one subject or one row gives folds."""
    if data.n_rows == 1:
        return [(np.arange(1), np.arange(1))] * 2
    try:
        return validation_folds(data)
    except InputError:
        return folds(replace(data, copies=None), "rows")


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


@dataclass(frozen=True, eq=False)
class KindResult:
    name: str
    # Its first member in each fold, and the weighted mean of all its members there.
    alone: CrossValidation
    bagged: CrossValidation
    # Its say in the model that predicts new rows.
    weight: float


@dataclass(frozen=True, eq=False)
class MixValidation:
    # In the first pass, each fold's `inspected` is the `Mix` that gave its outputs.
    validation: CrossValidation
    kinds: tuple[KindResult, ...]
    model: Deferred[Mix]


def validate_mix(
    data: Dataset,
    progress: Progress = silent,
    *,
    effort: Effort = "normal",
    seed: int = 0,
    trees: CrossValidation | None = None,
) -> MixValidation:
    """`trees` is a validation of the same data, whose folds then need not be dealt again."""
    dealt = trees.folds if trees else validation_folds(data)
    fitted = fit_bags(data, dealt, effort, seed, part(progress, 0, 0.97))
    layout, mix = fitted.layout, fitted.mix()
    places = {
        name: np.flatnonzero(np.array(fitted.kinds) == name).tolist() for name in fitted.kinds
    }
    first_pass = layout.scored[: len(dealt) // count_repeats(dealt)]
    results, alone, bagged = [], defaultdict(list), defaultdict(list)
    for own, _ in steps(layout.scored, part(progress, 0.97, 1)):
        y, found = data.y[layout.folds[own][1]], fitted.out_of_bag[own]
        vote = fitted.vote(layout.advisers[own])
        model = Mix.of([fitted.models[own]], fitted.kinds, vote) if own in first_pass else None
        results.append(
            _result(vote.calibrated(vote.mean(enumerate(found.outputs))), y, data, model)
        )
        for name, (first, *others) in places.items():
            one, every = found.firsts[first], found.outputs[first]
            if others or vote.factors[first] != 1:
                every = vote.mean((k, found.outputs[k]) for k in (first, *others)).astype(one.dtype)
            if vote.factors[first] != 1:
                one = one * vote.factors[first]
            alone[name].append(_result(one, y, data))
            bagged[name].append(_result(every, y, data))
    scored = [layout.folds[own] for own in layout.scored]
    kinds = tuple(
        KindResult(
            name,
            CrossValidation(data, scored, alone[name]),
            CrossValidation(data, scored, bagged[name]),
            mix.weights.get(name, 0.0),
        )
        for name in places
    )
    return MixValidation(CrossValidation(data, scored, results), kinds, Deferred(lambda _: mix))


def _result(outputs: Floats, y: Floats, data: Dataset, model: Mix | None = None) -> FoldResult:
    return FoldResult(
        np.array([mean_error(outputs, y, data.task, favoured_class(data))]),
        outputs,
        inspected=model,
    )
