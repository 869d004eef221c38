"""The oddest rows on the page, and all of them as a file."""

import pandas as pd
import streamlit as st

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.exports.spreadsheet import to_csv
from bagging_core.lessons.beyond_labels import anomalies
from bagging_core.tables import Table
from bagging_core.ui import text, work
from bagging_core.wording import listed

MAX_SHOWN_COLUMNS = 60


def show_ranking(data: Dataset, scores: Floats, count: int, file: Table | None) -> None:
    """`file` is what `data` came from; None for built-in data."""
    rows = anomalies.oddest(scores, count)
    reasons = work.remember(anomalies.oddest_features, data, tuple(rows.tolist()))
    cells = _cells(data, file, rows).iloc[:, :MAX_SHOWN_COLUMNS]
    # Under one key, the columns would keep the widths that suited the previous table.
    ranked = anomalies.ranking(cells, scores, rows, oddest_in=reasons)
    st.dataframe(ranked, hide_index=True, key=f"ranking-{data.key}")
    if len(cells.columns) == MAX_SHOWN_COLUMNS:
        text.note(f"These are the first {MAX_SHOWN_COLUMNS} columns. The file has them all.")
    unused = [name for name in file.columns if name not in data.columns] if file else []
    if unused:
        text.note(f"Not scored: {listed(unused, 8)}.")
    label = f"Download all {data.n_rows:,} rows, ranked"
    text.download(label, lambda: _as_csv(data, file, scores), "anomalies.csv", mime="text/csv")


def _as_csv(data: Dataset, file: Table | None, scores: Floats) -> bytes:
    rows = anomalies.oddest(scores)
    ranked = anomalies.ranking(_cells(data, file, rows), scores, rows)
    return to_csv(ranked, file)


def _cells(data: Dataset, file: Table | None, rows: Ints) -> pd.DataFrame:
    if file is not None:
        return file.take(rows).cells()
    cells = pd.DataFrame(data.X[rows], columns=[feature.name for feature in data.features])
    cells.insert(0, "planted", data.y[rows] == 1)
    return cells
