"""Every row scored on all features: the oddest on the page, and all of them as a file."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.exports.spreadsheet import to_csv
from bagging_core.studies import anomalies
from bagging_core.studies.detectors import Patrol, score_rows
from bagging_core.tables import Table
from bagging_core.ui import text, work

MAX_SHOWN_COLUMNS = 60


def show_ranking(data: Dataset, patrol: Patrol, count: int, table: Table | None) -> None:
    """`table` is the file behind `data`, if there is one."""
    scores = work.compute("Scoring every row", score_rows, data, patrol)
    if table is None and len(data.features) > 2:
        single = work.compute("Scoring every row", score_rows, data, patrol.single(data))
        text.finding(anomalies.reading(data, single, scores, count, patrol.members))
        text.note(f"These detectors draw on all {len(data.features):,} features.")
    else:
        text.finding(anomalies.ranking_reading(data, scores))
    rows = anomalies.oddest(scores, count)
    reasons = work.remember(anomalies.oddest_features, data, tuple(rows.tolist()))
    cells = _cells(data, table, rows).iloc[:, :MAX_SHOWN_COLUMNS]
    st.dataframe(anomalies.ranking(cells, scores, rows, oddest_in=reasons), hide_index=True)
    st.download_button(
        f"Download all {data.n_rows:,} rows, ranked",
        lambda: _as_csv(data, table, scores),
        "anomalies.csv",
        "text/csv",
        on_click="ignore",
        icon=":material/download:",
    )


def _as_csv(data: Dataset, table: Table | None, scores: Floats) -> bytes:
    rows = anomalies.oddest(scores)
    return to_csv(anomalies.ranking(_cells(data, table, rows), scores, rows))


def _cells(data: Dataset, table: Table | None, rows: Ints) -> pd.DataFrame:
    if table is not None:
        return replace(table, contents=tuple(cells.take(rows) for cells in table.contents)).cells()
    cells = pd.DataFrame(data.X[rows], columns=[feature.name for feature in data.features])
    cells.insert(0, "planted", data.y[rows] == 1)
    return cells
