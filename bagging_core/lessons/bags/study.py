"""Drawing rows: a few balls and their bags' models, a bag's coverage, and two draws' covariance."""

from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.sampling import Bags
from bagging_core.engine.sampling.streams import draw, member_seeds
from bagging_core.evaluation.intervals import margin_of_mean
from bagging_core.lessons.rows import Projection
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.wording import answer_text, counted

LIMIT_SHARE = 1 - np.exp(-1)
SIMULATED_BAGS = 200
QUESTIONS = 50

SMALLEST_SACK = 12
COPIES = (1, 2, 4, 8, 16, 32, 64)


@dataclass(frozen=True, eq=False)
class Drawing:
    model: Fit
    # Bags × draws: the balls in the order of drawing. Bags × balls: how often each was drawn.
    draws: Ints
    counts: Ints
    # The test row that is voted on, each bag's answer, and the ensemble's.
    question: int
    answers: Floats
    outcome: float

    @property
    def key(self) -> object:
        return self.model.key, self.question


@dataclass(frozen=True, eq=False)
class Coverage:
    """The share of the rows that a bag holds, for several cases."""

    n_rows: Ints
    sizes: Ints
    theory: Floats
    mean: Floats
    deviation: Floats


def draw_balls(
    projection: Projection, recipe: Recipe, n_balls: int, progress: Progress = silent
) -> tuple[Drawing, Drawing]:
    """With and without replacement, both asked about one test row."""
    balls = _pick_balls(projection.training, n_balls)
    models = [fit_model(replace(recipe, replace=way), balls, progress) for way in (True, False)]
    candidates = projection.test.X[:QUESTIONS]
    # A row with a clear majority and some dissent shows best what a vote does.
    agreement = (models[0].answers(candidates) == models[0].predict(candidates)).mean(axis=0)
    has_dissent = (agreement < 1) & ~np.isnan(candidates).any(axis=1)
    question = int(np.argmax(has_dissent * (1 + agreement)))

    def drawing(model: Fit) -> Drawing:
        X = candidates[[question]]
        draws = np.array(model.ensemble.estimators_samples_)
        counts = model.ensemble.bags_.counts(range(recipe.members))
        return Drawing(model, draws, counts, question, model.answers(X)[:, 0], model.predict(X)[0])

    return drawing(models[0]), drawing(models[1])


def expected_share(n_rows: Ints | int, size: Ints | int) -> Floats:
    return np.asarray(1 - (1 - 1 / n_rows) ** size)


def coverage_by_size(n_rows: int, largest: int, seed: int) -> Coverage:
    sizes = np.unique(np.linspace(1, largest, 21).round().astype(int))
    return _coverage(np.full(len(sizes), n_rows), sizes, seed)


def coverage_by_rows(seed: int) -> Coverage:
    """Bags as large as the table, for ever larger tables."""
    n_rows = np.array([1, 2, 3, 5, 7, 10, 20, 50, 100, 200, 500, 1000])
    return _coverage(n_rows, n_rows, seed)


def read_bags(bagging: Drawing, pasting: Drawing) -> str:
    n_bags, n_balls = bagging.counts.shape
    repeats = int((bagging.counts > 1).any(axis=1).sum())
    left_out = [(drawing.counts == 0).sum(axis=1).mean() for drawing in (bagging, pasting)]
    return (
        f"With replacement, {repeats} of {counted(n_bags, 'bag')} repeat a row, and a bag misses "
        f"{left_out[0]:.3g} of the {n_balls} rows on average. Without replacement, it misses "
        f"{left_out[1]:.3g}."
    )


def read_vote(drawing: Drawing, projection: Projection) -> str:
    classes = projection.plane.classes
    if classes is None:
        low, high = (answer_text(end(drawing.answers), None) for end in (np.min, np.max))
        votes = f"The answers run from {low} to {high}"
    else:
        n_agreeing = int((drawing.answers == drawing.outcome).sum())
        votes = f"{n_agreeing} of {len(drawing.answers)} members vote for the winner"
    return (
        f"{votes}. The ensemble says {answer_text(drawing.outcome, classes)}; the test row's "
        f"{projection.plane.target} is {answer_text(projection.test.y[drawing.question], classes)}."
    )


def read_coverage(bagging: Drawing) -> str:
    n_balls, size = bagging.counts.shape[1], bagging.draws.shape[1]
    return (
        f"A bag of {counted(size, 'draw')} from {n_balls} rows holds "
        f"{expected_share(n_balls, size):.1%} of them on average; the bags above hold "
        f"{(bagging.counts > 0).mean():.1%}. In a large table, a bag with as many draws as rows "
        f"holds {LIMIT_SHARE:.1%}."
    )


def _pick_balls(training: Dataset, n_balls: int) -> Dataset:
    """Rows spread over the target's values, each standing alone whatever its group."""
    generator = np.random.default_rng(0)
    shuffled = generator.permutation(training.n_rows)
    ordered = shuffled[np.argsort(training.y[shuffled], kind="stable")]
    picked = ordered[((np.arange(n_balls) + 0.5) * training.n_rows / n_balls).astype(int)]
    return replace(training.take(picked), copies=None, groups=None, time=None)


def _coverage(n_rows: Ints, sizes: Ints, seed: int) -> Coverage:
    def held(n: int, size: int) -> Floats:
        counts = Bags(n, 1, SIMULATED_BAGS, size, seed=seed).counts(range(SIMULATED_BAGS))
        return (counts > 0).mean(axis=1)

    shares = np.array(list(map(held, n_rows.tolist(), sizes.tolist())))
    theory = expected_share(n_rows, sizes)
    return Coverage(n_rows, sizes, theory, shares.mean(axis=1), shares.std(axis=1, ddof=1))


@dataclass(frozen=True, eq=False)
class Pairs:
    # Every ordered pair that can be drawn, as numbers of potatoes.
    pairs: Floats
    # For each pair, the product of the two distances from the mean. Their mean is the covariance.
    products: Floats

    @property
    def covariance(self) -> float:
        return float(self.products.mean())


@dataclass(frozen=True, eq=False)
class Covariances:
    """The covariance as the same sacks are stocked in more and more copies."""

    populations: Ints
    exact: Floats
    simulated: Floats
    # Half the width of each simulated value's 95% interval.
    margins: Floats


def sacks(count: int) -> Floats:
    return SMALLEST_SACK + np.arange(count, dtype=np.float64)


def all_pairs(n_sacks: int, replace: bool) -> Pairs:
    potatoes = sacks(n_sacks)
    pairs = np.array(list(product(potatoes, repeat=2) if replace else permutations(potatoes, 2)))
    return Pairs(pairs, (pairs - potatoes.mean()).prod(axis=1))


def covariances(n_sacks: int, replace: bool, n_pairs: int, seed: int) -> Covariances:
    deviations = sacks(n_sacks) - sacks(n_sacks).mean()
    populations = n_sacks * np.array(COPIES)
    simulated, margins = [], []
    for copies, population in zip(COPIES, populations.tolist(), strict=True):
        drawn = draw(member_seeds(seed, copies, 0, n_pairs), population, 2, replace)
        products = np.tile(deviations, copies)[drawn].prod(axis=1)
        simulated.append(products.mean())
        margins.append(margin_of_mean(products))
    exact = np.zeros(len(COPIES)) if replace else -deviations.var() / (populations - 1)
    return Covariances(populations, exact, np.array(simulated), np.array(margins))


def read_potatoes(bagging: Pairs, pasting: Pairs, curve: Covariances) -> str:
    return (
        f"Over all {len(bagging.pairs)} pairs with replacement, the covariance of the two draws is "
        f"{bagging.covariance:.2f}. Over the {len(pasting.pairs)} without, it is "
        f"{pasting.covariance:.2f}: a heavy first sack leaves lighter ones. Among "
        f"{curve.populations[-1]} sacks it is only {curve.exact[-1]:.3f}."
    ).replace("-", "−")
