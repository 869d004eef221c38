"""Reported losses and intervals on many generated tables, against fresh rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from bagging_core.arrays import Array, Floats
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.evaluation.cross_validation import cross_validate, fit_guess
from bagging_core.evaluation.folds import validation_folds
from bagging_core.evaluation.intervals import mean_of
from bagging_core.evaluation.measures import measured
from bagging_core.evaluation.residuals import held_out_residuals
from bagging_core.models.mix.fitting import validate_mix
from benchmarks import harness

TABLES, FRESH_ROWS, SIZES, LABELS = 21, 2_000, (80, 200, 600), 60
KINDS = ("curved", "skewed", "noise", "copies", "subjects")
SCORE_TABLES, SCORE_SIZES, TRUTH_ROWS = 1_000, (150, 400, 1_200, 3_000), 100_000
STRUCTURES = ("rows", "weighted rows", "groups", "time")
# The correlation of each row with the one before, by time.
MEMORY = 0.8


def generate(kind: str, process: int, n_rows: int, has_classes: bool, seed: int) -> Dataset:
    """Eight numbers and a many-valued category. `process` fixes how the target depends on them."""
    truth, random = np.random.default_rng([0, process]), np.random.default_rng([1, process, seed])
    unit_of = np.arange(n_rows) // {"copies": 2, "subjects": 4}.get(kind, 1)
    X, noise = random.normal(size=(n_rows, 8))[unit_of], random.normal(size=n_rows)[unit_of]
    labels = random.integers(0, LABELS, n_rows)[unit_of]
    if kind == "subjects":
        X[:, :4] = random.normal(size=(n_rows, 4))
        noise = (noise + random.normal(size=n_rows)) / np.sqrt(2)
    signal = np.tanh(X @ truth.normal(size=(8, 3)) / 2).sum(axis=1) + X[:, 0] * (X[:, 1] > 0)
    y = (kind != "noise") * (signal + truth.normal(size=LABELS)[labels] / 2) + noise
    if has_classes:
        y = (y > (2.5 if kind == "skewed" else 0)).astype(int)
    elif kind == "skewed":
        y = np.exp(y / 3)
    features = (*numeric_features("abcdefgh"), Feature("i", "i", tuple(map(str, range(LABELS)))))
    data = Dataset(
        kind, np.column_stack([X, labels]), y, features, "y", ("0", "1") if has_classes else None
    )
    return replace(
        data, **{"copies": {"copies": unit_of}, "subjects": {"groups": unit_of}}.get(kind, {})
    )


def trial(kind: str, process: int, has_classes: bool) -> tuple[float, ...]:
    """The reported and the fresh loss as shares of guessing's, a claim of skill, and coverage."""
    data = generate(kind, process, SIZES[process % len(SIZES)], has_classes, 0)
    fresh, found = generate(kind, process, FRESH_ROWS, has_classes, 1), validate_mix(data)
    validation, predicted = found.validation, found.model().outputs(fresh.X)[:, -1]
    held, guess = validation.held_out, cross_validate(fit_guess, data, validation.folds)
    reported = np.mean((held.outputs[:, -1] - data.y[held.rows]) ** 2) / fresh.y.var()
    actual = np.mean((predicted - fresh.y) ** 2) / fresh.y.var()
    claims = validation.lead_over(guess).low > 0
    if has_classes:
        return reported, actual, claims, np.nan
    low, high = held_out_residuals(validation).widths.interval(predicted)
    return reported, actual, claims, np.mean((low <= fresh.y) & (fresh.y <= high))


def structured(structure: str, n_rows: int, has_classes: bool, seed: int) -> Dataset:
    """A noisy line. Rows of a subject, or close in time, share part of their features and noise."""
    random = np.random.default_rng([2, seed])
    values, extra = random.normal(size=(n_rows, 5)), {}
    if structure == "groups":
        extra["groups"] = groups = random.integers(0, n_rows // 8, n_rows)
        values = (values + random.normal(size=values.shape)[groups]) / np.sqrt(2)
    elif structure == "time":
        extra["time"] = np.arange(n_rows, dtype=float)
        values = lfilter([np.sqrt(1 - MEMORY**2)], [1, -MEMORY], values, axis=0)
    elif structure == "weighted rows":
        extra["weights"] = random.exponential(size=n_rows)
    X, y = values[:, :4], values @ [1, 0.6, 0.3, 0, 1]
    y, classes = (1 * (y > 0.7), ("0", "1")) if has_classes else (y, None)
    return Dataset(structure, X, y, numeric_features("abcd"), "y", classes, **extra)


@dataclass(frozen=True)
class Line:
    """Least squares, which is cheap enough for thousands of tables."""

    slopes: Floats
    has_classes: bool

    @classmethod
    def fit(cls, data: Dataset, progress: object = None) -> "Line":
        X = np.column_stack([data.X, np.ones(data.n_rows)])
        weighed = X.T * data.weights_of()
        return cls(np.linalg.solve(weighed @ X, weighed @ data.y), data.classes is not None)

    def outputs(self, X: Floats) -> Floats:
        values = X @ self.slopes[:-1] + self.slopes[-1]
        if not self.has_classes:
            return values[:, None]
        chances = 0.5 + np.tanh(2 * values - 1) / 2
        return np.column_stack([1 - chances, chances])


def _area(y: Array, given: Floats) -> float:
    """The AUC by its definition: the share of the other rows that a row of the class is above."""
    others = np.sort(given[y == 0])
    return float(np.searchsorted(others, np.sort(given[y == 1])).mean() / len(others))


def score_coverage(
    structure: str, n_tables: int, sizes: tuple[int, ...] = SCORE_SIZES, n_fresh: int = TRUTH_ROWS
) -> dict[str, float]:
    """How often the 95% interval holds the score, on fresh rows, of the model of all the rows."""
    held: dict[str, list[bool]] = {"accuracy": [], "R²": [], "AUC": []}
    for has_classes in (True, False):
        fresh = structured("rows", n_fresh, has_classes, n_tables)
        for seed in range(n_tables):
            data = structured(structure, sizes[seed % len(sizes)], has_classes, seed)
            validation = cross_validate(Line.fit, data, validation_folds(data))
            given, y = Line.fit(data).outputs(fresh.X)[:, -1], fresh.y
            if has_classes:
                found = {
                    "accuracy": (validation.score, np.mean(y == (given > 0.5))),
                    "AUC": (measured(validation, "auc"), _area(y, given)),
                }
            else:
                # By time, R² is against the variance within a period as long as those tested.
                spread = y.var()
                if structure == "time":
                    places = np.arange(len(validation.folds[0][1]))
                    spread *= 1 - np.mean(MEMORY ** abs(places - places[:, None]))
                found = {"R²": (validation.score, 1 - np.mean((given - y) ** 2) / spread)}
            for name, (interval, truth) in found.items():
                held[name].append(interval.low <= truth <= interval.high)
    return {name: float(np.mean(own)) for name, own in held.items()}


def run(options: harness.Options) -> None:
    title = f"95% intervals that hold the true score, of {SCORE_TABLES:,} tables"
    harness.heading(title, ("Tested by", "Accuracy", "R²", "AUC"))
    for structure in STRUCTURES:
        shares = score_coverage(structure, SCORE_TABLES).values()
        cells = (f"{x:.1%}" + ("" if 0.93 <= x <= 0.98 else " **missed**") for x in shares)
        harness.row(structure.capitalize(), *cells)
    columns = ("Tables", "Reported loss", "Fresh loss", "Difference", "Beats guessing", "Coverage")
    harness.heading(f"{TABLES} tables of each kind, of {min(SIZES)} to {max(SIZES)} rows", columns)
    for place, kind in enumerate(KINDS):
        for has_classes in (False, True):
            processes = range(place * TABLES, (place + 1) * TABLES)
            trials = [trial(kind, process, has_classes) for process in processes]
            reported, actual, claims, covered = np.array(trials).T
            gap = mean_of(reported - actual)
            harness.row(
                f"{kind.capitalize()}, {'two classes' if has_classes else 'a number'}",
                f"{reported.mean():.3f}",
                f"{actual.mean():.3f}",
                f"{gap.mean:+.3f} ± {gap.margin:.3f}" + (" **missed**" if gap.high < 0 else ""),
                f"{claims.mean():.0%}",
                "" if has_classes else f"{covered.mean():.1%}",
            )
    harness.say(
        f"\nLosses are squared errors, as shares of the target's variance in {FRESH_ROWS:,} fresh "
        "rows. Coverage is that of the 90% intervals, on those rows."
    )
