"""The mix's reported loss and intervals on many generated tables, against fresh rows."""

from dataclasses import replace

import numpy as np

from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.evaluation.cross_validation import cross_validate, fit_guess
from bagging_core.evaluation.intervals import mean_of
from bagging_core.evaluation.residuals import held_out_residuals
from bagging_core.models.mix.fitting import validate_mix
from benchmarks import harness

TABLES, FRESH_ROWS, SIZES, LABELS = 21, 2_000, (80, 200, 600), 60
KINDS = ("curved", "skewed", "noise", "copies", "subjects")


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
    claims = validation.lead_over_guess(guess).low > 0
    if has_classes:
        return reported, actual, claims, np.nan
    low, high = held_out_residuals(validation).widths.interval(predicted)
    return reported, actual, claims, np.mean((low <= fresh.y) & (fresh.y <= high))


def run(options: harness.Options) -> None:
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
