"""From a file's bytes to a typed data set, beside `pandas.read_csv` on the same bytes."""

import io
from collections.abc import Callable

import numpy as np
import pandas as pd

from bagging_core.audit.preparing import prepare
from bagging_core.tables import read_table
from benchmarks.harness import Options, duration, heading, race, ratio, row

AT_MOST = 3


def measurements(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")


def counts(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    highest = rng.choice([2, 10, 100, 10_000], n_columns)
    return pd.DataFrame(rng.integers(0, highest, (n_rows, n_columns))).add_prefix("n")


def labels(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    return pd.DataFrame(rng.choice(["red", "green", "blue"], (n_rows, n_columns))).add_prefix("c")


def records(rng: np.random.Generator, n_rows: int, n_columns: int) -> pd.DataFrame:
    """Measurements with blanks, beside a running number, a date and three categories."""
    frame = measurements(rng, n_rows, n_columns - 5)
    frame["x0"] = frame["x0"].mask(rng.random(n_rows) < 0.1)
    frame.insert(0, "number", np.arange(n_rows))
    frame.insert(1, "day", np.datetime64("2020-01-01") + rng.integers(0, 1500, n_rows))
    for n_levels in (3, 50, 2000):
        frame.insert(
            2, f"one of {n_levels}", np.char.add("k", rng.integers(0, n_levels, n_rows).astype(str))
        )
    return frame


TABLES: list[tuple[Callable[[np.random.Generator, int, int], pd.DataFrame], int, int]] = [
    (measurements, 10_000, 20),
    (measurements, 100_000, 20),
    (counts, 100_000, 20),
    (records, 100_000, 20),
    (measurements, 1_000_000, 20),
    (measurements, 100, 20_000),
    (labels, 100_000, 20),
    (counts, 100, 20_000),
]


def run(options: Options) -> None:
    heading("Reading a clean file", ("Table", "Ours", "pandas.read_csv", "Ratio", "At most"))
    for make, n_rows, n_columns in TABLES:
        raw = make(np.random.default_rng(0), n_rows, n_columns).to_csv(index=False).encode()
        ours, theirs = _times(raw)
        work = f"{n_rows:,} × {n_columns:,} {make.__name__}"
        slower = ratio(ours / theirs, AT_MOST, at_most=True)
        row(work, duration(ours), duration(theirs), slower, f"{AT_MOST}x")


def _times(raw: bytes) -> tuple[float, float]:
    times = race(
        {
            "ours": lambda: prepare(read_table(raw)).dataset.n_rows,
            "pandas": lambda: len(pd.read_csv(io.BytesIO(raw))),
        },
        patience=3,
    )
    return times["ours"].seconds, times["pandas"].seconds
