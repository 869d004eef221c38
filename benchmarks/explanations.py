"""Shapley values of 1,000 rows against shap's permutation explainer, at equal error."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import shap
from sklearn.datasets import make_classification, make_friedman1
from threadpoolctl import threadpool_limits

from bagging_core import analyze
from bagging_core.arrays import Floats
from bagging_core.predictor.explanation import Explanation, sample_values
from bagging_core.predictor.predictor import Predictor
from benchmarks import harness

TRAINING_ROWS, ROWS, TARGET = 3_000, 1_000, 10
# Errors, and shap's time, are measured on the first rows, against the mean of many samples.
CHECKED_ROWS, REFERENCE_SAMPLES = 32, 12
# shap's default background has 100 rows.
COMPARED_ROWS, REFERENCE_STEP, SHAP_ROWS, WIDE_COLUMNS = 8, 6, 100, 2_000
MODELS = {"auto": "The mix", "tree": "100 trees"}
COLUMNS = ("Model", "Ours", "Our error", "shap", "Its orders", "Its error", "Ratio", "Target")


def table(n_rows: int, n_columns: int, is_number: bool) -> pd.DataFrame:
    if is_number:
        X, y = make_friedman1(n_rows, n_columns, noise=1, random_state=0)
    else:
        X, y = make_classification(n_rows, n_columns, n_informative=8, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def timed(work: Callable[[], Any]) -> harness.Timing:
    start = time.process_time()
    result = work()
    return harness.Timing(time.process_time() - start, result)


def against_shap(name: str, predictor: Predictor, new: pd.DataFrame) -> None:
    X = predictor.schema.encode(predictor.read(new))[0][:CHECKED_ROWS]
    model, background, n_columns = predictor.variants[0].model, predictor.background, X.shape[1]
    shown = predictor.explain_rows(X, predictor.route(X)).shown

    def output(rows: Floats) -> Floats:
        return model.outputs(rows)[:, shown[0]]

    totals = output(X) - output(background).mean()
    sample = partial(sample_values, model, background, np.arange(n_columns), X, shown, totals)
    reference = np.mean([sample(2 + count) for count in range(REFERENCE_SAMPLES)], axis=0)
    masker = shap.maskers.Independent(background, len(background))
    explainer = shap.PermutationExplainer(output, masker, seed=0)

    def theirs(n_orders: int) -> Floats:
        return explainer(X, max_evals=n_orders * (2 * n_columns + 1), silent=True).values

    def error(values: Floats) -> float:
        return float(np.linalg.norm(values - reference) / np.linalg.norm(reference))

    ours = timed(lambda: predictor.explain(new))
    our_error = error(ours.result.to_numpy()[:CHECKED_ROWS, 1:])
    # The variance falls in proportion to the orders.
    n_orders = max(1, int(np.mean([error(theirs(1)) ** 2 for _ in range(2)]) / our_error**2))
    peer = timed(lambda: theirs(n_orders))
    seconds = peer.seconds * len(new) / CHECKED_ROWS
    harness.row(
        name,
        harness.duration(ours.seconds),
        f"{our_error:.1%}",
        harness.duration(seconds),
        n_orders,
        f"{error(peer.result):.1%}",
        harness.ratio(seconds / ours.seconds, TARGET),
        f"{TARGET}x",
    )


def against_training_rows(name: str, predictor: Predictor, frame: pd.DataFrame) -> None:
    X = predictor.schema.encode(predictor.read(frame))[0]
    training, new = X[:TRAINING_ROWS], X[-COMPARED_ROWS:]

    def explained(background: Floats) -> Explanation:
        return replace(predictor, background=background).explain_rows(new, predictor.route(new))

    ours = explained(predictor.background)
    predicted = predictor.variants[0].outputs(training)[:, ours.shown[0]]
    whole = explained(training[predicted.argsort()[REFERENCE_STEP // 2 :: REFERENCE_STEP]])
    differences = (
        np.linalg.norm(x.contributions - whole.contributions) / np.linalg.norm(whole.contributions)
        for x in (ours, explained(training[:SHAP_ROWS]))
    )
    means = (f"{mean:.3f}" for mean in (ours.baselines[0], predicted.mean()))
    harness.row(name, len(predictor.background), *means, *(f"{x:.1%}" for x in differences))


def wide_table(learner: str, name: str) -> None:
    frame = table(200 + COMPARED_ROWS, WIDE_COLUMNS, False)
    predictor = analyze(frame[:200], "y", learner=learner).predictor()
    X = predictor.schema.encode(predictor.read(frame[200:]))[0]
    spent = timed(lambda: predictor.explain_rows(X, predictor.route(X)))
    harness.row(name, harness.duration(spent.seconds / len(X)))


def fitted() -> list[tuple[str, Predictor, pd.DataFrame]]:
    cases = []
    for n_columns, is_number in ((10, True), (20, False), (85, False)):
        frame = table(TRAINING_ROWS + ROWS, n_columns, is_number)
        for learner, name in MODELS.items():
            predictor = analyze(frame[:TRAINING_ROWS], "y", learner=learner).predictor()
            name += f", {n_columns} columns, {'a number' if is_number else 'two classes'}"
            cases.append((name, predictor, frame))
    return cases


# Idle BLAS threads would count as shap's time.
@threadpool_limits.wrap(1)
def run(options: harness.Options) -> None:
    cases = fitted()
    harness.heading(f"Explaining {ROWS:,} rows", COLUMNS)
    for name, predictor, frame in cases:
        against_shap(name, predictor, frame[TRAINING_ROWS:])
    harness.say(
        "\nTimes are processor time, on the same model and background. An error is the root mean "
        f"square over {CHECKED_ROWS} rows, as a share of that of the values, against the mean of "
        f"{REFERENCE_SAMPLES} further samples. shap gets as many orders as bring it to our error, "
        "rounded down; it is timed on those rows and scaled. Our time includes reading the rows "
        "and measuring the error."
    )
    background_and_width(cases)


def background_and_width(cases: list[tuple[str, Predictor, pd.DataFrame]]) -> None:
    columns = (
        "Model",
        "Rows",
        "Baseline",
        "Mean prediction",
        "Difference",
        f"With {SHAP_ROWS} real rows",
    )
    harness.heading("The background", columns)
    for case in cases:
        against_training_rows(*case)
    harness.say(
        f"\nA difference is that of {COMPARED_ROWS} rows' values from those against "
        f"{TRAINING_ROWS // REFERENCE_STEP} training rows, spread evenly over the predictions. It "
        "is a share as above, and includes the sampling error."
    )
    harness.heading(f"A table of {WIDE_COLUMNS:,} columns", ("Model", "Processor time for a row"))
    for learner, name in MODELS.items():
        wide_table(learner, name)
