"""One fit gives the mix and its score, since its bags are the folds' training rows.

Whatever is chosen for a fold is chosen by its tuning folds: others, whose test rows are not its
own and, by time, come before them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.cluster import current_client
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Deferred, Progress, part, run_batches, silent
from bagging_core.engine.sampling import at_most
from bagging_core.engine.sampling.streams import member_seeds
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import Fold, count_repeats, folds, tuning_folds, validation_folds
from bagging_core.evaluation.losses import Metric, resolve_metric
from bagging_core.models.mix.components import Component, fit_component
from bagging_core.models.mix.effort import PASSES, WHOLE_BAGS, Effort, choose_components
from bagging_core.models.mix.fold import PreparedFold, Shape, prepare_fold
from bagging_core.models.mix.inputs import log_shift
from bagging_core.models.mix.model import BagModel, Mix, Part, Vote, row_blocks
from bagging_core.models.mix.smoothers import near_weights, series_components
from bagging_core.models.mix.vote import fit_vote
from bagging_core.models.protocol import KindResult, Validated

# Up to this many cells, a component's whole fit is short enough to be one batch.
SMALL_CELLS = 20_000
# Out-of-bag rows × classes: of each fold, those that set the vote; of all, the most in float64.
VOTE_CELLS, DOUBLE_CELLS = 100_000, 2_000_000
# By time, after one period: the further loss feared of a model that extrapolates, as a multiple.
EXTRAPOLATION_RISK = 1


@dataclass(frozen=True, eq=False)
class Layout:
    folds: list[Fold]
    tuning: list[list[int]]
    # The folds that are scored, which also set the final vote, and those that predict new rows.
    scored: range
    final: range


def lay_out(data: Dataset, dealt: Sequence[Fold], n_passes: int, n_whole: int = 0) -> Layout:
    """`dealt` are whole passes over the rows, of which at most `n_passes` are used."""
    if data.split == "time":
        # One more fold tunes the first, and a last one trains on every row.
        first, last = dealt[0][0], len(dealt) + 1
        train, test = any_folds(data.take(first))[-1]
        every = [(first[train], first[test]), *dealt, (np.arange(data.n_rows), first[:0])]
        tuning = [[0], [0], *(list(range(1, fold)) for fold in range(2, last + 1))]
        return Layout(every, tuning, range(1, last), range(last, last + 1))
    used = list(dealt[: n_passes * len(dealt) // count_repeats(dealt)])
    tuning = [others or [own] for own, others in enumerate(tuning_folds(used, data.split))]
    scored, whole = range(len(used)), [(np.arange(data.n_rows), np.arange(0))] * n_whole
    tuning += [list(scored)] * n_whole
    return Layout(used + whole, tuning, scored, range(len(tuning)))


def any_folds(data: Dataset) -> list[Fold]:
    """For choosing, not for scoring: even one date, one subject or one row gives folds."""
    if data.n_rows == 1:
        return [(np.arange(1), np.arange(1))] * 2
    try:
        return validation_folds(data)
    except InputError:
        return folds(replace(data, copies=None), "rows")


@dataclass(frozen=True, eq=False)
class OutOfBag:
    # Of each component, and of one member of it.
    outputs: list[Floats]
    firsts: list[Floats]


@dataclass(frozen=True, eq=False)
class FittedFolds:
    data: Dataset
    metric: Metric
    layout: Layout
    components: list[Component]
    models: list[BagModel]
    out_of_bag: list[OutOfBag]

    @property
    def kinds(self) -> list[str]:
        return [component.kind for component in self.components]

    def vote(self, tuning: Sequence[int]) -> Vote:
        data, outputs, y, emphasis = self.data, [], [], []
        for own in tuning:
            (train, test), found = self.layout.folds[own], self.out_of_bag[own].outputs
            rows = at_most(np.arange(len(test)), VOTE_CELLS // found[0].shape[1])
            outputs.append([output[rows] for output in found])
            y.append(data.y[test[rows]])
            # By time, the later folds have more rows, and are more like the model that predicts.
            emphasis.append(data.weights_of(test[rows]) * len(train) / data.n_rows)
        scales = [part.scale for part in self.models[0].parts]
        is_logged = np.array([bool(scale and scale.shift is not None) for scale in scales])
        stacked = [np.vstack(own) for own in zip(*outputs, strict=True)]
        # A few periods say little about a model that goes beyond what it has seen.
        extrapolates = np.array([component.extrapolates for component in self.components])
        risks = extrapolates * EXTRAPOLATION_RISK / len(tuning) ** 2
        by_time = risks if data.split == "time" else None
        vote = fit_vote(
            stacked, np.concatenate(y), is_logged, np.concatenate(emphasis), self.metric, by_time
        )
        return replace(vote, near=near_weights(vote.weights, self.components))

    def mix(self) -> Mix:
        final = [self.models[own] for own in self.layout.final]
        return Mix.of(final, self.kinds, self.vote(self.layout.scored))

    def validated(self, with_kinds: bool = True) -> Validated:
        """In the first pass over the rows, each fold's `inspected` is the mix that it tested."""
        layout, mix = self.layout, self.mix()
        tested = [layout.folds[own] for own in layout.scored]
        votes = {own: self.vote(layout.tuning[own]) for own in layout.scored}
        scores = partial(CrossValidation.of_outputs, self.data, tested)
        outputs = [
            vote.calibrated(vote.mean(enumerate(self.out_of_bag[own].outputs), self._nearness(own)))
            for own, vote in votes.items()
        ]
        first_pass = layout.scored[: len(tested) // count_repeats(tested)]
        models = [Mix.of([self.models[own]], self.kinds, votes[own]) for own in first_pass]
        kinds = []
        for name in dict.fromkeys(self.kinds) if with_kinds else ():
            alone, bagged = zip(*(self._of_kind(name, *x) for x in votes.items()), strict=True)
            kinds.append(
                KindResult(name, scores(alone), scores(bagged), mix.weights.get(name, 0.0))
            )
        return Validated(scores(outputs, models), Deferred(lambda _: mix), tuple(kinds))

    def _nearness(self, fold: int) -> Floats | float:
        if not self.data.is_dated:
            return 0.0
        return self.models[fold].nearness(self.data.X[self.layout.folds[fold][1]])

    def _of_kind(self, name: str, fold: int, vote: Vote) -> tuple[Floats, Floats]:
        """The outputs of its first member, and of all. They are copied only where they change."""
        first, *others = (place for place, kind in enumerate(self.kinds) if kind == name)
        found = self.out_of_bag[fold]
        one, every = found.firsts[first], found.outputs[first]
        if others or vote.factors[first] != 1:
            every = vote.mean((k, found.outputs[k]) for k in (first, *others)).astype(one.dtype)
        return one if vote.factors[first] == 1 else one * vote.factors[first], every


def fit_folds(
    data: Dataset,
    progress: Progress = silent,
    *,
    effort: Effort = "normal",
    metric: Metric | None = None,
    seed: int = 0,
    dealt: Sequence[Fold] = (),
) -> FittedFolds:
    """`dealt` are the folds, where those are already known."""
    shape, metric = Shape.of(data), resolve_metric(metric, data.task)
    components = choose_components(shape, effort) + series_components(data, effort)
    layout = lay_out(data, dealt or any_folds(data), PASSES[effort], WHOLE_BAGS[effort])
    seeds = (member_seeds(seed, 0, 0, len(layout.folds)) >> np.uint64(2)).tolist()
    prepared = run_batches(
        partial(prepare_fold, data, shape, metric, log_shift(data)),
        list(zip(layout.folds, seeds, strict=True)),
        progress=part(progress, 0, 0.08),
        shares_memory=True,
    )
    models = _fit_models(prepared, layout, components, part(progress, 0.08, 0.9))
    del prepared
    out_of_bag = _predict_out_of_bag(data, layout, models, part(progress, 0.9, 1))
    return FittedFolds(data, metric, layout, components, models, out_of_bag)


def validate_mix(data: Dataset, progress: Progress = silent, **settings: Any) -> Validated:
    """On the folds of every page. `settings` are those of `fit_folds`."""
    settings["dealt"] = settings.get("dealt") or validation_folds(data)
    return fit_folds(data, progress, **settings).validated()


def _fit_models(
    prepared: list[PreparedFold], layout: Layout, components: list[Component], progress: Progress
) -> list[BagModel]:
    fit, jobs = partial(fit_component, prepared, layout.tuning), list(enumerate(components))
    cells = prepared[-1].tables["encoded"].bins.size * max(1, prepared[0].n_classes // 4)
    if current_client.get() or cells <= SMALL_CELLS:
        fitted = run_batches(fit, jobs, progress=progress)
    else:
        costs = np.cumsum([0, *(component.cost for component in components)])
        ends = (costs / costs[-1]).tolist()
        fitted = [fit(job, part(progress, *ends[job[0] : job[0] + 2])) for job in jobs]
    return [
        BagModel(
            fold.encoding,
            fold.inputs,
            tuple(
                Part(members, component.view, component.scale(fold))
                for members, component in zip(own, components, strict=True)
            ),
            fold.lines,
        )
        for fold, *own in zip(prepared, *fitted, strict=True)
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
            whole[rows] = one.outputs(views)
            if first is not whole:
                first[rows] = one.outputs(views, 1)

    run_batches(predict, jobs, progress=progress, shares_memory=True)
    return found
