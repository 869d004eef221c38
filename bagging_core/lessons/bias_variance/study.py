"""Bias and variance of one model and of its ensemble, and how they change with a setting."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, fresh_rows
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.sampling import share_for
from bagging_core.evaluation.holdout import growing_sizes, live_split
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.bias_variance.decomposition import Decomposition, decompose
from bagging_core.lessons.rows import training_set
from bagging_core.models.model import Model, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.wording import amount

TEST_ROWS = 600
SIZES = 9
BAG_SHARES = (0.03, 0.06, 0.125, 0.25, 0.5, 1)
# A change of less than this share of the error is not worth a direction.
SLIGHT = 0.01
# Enough members to measure how much they differ from each other.
SPREAD_MEMBERS = 8


@dataclass(frozen=True, eq=False)
class Experiment:
    """Training rows to vary, and the rows at which the models are measured."""

    training: Dataset
    rows: Dataset
    # The truth at those rows or, where it is unknown, what was observed there.
    targets: Floats
    noise: float

    @property
    def key(self) -> str:
        return self.training.key

    @property
    def bias_name(self) -> str:
        return "Bias² + noise" if self.training.truth is None else "Bias²"

    @property
    def loss_name(self) -> str:
        return "Mean squared error" if self.training.classes is None else "Brier loss"


@dataclass(frozen=True, eq=False)
class Sweep:
    setting: str
    labels: list[str]
    bagged: list[Decomposition]
    # One result for each label, or just one where the setting does not touch a single model.
    single: list[Decomposition]
    # Over members: the variance that no number of them removes, and their correlation.
    floor: float | None = None
    correlation: float | None = None


def set_up(data: Dataset) -> Experiment:
    training, test = live_split(data)
    rows = fresh_rows(data, TEST_ROWS) or test.thinned(TEST_ROWS)
    if data.truth is not None:
        noise = float(data.truth.noise(rows.X).mean())
        return Experiment(training, rows, data.truth.expected(rows.X), noise)
    observed = rows.y[:, None] if data.classes is None else np.eye(len(data.classes))[rows.y]
    return Experiment(training, rows, observed, 0.0)


def by_members(
    experiment: Experiment, recipe: Recipe, rounds: int, progress: Progress = silent
) -> Sweep:
    """One fit a round gives every size, since the first k members are the ensemble of size k."""
    sizes = growing_sizes(recipe.members, SIZES)
    n_alone = min(SPREAD_MEMBERS, recipe.members)

    def outputs(fit: Callable[[Recipe], Model]) -> list[Floats]:
        model, X = fit(recipe), experiment.rows.X
        alone = [model.outputs(X, range(member, member + 1)) for member in range(n_alone)]
        return [
            fit(recipe.single()).outputs(X),
            *alone,
            np.mean(alone, axis=0),
            *model.stages(X, sizes),
        ]

    single, *results = _measure(experiment, recipe, outputs, rounds, progress)
    alone, few, bagged = results[:n_alone], results[n_alone], results[n_alone + 1 :]
    sweep = Sweep("Members", [f"{size:,}" for size in sizes], bagged, [single])
    if n_alone == 1 or recipe.voting not in ("average", "majority"):
        return sweep
    # B members have the variance floor + spread / B. Two values of B give both unknowns.
    spread = (np.mean([one.variance for one in alone]) - few.variance) / (1 - 1 / n_alone)
    floor = max(0.0, float(bagged[-1].variance - spread / recipe.members))
    return replace(sweep, floor=floor, correlation=floor / (floor + spread) if floor else 0.0)


def by_setting(
    setting: str, experiment: Experiment, recipe: Recipe, rounds: int, progress: Progress = silent
) -> Sweep:
    """`setting` is "members", "bag", "features" or "complexity"."""
    if setting == "members":
        return by_members(experiment, recipe, rounds, progress)
    name, variants = _variants(setting, recipe, experiment.training)
    bagged = list(variants.values())
    recipes = [*bagged, *dict.fromkeys(one.single() for one in bagged)]

    def outputs(fit: Callable[[Recipe], Model]) -> list[Floats]:
        return [fit(one).outputs(experiment.rows.X) for one in recipes]

    results = _measure(experiment, recipe, outputs, rounds, progress)
    return Sweep(name, list(variants), results[: len(bagged)], results[len(bagged) :])


def _variants(setting: str, recipe: Recipe, training: Dataset) -> tuple[str, dict[str, Recipe]]:
    """The setting's name, and the recipe at each of its values, by their labels."""
    if setting == "bag":
        sizes = sorted({max(1, round(share * training.n_rows)) for share in BAG_SHARES})
        return "Rows in each bag", {f"{size:,}": replace(recipe, bag_size=size) for size in sizes}
    if setting == "features":
        # Counted after categories have been spread over several columns.
        n_columns = fit_model(replace(recipe, members=1), training).ensemble.bags_.subspace or 1
        return "Features tried at each split", {
            f"{count:,}": replace(recipe, split_share=share_for(count, n_columns))
            for count in growing_sizes(n_columns, 6)
        }
    complexity = recipe.kind.complexity
    return complexity.label, {
        complexity.describe(value): replace(recipe, complexity=value) for value in complexity.values
    }


def read_pair(
    experiment: Experiment, single: Decomposition, bagged: Decomposition, members: int
) -> str:
    def change(before: float, after: float) -> str:
        start, end = amount(max(0, before)), amount(max(0, after))
        if start == end:
            return f"stays at {start}"
        if max(before, after) < SLIGHT * single.error:
            return "stays near zero"
        if abs(after - before) < SLIGHT * single.error:
            return f"hardly moves ({start} to {end})"
        return f"{'falls' if after < before else 'rises'} from {start} to {end}"

    cause = "With bagging" if members > 1 else "On one bag instead of all the rows"
    saved = single.round_errors - bagged.round_errors
    if abs(saved.mean()) <= margin_of_mean(saved) or abs(saved.mean()) < SLIGHT * single.error:
        overall = "the error shows no clear change"
    else:
        overall = f"the error {change(single.error, bagged.error)}"
    return (
        f"{cause}, the variance {change(single.variance, bagged.variance)} and the "
        f"{experiment.bias_name.lower()} {change(single.bias, bagged.bias)}, so {overall}."
    )


def read_method(experiment: Experiment, n_sets: int) -> str:
    training = experiment.training
    sentence = f"Each model was trained on {n_sets} fresh sets of {training.n_rows:,} rows."
    if training.truth is None:
        sentence = (
            f"Each model was trained on {n_sets} bootstrap samples of the {training.n_rows:,} "
            "training rows. Their truth is unknown, so bias² and noise cannot be told apart."
        )
    if training.classes is None:
        return sentence
    return (
        f"{sentence} The error here is the Brier loss: 0 for an answer that is sure and right, "
        "and 2 for one that is sure and wrong."
    )


def read_sweep(sweep: Sweep) -> str:
    if sweep.floor is not None and sweep.correlation is not None:
        return (
            f"With {sweep.labels[-1]} in the ensemble, the variance is "
            f"{amount(sweep.bagged[-1].variance)}. No number of members takes it below "
            f"{amount(sweep.floor)}, because they learn from the same table and partly err "
            f"together: their correlation is {sweep.correlation:.2f}."
        )
    best = min(sweep.bagged, key=lambda result: result.error)
    close = [
        label
        for label, result in zip(sweep.labels, sweep.bagged, strict=True)
        if result is not best
        and result.error - best.error <= margin_of_mean(result.round_errors - best.round_errors)
    ]
    sentence = (
        f"{sweep.setting}: the ensemble's error is lowest at "
        f"{sweep.labels[sweep.bagged.index(best)]}, where it is {amount(best.error)}."
    )
    return f"{sentence} Not clearly worse: {'; '.join(close)}." if close else sentence


def _measure(
    experiment: Experiment,
    recipe: Recipe,
    outputs: Callable[[Callable[[Recipe], Model]], Sequence[Floats]],
    rounds: int,
    progress: Progress,
) -> list[Decomposition]:
    """All models of a round share its training set, so that their differences are paired."""

    def outputs_in(turn: int) -> Sequence[Floats]:
        training = training_set(experiment.training, turn, recipe.seed)
        return outputs(lambda one: fit_model(replace(one, seed=one.seed + 1 + turn), training))

    holds_gil = recipe.kind.speed != "instant"
    return decompose(outputs_in, experiment.targets, rounds, experiment.noise, progress, holds_gil)
