"""Breiman's 1996 experiment: the generated problems, and each CSV of a folder, target last."""

from dataclasses import replace

import numpy as np

from bagging_core.audit.preparing import prepare
from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.learners import breiman
from bagging_core.lessons.learners.breiman import (
    ErrorPair,
    Rerun,
    rounded_error,
    split_errors,
    summed_up,
)
from bagging_core.tables import read_table
from benchmarks.harness import Options, heading, row, say

# By the name of the file.
PUBLISHED = {
    "breast_cancer": ErrorPair(0.059, 0.037),
    "ionosphere": ErrorPair(0.112, 0.079),
    "diabetes": ErrorPair(0.253, 0.239),
    "glass": ErrorPair(0.304, 0.236),
    "ozone": ErrorPair(23.9, 18.8),
}
# What scikit-learn 1.9.1's bagged trees were measured to give on 90/10 splits.
SCIKIT_LEARN = {
    "breast_cancer": 0.042,
    "ionosphere": 0.087,
    "diabetes": 0.247,
    "glass": 0.250,
    "soybean": 0.066,
    "ozone": 18.2,
}
POINT = {"classification": 0.01, "regression": 1.0}
GENERATED_TOLERANCE = 0.1
TEST_SHARE = 0.1


def run(options: Options) -> None:
    columns = ("Data", "Pruned tree", "Bagged", "Published", "Target for bagged")
    heading(f"Breiman's experiment: test error, mean of {breiman.REPEATS} repeats", columns)
    for source, problem in breiman.PROBLEMS.items():
        found, target = breiman.rerun(source, breiman.REPEATS), problem.published.bagged
        _report(found, target * (1 - GENERATED_TOLERANCE), target * (1 + GENERATED_TOLERANCE))
    for path in sorted(options.files.glob("*.csv")) if options.files else ():
        data = prepare(read_table(path.read_bytes(), path.name)).dataset
        found = rerun_on_table(data, breiman.REPEATS, PUBLISHED.get(path.stem))
        measured = SCIKIT_LEARN.get(path.stem)
        _report(found, 0, measured and measured + POINT[data.task])
    say(f"\n{breiman.PROVENANCE}")


def _report(found: Rerun, low: float, high: float | None) -> None:
    def shown(*errors: float, joint: str = "") -> str:
        return joint.join(rounded_error(error, found.task) for error in errors)

    target = ""
    if high is not None:
        target = shown(low, high, joint=" to ") if low else f"at most {shown(high)}"
        target += "" if low <= found.bagged.mean <= high else " **missed**"
    published = shown(*found.published, joint=" → ") if found.published else ""
    row(found.name, shown(found.single.mean), shown(found.bagged.mean), published, target)


def rerun_on_table(data: Dataset, repeats: int, published: ErrorPair | None = None) -> Rerun:
    """Random 90/10 splits of plain rows, as in the paper: copies may fall on both sides."""
    data = replace(data, copies=None, groups=None, time=None)
    n_training = data.n_rows - max(1, round(TEST_SHARE * data.n_rows))
    errors = [
        split_errors(
            data.take(np.random.default_rng(repeat).permutation(data.n_rows)), n_training, repeat
        )
        for repeat in range(repeats)
    ]
    return summed_up(data, errors, published)
