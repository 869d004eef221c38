"""The default verdict's loss and processor time beside other libraries', from file to predictions.

A table is NAME.train.csv and NAME.test.csv, with the target last: a number, or labels that are not
numbers. `peers.csv` (table, peer, loss, cpu_s) may hold the results of peers that are not run here.
In a folder named `dated` or `text`, losses are relative to the best peer of each table.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn import ensemble
from threadpoolctl import threadpool_limits

from bagging_core import analyze
from benchmarks import harness

OURS, TREES, AUTOGLUON = "Bagging Lab", "100 bagged trees", "autogluon"
# Against AutoGluon: the mean loss, the worst table's and the time. Then the worst against trees.
LOSS, WORST_LOSS, TIME, WORST_AGAINST_TREES = 0.96, 1.10, 0.2, 1.01
# For folders of these names, against the best peer of each table: the mean loss and the worst.
BEST_PEER = "the best peer"
AGAINST_BEST = {"dated": (0.85, 1.25), "text": (0.78, 1.0)}
SCIKIT = {"hist_boosting": "HistGradientBoosting", "random_forest": "RandomForest"}

# From the two files and the task: a column for each class, or one of numbers, and its seconds.
Peer = Callable[[Path, Path, str], tuple[pd.DataFrame, float]]


def ours(train: Path, test: Path, task: str, **settings: str) -> tuple[pd.DataFrame, float]:
    target, start = pd.read_csv(train, nrows=0).columns[-1], time.process_time()
    frame = analyze(train, target, task=task, **settings).predict(test)
    seconds = time.process_time() - start
    if task == "regression":
        return frame[["prediction"]], seconds
    chances = frame.filter(regex="^probability_")
    return chances.rename(columns=lambda name: name.removeprefix("probability_")), seconds


def scikit(name: str, train: Path, test: Path, task: str) -> tuple[pd.DataFrame, float]:
    start = time.process_time()
    known, new = pd.read_csv(train), pd.read_csv(test)
    X = pd.concat([known, new]).iloc[:, :-1]
    for column in X.select_dtypes(exclude="number"):
        X[column] = X[column].astype("category")
        if name == "RandomForest" or len(X[column].cat.categories) > 255:
            X[column] = X[column].cat.codes
    model = getattr(ensemble, name + ("Regressor" if task == "regression" else "Classifier"))
    model, X_new = model(random_state=0).fit(X[: len(known)], known.iloc[:, -1]), X[len(known) :]
    if task == "regression":
        return pd.DataFrame(model.predict(X_new)), time.process_time() - start
    chances = pd.DataFrame(model.predict_proba(X_new), columns=model.classes_)
    return chances, time.process_time() - start


def autogluon(python: Path, train: Path, test: Path, task: str) -> tuple[pd.DataFrame, float]:
    with tempfile.TemporaryDirectory() as folder:
        script, outputs = Path(__file__).with_name("autogluon_peer.py"), Path(folder, "out.csv")
        command = [python, "-I", script, train, test, task, outputs]
        printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
        return pd.read_csv(outputs), float(printed.split()[-1])


def loss(outputs: pd.DataFrame, y: pd.Series, task: str) -> float:
    """The squared error, or the Brier loss summed over the classes."""
    if task == "regression":
        return float(np.mean((outputs.iloc[:, 0].to_numpy() - y.to_numpy()) ** 2))
    misses = outputs.rename(columns=str).sub(
        pd.get_dummies(y.astype(str), dtype=float), fill_value=0
    )
    return float((misses**2).sum(axis=1).mean())


def measure(folder: Path, peers: dict[str, Peer]) -> pd.DataFrame:
    """The loss and seconds of each table and peer, with the recorded ones of peers not run."""
    records = []
    for train in sorted(folder.glob("*.train.csv")):
        name = train.name.removesuffix(".train.csv")
        test = train.with_name(f"{name}.test.csv")
        y = pd.read_csv(test).iloc[:, -1]
        task = "regression" if y.dtype.kind in "if" else "classification"
        if not records:
            # Loads the compiled code.
            ours(train, test, task)
        for peer, work in peers.items():
            outputs, seconds = work(train, test, task)
            records.append((name, peer, loss(outputs, y, task), seconds))
    found = pd.DataFrame(records, columns=["table", "peer", "loss", "cpu_s"])
    if (folder / "peers.csv").exists():
        recorded = pd.read_csv(folder / "peers.csv")
        recorded = recorded[recorded["table"].isin(found["table"])]
        found = pd.concat([found, recorded.assign(peer=recorded["peer"] + ", recorded")])
    return found.pivot(index="table", columns="peer")


def report(results: pd.DataFrame, against_best: tuple[float, float] | None = None) -> None:
    """With `against_best`, losses are relative to each table's best peer. Times never are."""
    losses, seconds = results["loss"], results["cpu_s"]
    rivals = [AUTOGLUON, f"{AUTOGLUON}, recorded", "hist_boosting"]
    timed = next(name for name in rivals if name in losses)
    rival = BEST_PEER if against_best else timed
    theirs = losses.drop(columns=[OURS, TREES]).min(axis=1) if against_best else losses[timed]
    ratios, times = losses.div(theirs, axis=0), seconds.div(seconds[timed], axis=0)
    columns = ("Table", "Our loss", "Relative", f"{TREES}, relative", "Our time", f"{timed}: time")
    harness.heading(f"Each table, against {rival}", columns)
    for table, own in ratios.iterrows():
        spent = map(harness.duration, seconds.loc[table, [OURS, timed]])
        relative = f"{own[OURS]:.3f}", f"{own[TREES]:.3f}"
        harness.row(table, f"{losses.loc[table, OURS]:.5g}", *relative, *spent)
    columns = ("Library", "Loss", "Worst", f"Time, relative to {timed}")
    harness.heading(f"Geometric means, relative to {rival}", columns)
    # A peer may lack some tables.
    for peer in sorted(losses, key=lambda peer: gmean(ratios[peer].dropna())):
        figures = gmean(ratios[peer].dropna()), ratios[peer].max(), gmean(times[peer].dropna())
        harness.row(peer, *(f"{figure:.3f}" for figure in figures))
    harness.heading("Targets", ("Measure", "Ours", "At most"))
    targets = {
        f"Worst loss against {TREES}": ((ratios[OURS] / ratios[TREES]).max(), WORST_AGAINST_TREES)
    }
    if timed.startswith(AUTOGLUON):
        mean, worst = against_best or (LOSS, WORST_LOSS)
        name = BEST_PEER if against_best else "AutoGluon"
        targets[f"Loss against {name}"] = gmean(ratios[OURS]), mean
        targets[f"Worst loss against {name}"] = ratios[OURS].max(), worst
        targets["Time against AutoGluon"] = gmean(times[OURS]), TIME
    for name, (value, most) in targets.items():
        harness.row(name, f"{value:.3f}" + ("" if value <= most else " **missed**"), f"{most:g}")


def run(options: harness.Options) -> None:
    if not (options.files and any(options.files.glob("*.train.csv"))):
        print("Skipped: give --files a folder with NAME.train.csv and NAME.test.csv.")
        harness.said.clear()
        return
    peers: dict[str, Peer] = {OURS: ours, TREES: partial(ours, learner="tree")}
    against_best = AGAINST_BEST.get(options.files.resolve().name)
    # As they come, scikit-learn's models read neither dates nor text.
    if not (against_best and (options.files / "peers.csv").exists()):
        peers |= {peer: partial(scikit, name) for peer, name in SCIKIT.items()}
    if options.autogluon:
        peers[AUTOGLUON] = partial(autogluon, options.autogluon)
    # Idle native threads spin, which would count as the peers' time.
    with threadpool_limits(1):
        report(measure(options.files, peers), against_best)
    if against_best:
        # Beside the plain tables' results, and not in their place.
        harness.record(f"accuracy_{options.files.resolve().name}")
        harness.said.clear()
