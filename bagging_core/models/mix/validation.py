"""The mix's held-out results, and those of each kind of learner in it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Deferred, Progress, part, silent, steps
from bagging_core.evaluation.cross_validation import CrossValidation, FoldResult
from bagging_core.evaluation.folds import count_repeats, validation_folds
from bagging_core.evaluation.losses import favoured_class, mean_error
from bagging_core.models.mix.effort import Effort
from bagging_core.models.mix.fitting import fit_bags
from bagging_core.models.mix.mix import Mix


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
