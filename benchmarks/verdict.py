"""The whole verdict against the same folds in scikit-learn, and its memory on a large table."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier
from sklearn.tree import DecisionTreeClassifier

from bagging_core import analyze
from bagging_core.analysis.result import Analysis
from benchmarks import harness

ROWS, LARGE_ROWS, COLUMNS = 100_000, 1_000_000, 20
MEMORY_TARGET_GB = 4
# Enough members to keep every core busy, and few enough to wait for.
PEER_MEMBERS = max(4, 2 * (os.cpu_count() or 1))


def table(rows: int) -> pd.DataFrame:
    X, y = make_classification(rows, COLUMNS, n_informative=10, flip_y=0.05, random_state=11)
    frame = pd.DataFrame(X.round(4), columns=[f"x{place + 1}" for place in range(COLUMNS)])
    return frame.assign(outcome=np.where(y, "yes", "no"))


def scikit_verdict(ours: Analysis) -> tuple[float, float]:
    """Seconds for our members and one tree on our folds, and the score of PEER_MEMBERS."""
    X, y, tree = ours.data.X, ours.data.y, DecisionTreeClassifier(random_state=0)
    ensemble = BaggingClassifier(tree, PEER_MEMBERS, n_jobs=-1, random_state=0)
    clone(ensemble).fit(X[:200], y[:200])
    seconds, scores = 0.0, []
    for train, test in ours.validation.folds:
        start = time.perf_counter()
        scores.append(ensemble.fit(X[train], y[train]).score(X[test], y[test]))
        between = time.perf_counter()
        tree.fit(X[train], y[train]).score(X[test], y[test])
        seconds += time.perf_counter() - between
        seconds += (between - start) * ours.plan.recipe.members / PEER_MEMBERS
    return seconds, float(np.mean(scores))


def large_table() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "large.csv")
        table(LARGE_ROWS).to_csv(path, index=False)
        command = ["-m", "bagging_core.cli", "analyze", str(path), "--target", "outcome", "--quiet"]
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        raise RuntimeError("The analysis of the large table failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    harness.heading("A large file in the terminal", ("Work", "Time", "Peak memory", "Target"))
    harness.row(
        f"Analyse {LARGE_ROWS:,} x {COLUMNS} at the defaults",
        harness.duration(seconds),
        f"{peak:.2f} GB" + ("" if peak < MEMORY_TARGET_GB else " **missed**"),
        f"under {MEMORY_TARGET_GB} GB",
    )


def run(options: harness.Options) -> None:
    frame = table(ROWS)
    analyze(frame.head(500), "outcome")
    runs = {name: partial(analyze, frame, "outcome", learner=name) for name in ("tree", "auto")}
    ours, mix = harness.race(runs, rounds=1).values()
    theirs, their_score = scikit_verdict(ours.result)
    our_score = analyze(frame, "outcome", members=PEER_MEMBERS).headline.bagged
    members = ours.result.plan.recipe.members
    harness.heading("The verdict")
    work = f"{ROWS:,} x {COLUMNS}: 5 folds of {members} trees and of one"
    harness.compare(work, ours.seconds, "scikit-learn", theirs, 10, (our_score, their_score))
    harness.say(
        f"\nscikit-learn's ensembles are timed with {PEER_MEMBERS} members and scaled to "
        f"{members}; both scores are for {PEER_MEMBERS}. Our time is for all {members}, and "
        "includes typing the columns and the checks for traps. The default verdict, which adds "
        f"the mix, takes {harness.duration(mix.seconds)} and scores "
        f"{mix.result.headline.bagged:.3f}, against {ours.result.headline.bagged:.3f} for the "
        f"{members} trees."
    )
    large_table()
