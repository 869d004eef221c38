"""Two measures of a feature's importance, and a planted column that fools each of them."""

import math
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset, Task, numeric_features
from bagging_core.engine.jobs import Progress, part, silent
from bagging_core.evaluation.losses import score
from bagging_core.lessons.forests.study import MEMBERS, Rows, fit_forest, with_columns, with_noise
from bagging_core.models.model import Fit
from bagging_core.wording import counted, gap_text, quoted

PATIENTS, UNSEEN_PATIENTS = 400, 4_000
# How often each yes-or-no test is right.
TESTS = {"blood test": 0.8, "scan": 0.7}
SHOWN_FEATURES = 6
# Fewer rows than this are shuffled several times.
SHUFFLED_ROWS = 1_000


@dataclass(frozen=True, eq=False)
class Importances:
    """Each feature's share of the fall in impurity, and the score that shuffling it costs."""

    impurity: Floats
    permutation: Floats


@dataclass(frozen=True, eq=False)
class Probes:
    # The table's best features by impurity, and last a column of pure noise.
    names: list[str]
    plain: Importances
    # The same, once the feature at `original`, the best by permutation, has copies.
    copied: Importances
    original: int
    n_copies: int
    task: Task


def patients(tests: tuple[tuple[str, float], ...] = tuple(TESTS.items())) -> Rows:
    """A made-up table in which every feature tells of the illness."""
    generator, n_rows = np.random.default_rng(1), PATIENTS + UNSEEN_PATIENTS
    names, accuracies = zip(*tests, strict=True)
    y = generator.permutation(n_rows) % 2
    X = 1.0 * ((generator.random((n_rows, len(tests))) < accuracies) == y[:, None])
    data = Dataset("Patients", X, y, numeric_features(names), "illness", ("no", "yes"))
    return Rows(*map(data.take, np.split(np.arange(n_rows), [PATIENTS])))


def probe(rows: Rows, n_copies: int, progress: Progress = silent) -> Probes:
    rows = with_noise(rows, 1)
    model = _forest(rows, part(progress, 0, 0.5))
    impurity = model.ensemble.feature_importances_
    shown = np.append(np.argsort(-impurity[:-1], kind="stable")[:SHOWN_FEATURES], len(impurity) - 1)
    plain = Importances(impurity[shown], _permutation(model, rows.unseen, shown))
    original = int(plain.permutation[:-1].argmax())
    copies = [one.X[:, [shown[original]] * n_copies] for one in (rows.training, rows.unseen)]
    wide = with_columns(rows, ["copy"] * n_copies, copies)
    model = _forest(wide, part(progress, 0.5, 1))
    impurity = model.ensemble.feature_importances_
    copied = Importances(impurity[shown], _permutation(model, wide.unseen, shown))
    names = [rows.training.features[place].name for place in shown]
    return Probes(names, plain, copied, original, n_copies, rows.unseen.task)


def reading(probes: Probes) -> str:
    plain, original, task = probes.plain, probes.original, probes.task
    before, after = (gap_text(x.permutation[original], task) for x in (plain, probes.copied))
    return (
        f"Impurity gives pure noise {plain.impurity[-1]:.0%} of the credit; shuffling it "
        f"costs {gap_text(plain.permutation[-1], task)}. Shuffling "
        f"{quoted(probes.names[original])} costs {before} as it is, and {after} once it has "
        f"{counted(probes.n_copies, 'copy', 'copies')}."
    )


def _forest(rows: Rows, progress: Progress) -> Fit:
    return fit_forest(rows.training, math.isqrt(rows.n_features), MEMBERS, progress)


def _permutation(model: Fit, unseen: Dataset, features: Ints) -> Floats:
    """By accuracy or R², as the textbooks have it."""
    rows = unseen.take(np.resize(np.arange(unseen.n_rows), max(SHUFFLED_ROWS, unseen.n_rows)))
    donors = np.random.default_rng(0).permutation(rows.n_rows)

    def scored(shuffled: list[int]) -> float:
        X = rows.X.copy()
        X[:, shuffled] = rows.X[donors[:, None], shuffled]
        return score(model.outputs(X), rows.y, rows.task)

    return np.nan_to_num(scored([]) - np.array([scored([feature]) for feature in features]))
