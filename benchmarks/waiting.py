"""The waits around the default model: its first use, the predict command, one row, and reasons."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from bagging_core import analyze, load_model
from benchmarks import harness

LABELS = ["plan", "region", "channel"]


def customers(n_rows: int, seed: int) -> pd.DataFrame:
    """Sixteen numbers and three labels, and whether each customer left."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 16)).round(3)).add_prefix("x")
    frame[LABELS] = random.choice(list("abcde"), (n_rows, len(LABELS)))
    risk = (
        frame["x0"] * frame["x1"] + np.sin(2 * frame["x2"]) + (frame["plan"] == "a") + frame["x3"]
    )
    return frame.assign(left=np.where(risk + random.normal(size=n_rows) > 1, "yes", "no"))


def python(*arguments: object, **environment: str) -> float:
    """The seconds that a new interpreter takes."""
    start, command = time.perf_counter(), [sys.executable, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def run(options: harness.Options) -> None:
    table, new = customers(4_000, 0), customers(2_600, 1).drop(columns="left")
    with tempfile.TemporaryDirectory() as name:
        small, saved, cli = Path(name, "small.csv"), Path(name, "m"), ("-m", "bagging_core.cli")
        table[:500].to_csv(small, index=False)
        first = python(*cli, "analyze", small, NUMBA_CACHE_DIR=str(Path(name, "kernels")))
        analyze(table, "left").save_model(saved)
        model, output = load_model(saved), Path(name, "out.csv")
        commands = harness.race(
            {
                "ours": lambda: python(*cli, "predict", saved, small, "--output", output),
                "imports": lambda: python("-c", "import pandas, numba"),
            },
            patience=5,
        )
    encoder = make_column_transformer((OrdinalEncoder(), LABELS), remainder="passthrough")
    pipeline = make_pipeline(encoder, HistGradientBoostingClassifier())
    pipeline.fit(table.drop(columns="left"), table["left"])
    row = new[:1]
    one = harness.race(
        {"ours": lambda: model.predict(row), "theirs": lambda: pipeline.predict_proba(row)}, 200
    )
    reasons = harness.race({"ours": lambda: model.predict(new, reasons=3)})
    harness.heading("Beside others")
    ours, theirs = (x.seconds for x in commands.values())
    harness.compare(
        "The predict command, 500 rows", ours, "Importing pandas and Numba", theirs, 0.5
    )
    ours, theirs = (x.seconds for x in one.values())
    harness.compare("One row", ours, "scikit-learn's encoder and boosting", theirs, 1)
    harness.heading("Alone", ("Work", "Time"))
    harness.row("The first `analyze` of 500 rows, with nothing compiled", harness.duration(first))
    harness.row(
        "Three reasons for 2,600 rows of 19 columns", harness.duration(reasons["ours"].seconds)
    )
